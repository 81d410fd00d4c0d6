package kernel

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding"
	"hash"
	"slices"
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

func init() {
	for name, kind := range map[string]hashKind{
		"XeCryptMd5": md5Kind, "XeCryptSha": sha1Kind, "XeCryptSha256": sha256Kind,
		"XeCryptSha384": {sha512.New384, 8, sha512.Size}, "XeCryptSha512": {sha512.New, 8, sha512.Size},
	} {
		implement(full(name, proc(kind.whole)), full(name+"Init", proc(kind.start)), full(name+"Update", proc(kind.update)), full(name+"Final", proc(kind.finish)))
	}
	for name, kind := range map[string]hashKind{"XeCryptHmacMd5": md5Kind, "XeCryptHmacSha": sha1Kind} {
		implement(full(name, proc(kind.wholeMAC)), full(name+"Init", proc(kind.startMAC)), full(name+"Update", proc(kind.update)), full(name+"Final", proc(kind.finishMAC)))
	}
	implement(
		full("XeCryptHmacShaVerify", sha1Kind.verifyMAC),
		partial("XeCryptRandom", sameBytes, proc(xeCryptRandom)),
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

func (kind hashKind) stateSize() ptr {
	return ptr(kind.countSize+kind.chainSize) + ptr(kind.new().BlockSize())
}

func (kind hashKind) save(t *Thread, state ptr, h hash.Hash) {
	data := marshalled(h)
	t.writeBytes(state, slices.Concat(data[len(data)-int(kind.countSize):], data[hashTagSize:len(data)-hashCountSize]))
}

func (kind hashKind) load(t *Thread, state ptr) hash.Hash {
	h, saved := kind.new(), t.readBytes(state, uint32(kind.stateSize()))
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
func (t *Thread) feed(h hash.Hash, data ptr, size uint32) hash.Hash {
	if data != 0 {
		for p, n := range pieces(data, size) {
			h.Write(t.readBytes(p, n))
		}
	}
	return h
}

// writeDigest stores as much of a digest as there is room for.
func (t *Thread) writeDigest(out ptr, size uint32, h hash.Hash) {
	if out != 0 {
		t.writeBytes(out, h.Sum(nil)[:min(size, uint32(h.Size()))])
	}
}

// hashArgs are a state, and the data, key or room for a digest that goes with it.
type hashArgs struct {
	state, buffer ptr
	size          uint32
}

func (kind hashKind) start(t *Thread, a struct{ state ptr }) { kind.save(t, a.state, kind.new()) }

func (kind hashKind) update(t *Thread, a hashArgs) {
	kind.save(t, a.state, t.feed(kind.load(t, a.state), a.buffer, a.size))
}

// finish also leaves the digest in the chaining words, where callers that pass no buffer read it.
func (kind hashKind) finish(t *Thread, a hashArgs) {
	h := kind.load(t, a.state)
	t.writeDigest(a.state+ptr(kind.countSize), kind.chainSize, h)
	t.writeDigest(a.buffer, a.size, h)
}

func (kind hashKind) whole(t *Thread, a struct {
	first      ptr
	firstSize  uint32
	second     ptr
	secondSize uint32
	third      ptr
	thirdSize  uint32
	digestOut  ptr
	digestSize uint32
}) {
	h := t.feed(t.feed(t.feed(kind.new(), a.first, a.firstSize), a.second, a.secondSize), a.third, a.thirdSize)
	t.writeDigest(a.digestOut, a.digestSize, h)
}

// keyed returns HMAC's inner and outer hashes, which crypto/hmac does not
// expose. The console cuts a long key short, where the standard hashes it.
func (kind hashKind) keyed(t *Thread, key ptr, size uint32) (inner, outer hash.Hash) {
	inner, outer = kind.new(), kind.new()
	block := make([]byte, inner.BlockSize())
	copy(block, t.readBytes(key, min(size, uint32(len(block)))))
	for _, b := range block {
		inner.Write([]byte{b ^ 0x36})
		outer.Write([]byte{b ^ 0x5C})
	}
	return inner, outer
}

func (kind hashKind) startMAC(t *Thread, a hashArgs) {
	inner, outer := kind.keyed(t, a.buffer, a.size)
	kind.save(t, a.state, inner)
	kind.save(t, a.state+kind.stateSize(), outer)
}

func (kind hashKind) finishMAC(t *Thread, a hashArgs) {
	outer := kind.load(t, a.state+kind.stateSize())
	outer.Write(kind.load(t, a.state).Sum(nil))
	t.writeDigest(a.buffer, a.size, outer)
}

type macArgs struct {
	key        ptr
	keySize    uint32
	first      ptr
	firstSize  uint32
	second     ptr
	secondSize uint32
	third      ptr
	thirdSize  uint32
	digest     ptr
	digestSize uint32
}

func (kind hashKind) mac(t *Thread, a macArgs) hash.Hash {
	inner, outer := kind.keyed(t, a.key, a.keySize)
	outer.Write(t.feed(t.feed(t.feed(inner, a.first, a.firstSize), a.second, a.secondSize), a.third, a.thirdSize).Sum(nil))
	return outer
}

func (kind hashKind) wholeMAC(t *Thread, a macArgs) {
	t.writeDigest(a.digest, a.digestSize, kind.mac(t, a))
}

func (kind hashKind) verifyMAC(t *Thread, a macArgs) uint32 {
	sum := kind.mac(t, a).Sum(nil)
	return truth(a.digestSize <= uint32(len(sum)) && slices.Equal(sum[:a.digestSize], t.readBytes(a.digest, a.digestSize)))
}

func xeCryptRandom(t *Thread, a struct {
	buffer ptr
	size   uint32
}) {
	t.writeRandom(a.buffer, a.size)
}
