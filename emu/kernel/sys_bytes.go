package kernel

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

func init() {
	implement(
		full("RtlCompareMemory", rtlCompareMemory),
		full("RtlCompareMemoryUlong", rtlCompareMemoryUlong),
		full("RtlFillMemoryUlong", proc(rtlFillMemoryUlong)),
		full("RtlComputeCrc32", rtlComputeCrc32),
	)
}

// rtlCompareMemory returns how many bytes match before the first that does not.
func rtlCompareMemory(t *Thread, a struct {
	first, second ptr
	size          uint32
}) uint32 {
	n := uint32(0)
	for a.size-n >= 8 && t.k.sameDoubleword(a.first+ptr(n), a.second+ptr(n)) {
		n += 8
	}
	for n < a.size && t.read8(a.first+ptr(n)) == t.read8(a.second+ptr(n)) {
		n++
	}
	return n
}

// sameDoubleword reports false, and does not fault, if either cannot be read.
func (k *Kernel) sameDoubleword(first, second ptr) bool {
	a, okA := k.space.Load(uint32(first), 8)
	b, okB := k.space.Load(uint32(second), 8)
	return okA && okB && a == b
}

type patternArgs struct {
	address ptr
	size    uint32
	pattern opaque
}

func rtlCompareMemoryUlong(t *Thread, a patternArgs) uint32 {
	n := uint32(0)
	for n < a.size&^3 && t.read32(a.address+ptr(n)) == uint32(a.pattern) {
		n += 4
	}
	return n
}

func rtlFillMemoryUlong(t *Thread, a patternArgs) {
	fill := bytes.Repeat(binary.BigEndian.AppendUint32(nil, uint32(a.pattern)), int(min(a.size, pieceSize)/4))
	for p, size := range pieces(a.address, a.size&^3) {
		t.writeBytes(p, fill[:size])
	}
}

func rtlComputeCrc32(t *Thread, a struct {
	seed opaque
	data ptr
	size uint32
}) uint32 {
	crc := uint32(a.seed)
	for p, size := range pieces(a.data, a.size) {
		crc = crc32.Update(crc, crc32.IEEETable, t.readBytes(p, size))
	}
	return crc
}
