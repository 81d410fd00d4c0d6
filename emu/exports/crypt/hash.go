package crypt

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding"
	"hash"
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// hashKind is a hash whose state the guest holds: a count of bytes, the
// chaining words, and a block of input still to be used.
type hashKind struct {
	new                  func() hash.Hash
	countSize, chainSize uint32
}

var (
	md5Kind    = hashKind{md5.New, 4, md5.Size}
	sha1Kind   = hashKind{sha1.New, 4, sha1.Size}
	sha256Kind = hashKind{sha256.New, 4, sha256.Size}
)

func addHash(table *kernel.Table) {
	for name, kind := range map[string]hashKind{
		"XeCryptMd5": md5Kind, "XeCryptSha": sha1Kind, "XeCryptSha256": sha256Kind,
		"XeCryptSha384": {sha512.New384, 8, sha512.Size}, "XeCryptSha512": {sha512.New, 8, sha512.Size},
	} {
		table.Add(row.Full(name, row.Proc(kind.whole)), row.Full(name+"Init", row.Proc(kind.start)), row.Full(name+"Update", row.Proc(kind.update)), row.Full(name+"Final", row.Proc(kind.finish)))
	}
	for name, kind := range map[string]hashKind{"XeCryptHmacMd5": md5Kind, "XeCryptHmacSha": sha1Kind} {
		table.Add(row.Full(name, row.Proc(kind.wholeMAC)), row.Full(name+"Init", row.Proc(kind.startMAC)), row.Full(name+"Update", row.Proc(kind.update)), row.Full(name+"Final", row.Proc(kind.finishMAC)))
	}
	table.Add(
		row.Full("XeCryptHmacShaVerify", sha1Kind.verifyMAC),
		row.Partial("XeCryptRandom", row.SameBytes, row.Proc(xeCryptRandom)),
	)
}

// The standard library marshals a hash as a tag, the chaining words, the block
// and a count. Its tests keep that form from changing.
const hashTagSize, hashCountSize = 4, 8

func marshalled(h hash.Hash) []byte {
	m, _ := h.(encoding.BinaryMarshaler)
	data, err := m.MarshalBinary()
	if err != nil {
		panic("BUG: " + err.Error())
	}
	return data
}

func (kind hashKind) stateSize() abi.Ptr {
	return abi.Ptr(kind.countSize+kind.chainSize) + abi.Ptr(kind.new().BlockSize())
}

func (kind hashKind) save(t *kernel.Thread, state abi.Ptr, h hash.Hash) {
	data := marshalled(h)
	t.WriteBytes(state, slices.Concat(data[len(data)-int(kind.countSize):], data[hashTagSize:len(data)-hashCountSize]))
}

func (kind hashKind) load(t *kernel.Thread, state abi.Ptr) hash.Hash {
	h, saved := kind.new(), t.ReadBytes(state, uint32(kind.stateSize()))
	data := marshalled(h)
	copy(data[hashTagSize:], saved[kind.countSize:])
	copy(data[len(data)-int(kind.countSize):], saved[:kind.countSize])
	m, _ := h.(encoding.BinaryUnmarshaler)
	if err := m.UnmarshalBinary(data); err != nil {
		panic("BUG: " + err.Error())
	}
	return h
}

// feed adds a range to h. A null one is left out, whatever its size.
func feed(t *kernel.Thread, h hash.Hash, data abi.Ptr, size uint32) hash.Hash {
	if data != 0 {
		for p, n := range kernel.Pieces(data, size) {
			h.Write(t.ReadBytes(p, n))
		}
	}
	return h
}

// writeDigest stores as much of a digest as there is room for.
func writeDigest(t *kernel.Thread, out abi.Ptr, size uint32, h hash.Hash) {
	if out != 0 {
		t.WriteBytes(out, h.Sum(nil)[:min(size, uint32(h.Size()))])
	}
}

// hashArgs are a state, and the data, key or room for a digest that goes with it.
type hashArgs struct {
	state, buffer abi.Ptr
	size          uint32
}

func (kind hashKind) start(t *kernel.Thread, a struct{ state abi.Ptr }) {
	kind.save(t, a.state, kind.new())
}

func (kind hashKind) update(t *kernel.Thread, a hashArgs) {
	kind.save(t, a.state, feed(t, kind.load(t, a.state), a.buffer, a.size))
}

// finish also leaves the digest in the chaining words, where callers that pass no buffer read it.
func (kind hashKind) finish(t *kernel.Thread, a hashArgs) {
	h := kind.load(t, a.state)
	writeDigest(t, a.state+abi.Ptr(kind.countSize), kind.chainSize, h)
	writeDigest(t, a.buffer, a.size, h)
}

func (kind hashKind) whole(t *kernel.Thread, a struct {
	first      abi.Ptr
	firstSize  uint32
	second     abi.Ptr
	secondSize uint32
	third      abi.Ptr
	thirdSize  uint32
	digestOut  abi.Ptr
	digestSize uint32
}) {
	h := feed(t, feed(t, feed(t, kind.new(), a.first, a.firstSize), a.second, a.secondSize), a.third, a.thirdSize)
	writeDigest(t, a.digestOut, a.digestSize, h)
}

// keyed returns HMAC's inner and outer hashes, which crypto/hmac does not
// expose. The console cuts a long key short, where the standard hashes it.
func (kind hashKind) keyed(t *kernel.Thread, key abi.Ptr, size uint32) (inner, outer hash.Hash) {
	inner, outer = kind.new(), kind.new()
	block := make([]byte, inner.BlockSize())
	copy(block, t.ReadBytes(key, min(size, uint32(len(block)))))
	for _, b := range block {
		inner.Write([]byte{b ^ 0x36})
		outer.Write([]byte{b ^ 0x5C})
	}
	return inner, outer
}

func (kind hashKind) startMAC(t *kernel.Thread, a hashArgs) {
	inner, outer := kind.keyed(t, a.buffer, a.size)
	kind.save(t, a.state, inner)
	kind.save(t, a.state+kind.stateSize(), outer)
}

func (kind hashKind) finishMAC(t *kernel.Thread, a hashArgs) {
	outer := kind.load(t, a.state+kind.stateSize())
	outer.Write(kind.load(t, a.state).Sum(nil))
	writeDigest(t, a.buffer, a.size, outer)
}

type macArgs struct {
	key        abi.Ptr
	keySize    uint32
	first      abi.Ptr
	firstSize  uint32
	second     abi.Ptr
	secondSize uint32
	third      abi.Ptr
	thirdSize  uint32
	digest     abi.Ptr
	digestSize uint32
}

func (kind hashKind) mac(t *kernel.Thread, a macArgs) hash.Hash {
	inner, outer := kind.keyed(t, a.key, a.keySize)
	outer.Write(feed(t, feed(t, feed(t, inner, a.first, a.firstSize), a.second, a.secondSize), a.third, a.thirdSize).Sum(nil))
	return outer
}

func (kind hashKind) wholeMAC(t *kernel.Thread, a macArgs) {
	writeDigest(t, a.digest, a.digestSize, kind.mac(t, a))
}

func (kind hashKind) verifyMAC(t *kernel.Thread, a macArgs) uint32 {
	sum := kind.mac(t, a).Sum(nil)
	return abi.Bit(a.digestSize <= uint32(len(sum)) && slices.Equal(sum[:a.digestSize], t.ReadBytes(a.digest, a.digestSize)))
}

func xeCryptRandom(t *kernel.Thread, a struct {
	buffer abi.Ptr
	size   uint32
}) {
	t.WriteRandom(a.buffer, a.size)
}
