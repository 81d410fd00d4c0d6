package kernel

import "math/bits"

func init() {
	implement(
		full("RtlImageXexHeaderField", rtlImageXexHeaderField),
		full("RtlImageNtHeader", rtlImageNTHeader),
		partial("RtlImageDirectoryEntryToData", "Takes the image to be mapped.", rtlImageDirectoryEntryToData),
	)
}

type headerFieldArgs struct {
	header ptr
	key    flags
}

// rtlImageXexHeaderField returns a field's address, or its value if the key's low byte is 0.
func rtlImageXexHeaderField(t *Thread, a headerFieldArgs) opaque {
	const count, table, entrySize = 0x14, 0x18, 8
	if a.header == 0 {
		return 0
	}
	for i := range ptr(t.read32(a.header + count)) {
		entry := a.header + table + i*entrySize
		if flags(t.read32(entry)) != a.key {
			continue
		}
		switch value := opaque(t.read32(entry + 4)); uint8(a.key) {
		case 0:
			return value
		case 1:
			return opaque(entry + 4)
		default:
			return opaque(a.header) + value
		}
	}
	return 0
}

// readLittle reads a word of a PE header.
func (t *Thread) readLittle(p ptr) uint32 { return bits.ReverseBytes32(t.read32(p)) }

func rtlImageNTHeader(t *Thread, a addressArgs) ptr {
	const newHeader = 0x3C
	if a.address == 0 || string(t.readBytes(a.address, 2)) != "MZ" {
		return 0
	}
	header := a.address + ptr(t.readLittle(a.address+newHeader))
	if string(t.readBytes(header, 4)) != "PE\x00\x00" {
		return 0
	}
	return header
}

func rtlImageDirectoryEntryToData(t *Thread, a struct {
	base    ptr
	_       uint32 // whether it is mapped as an image
	index   uint16
	sizeOut ptr
}) ptr {
	const count, table, entrySize = 0x74, 0x78, 8
	header := rtlImageNTHeader(t, addressArgs{a.base})
	if header == 0 || uint32(a.index) >= t.readLittle(header+count) {
		return 0
	}
	entry := header + table + entrySize*ptr(a.index)
	offset := ptr(t.readLittle(entry))
	if offset == 0 {
		return 0
	}
	t.write32(a.sizeOut, t.readLittle(entry+4))
	return a.base + offset
}
