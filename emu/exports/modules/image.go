package modules

import (
	"math/bits"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addImage(table *kernel.Table) {
	table.Add(
		row.Full("RtlImageXexHeaderField", rtlImageXexHeaderField),
		row.Full("RtlImageNtHeader", rtlImageNTHeader),
		row.Partial("RtlImageDirectoryEntryToData", "Takes the image to be mapped.", rtlImageDirectoryEntryToData),
	)
}

func rtlImageXexHeaderField(t *kernel.Thread, a struct {
	header abi.Ptr
	key    abi.Flags
}) abi.Opaque {
	return HeaderField(t, a.header, a.key)
}

// HeaderField returns the address of a XEX header's field, or its value if the key's low byte is 0.
func HeaderField(t *kernel.Thread, header abi.Ptr, key abi.Flags) abi.Opaque {
	const count, table, entrySize = 0x14, 0x18, 8
	if header == 0 {
		return 0
	}
	for i := range abi.Ptr(t.Read32(header + count)) {
		entry := header + table + i*entrySize
		if abi.Flags(t.Read32(entry)) != key {
			continue
		}
		switch value := abi.Opaque(t.Read32(entry + 4)); uint8(key) {
		case 0:
			return value
		case 1:
			return abi.Opaque(entry + 4)
		default:
			return abi.Opaque(header) + value
		}
	}
	return 0
}

// readLittle reads a word of a PE header.
func readLittle(t *kernel.Thread, p abi.Ptr) uint32 { return bits.ReverseBytes32(t.Read32(p)) }

func rtlImageNTHeader(t *kernel.Thread, a struct{ address abi.Ptr }) abi.Ptr {
	const newHeader = 0x3C
	if a.address == 0 || string(t.ReadBytes(a.address, 2)) != "MZ" {
		return 0
	}
	header := a.address + abi.Ptr(readLittle(t, a.address+newHeader))
	if string(t.ReadBytes(header, 4)) != "PE\x00\x00" {
		return 0
	}
	return header
}

func rtlImageDirectoryEntryToData(t *kernel.Thread, a struct {
	base    abi.Ptr
	_       uint32 // whether it is mapped as an image
	index   uint16
	sizeOut abi.Ptr
}) abi.Ptr {
	const count, table, entrySize = 0x74, 0x78, 8
	header := rtlImageNTHeader(t, struct{ address abi.Ptr }{a.base})
	if header == 0 || uint32(a.index) >= readLittle(t, header+count) {
		return 0
	}
	entry := header + table + entrySize*abi.Ptr(a.index)
	offset := abi.Ptr(readLittle(t, entry))
	if offset == 0 {
		return 0
	}
	t.Write32(a.sizeOut, readLittle(t, entry+4))
	return a.base + offset
}
