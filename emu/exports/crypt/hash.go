package crypt

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding"
	"encoding/binary"
	"hash"
	"io"
	"math/bits"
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
		row.Full("XeCryptRotSumSha", row.Proc(xeCryptRotSumSHA)),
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
func feed[W io.Writer](t *kernel.Thread, h W, data abi.Ptr, size uint32) W {
	if data != 0 {
		for p, n := range kernel.Pieces(data, size) {
			_, _ = h.Write(t.ReadBytes(p, n)) // no hash fails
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
func (kind hashKind) keyed(key []byte) (inner, outer hash.Hash) {
	inner, outer = kind.new(), kind.new()
	block := make([]byte, inner.BlockSize())
	copy(block, key)
	for _, b := range block {
		inner.Write([]byte{b ^ 0x36})
		outer.Write([]byte{b ^ 0x5C})
	}
	return inner, outer
}

func (kind hashKind) startMAC(t *kernel.Thread, a hashArgs) {
	inner, outer := kind.keyed(readKey(t, a.buffer, a.size))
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

func readKey(t *kernel.Thread, key abi.Ptr, size uint32) []byte {
	return t.ReadBytes(key, min(size, sha1.BlockSize))
}

func (kind hashKind) mac(t *kernel.Thread, key []byte, a macArgs) hash.Hash {
	inner, outer := kind.keyed(key)
	outer.Write(feed(t, feed(t, feed(t, inner, a.first, a.firstSize), a.second, a.secondSize), a.third, a.thirdSize).Sum(nil))
	return outer
}

func (kind hashKind) wholeMAC(t *kernel.Thread, a macArgs) {
	writeDigest(t, a.digest, a.digestSize, kind.mac(t, readKey(t, a.key, a.keySize), a))
}

func (kind hashKind) verifyMAC(t *kernel.Thread, a macArgs) uint32 {
	sum := kind.mac(t, readKey(t, a.key, a.keySize), a).Sum(nil)
	return abi.Bit(a.digestSize <= uint32(len(sum)) && slices.Equal(sum[:a.digestSize], t.ReadBytes(a.digest, a.digestSize)))
}

func xeCryptRandom(t *kernel.Thread, a struct {
	buffer abi.Ptr
	size   uint32
}) {
	t.WriteRandom(a.buffer, a.size)
}

// xeCryptRotSumSHA is the hash that signatures cover: SHA-1 of the data, between
// two copies of a rotating sum of its doublewords and two of that sum's complement.
func xeCryptRotSumSHA(t *kernel.Thread, a struct {
	first      abi.Ptr
	firstSize  uint32
	second     abi.Ptr
	secondSize uint32
	digestOut  abi.Ptr
	digestSize uint32
}) {
	var sums rotatingSum
	feed(t, feed(t, &sums, a.first, a.firstSize), a.second, a.secondSize)
	h, ends := sha1.New(), bytes.Repeat(abi.Pack(sums), 2)
	h.Write(ends)
	feed(t, feed(t, h, a.first, a.firstSize), a.second, a.secondSize)
	for i := range ends {
		ends[i] = ^ends[i]
	}
	h.Write(ends)
	writeDigest(t, a.digestOut, a.digestSize, h)
}

type rotatingSum struct{ Carries, Sum, Borrows, Difference uint64 }

// Write ignores what is left after the last whole doubleword.
func (s *rotatingSum) Write(data []byte) (int, error) {
	for i := 0; i+8 <= len(data); i += 8 {
		n := binary.BigEndian.Uint64(data[i:])
		sum, carry := bits.Add64(s.Sum, n, 0)
		difference := s.Difference - n
		s.Carries += carry
		s.Borrows -= uint64(abi.Bit(difference > n))
		s.Sum, s.Difference = bits.RotateLeft64(sum, 29), bits.RotateLeft64(difference, 31)
	}
	return len(data), nil
}
