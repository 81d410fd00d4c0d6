package vfstest

import (
	"crypto/sha256"
	"slices"

	"github.com/klauspost/compress/zstd"
)

// ZArchive returns a .zar file.
func ZArchive(root []Node) []byte {
	var data, names, tree []byte
	// Entries are in breadth-first order, so each directory's are together.
	queue := []Node{{Children: root}}
	for i := 0; i < len(queue); i++ {
		n, name := queue[i], uint32(len(names))
		switch length := len(n.Name); {
		case i == 0:
			name = 0x7FFFFFFF
		case length < 0x80:
			names = append(append(names, byte(length)), n.Name...)
		default:
			names = append(append(names, byte(length)|0x80, byte(length>>7)), n.Name...)
		}
		fields := [...]uint32{name, uint32(len(queue)), uint32(len(n.Children)), 0}
		if n.Data != nil {
			fields = [...]uint32{name | 1<<31, uint32(len(data)), uint32(len(n.Data)), 0}
		}
		for _, field := range fields {
			tree = be.AppendUint32(tree, field)
		}
		data, queue = append(data, n.Data...), append(queue, n.Children...)
	}

	stored, records := compress(data)
	var out, footer []byte
	for _, section := range [...][]byte{stored, records, names, tree, nil, nil} {
		footer = be.AppendUint64(be.AppendUint64(footer, uint64(len(out))), uint64(len(section)))
		out = append(out, section...)
	}
	sumAt := len(out) + len(footer)
	out = slices.Concat(out, footer, make([]byte, sha256.Size))
	out = be.AppendUint64(be.AppendUint64(out, uint64(len(out)+16)), 0x61BF3A01_169F52D6)
	sum := sha256.Sum256(out)
	copy(out[sumAt:], sum[:])
	return out
}

var encoder = must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false)))

func compress(data []byte) (stored, records []byte) {
	const size = 64 << 10
	for group := range slices.Chunk(pad(data, size), 16*size) {
		var sizes []byte
		records = be.AppendUint64(records, uint64(len(stored)))
		for plain := range slices.Chunk(group, size) {
			packed := encoder.EncodeAll(plain, nil)
			if len(packed) >= size {
				packed = plain
			}
			stored, sizes = append(stored, packed...), be.AppendUint16(sizes, uint16(len(packed)-1))
		}
		records = append(records, pad(sizes, 32)...)
	}
	return stored, records
}
