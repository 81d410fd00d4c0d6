package rtl

import (
	"bytes"
	"hash/crc32"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addBytes(table *kernel.Table) {
	table.Add(
		row.Full("RtlCompareMemory", rtlCompareMemory),
		row.Full("RtlCompareMemoryUlong", rtlCompareMemoryUlong),
		row.Full("RtlFillMemoryUlong", row.Proc(rtlFillMemoryUlong)),
		row.Full("XMemSet", xMemSet),
		row.Full("XMemCpy", xMemCpy),
		row.Full("XMemCpyStreaming", xMemCpy),
		row.Full("RtlComputeCrc32", rtlComputeCrc32),
	)
}

// rtlCompareMemory returns how many bytes match before the first that does not.
func rtlCompareMemory(t *kernel.Thread, a struct {
	first, second abi.Ptr
	size          uint32
}) uint32 {
	n := uint32(0)
	for a.size-n >= 8 && sameDoubleword(t.Kernel(), a.first+abi.Ptr(n), a.second+abi.Ptr(n)) {
		n += 8
	}
	for n < a.size && t.Read8(a.first+abi.Ptr(n)) == t.Read8(a.second+abi.Ptr(n)) {
		n++
	}
	return n
}

// sameDoubleword reports false, and does not fault, if either cannot be read.
func sameDoubleword(k *kernel.Kernel, first, second abi.Ptr) bool {
	a, okA := k.Space().Load(uint32(first), 8)
	b, okB := k.Space().Load(uint32(second), 8)
	return okA && okB && a == b
}

type patternArgs struct {
	address abi.Ptr
	size    uint32
	pattern abi.Opaque
}

func rtlCompareMemoryUlong(t *kernel.Thread, a patternArgs) uint32 {
	n := uint32(0)
	for n < a.size&^3 && t.Read32(a.address+abi.Ptr(n)) == uint32(a.pattern) {
		n += 4
	}
	return n
}

func rtlFillMemoryUlong(t *kernel.Thread, a patternArgs) {
	fill(t, a.address, a.size&^3, abi.Pack(a.pattern))
}

func fill(t *kernel.Thread, address abi.Ptr, size uint32, pattern []byte) {
	piece := bytes.Repeat(pattern, int(min(size, kernel.PieceSize))/len(pattern))
	for p, n := range kernel.Pieces(address, size) {
		t.WriteBytes(p, piece[:n])
	}
}

func xMemSet(t *kernel.Thread, a struct {
	address abi.Ptr
	value   uint8
	size    uint32
}) abi.Ptr {
	fill(t, a.address, a.size, []byte{a.value})
	return a.address
}

func xMemCpy(t *kernel.Thread, a struct {
	destination, source abi.Ptr
	size                uint32
}) abi.Ptr {
	t.Transform(a.source, a.destination, a.size, func([]byte) {})
	return a.destination
}

func rtlComputeCrc32(t *kernel.Thread, a struct {
	seed abi.Opaque
	data abi.Ptr
	size uint32
}) uint32 {
	crc := uint32(a.seed)
	for p, size := range kernel.Pieces(a.data, a.size) {
		crc = crc32.Update(crc, crc32.IEEETable, t.ReadBytes(p, size))
	}
	return crc
}
