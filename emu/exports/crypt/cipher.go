package crypt

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/des"
	"crypto/sha1"
	"math/big"
	"math/bits"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// cipherKind is a block cipher. Its state is opaque to the guest, and holds only the key.
type cipherKind struct {
	new                func(key []byte) (cipher.Block, error)
	keySize, blockSize uint32
}

func addCipher(table *kernel.Table) {
	for name, kind := range map[string]cipherKind{
		"XeCryptAes":  {aes.NewCipher, 16, aes.BlockSize},
		"XeCryptDes":  {des.NewCipher, 8, des.BlockSize},
		"XeCryptDes3": {des.NewTripleDESCipher, 24, des.BlockSize},
	} {
		table.Add(row.Full(name+"Key", row.Proc(kind.setKey)), row.Full(name+"Ecb", row.Proc(kind.oneBlock)), row.Full(name+"Cbc", row.Proc(kind.chain)))
	}
	table.Add(
		row.Full("XeCryptDesParity", row.Proc(xeCryptDESParity)),
		row.Full("XeCryptRc4Key", row.Proc(xeCryptRC4Key)),
		row.Full("XeCryptRc4Ecb", row.Proc(xeCryptRC4ECB)),
		row.Full("XeCryptRc4", row.Proc(xeCryptRC4)),
		row.Full("XeCryptBnQw_SwapDwQwLeBe", row.Proc(xeCryptSwapDigits)),
		row.Full("XeCryptBnQwNeRsaPubCrypt", xeCryptRSAPublic),
		row.Answers("XeCryptBnQwBeSigVerify", "Accepts any signature, as Xenia does: the console's public keys are not here.", uint32(1)),
		row.Full("XeCryptBnDwLePkcs1Verify", xeCryptPKCS1Verify),
	)
}

func (kind cipherKind) setKey(t *kernel.Thread, a struct{ state, key abi.Ptr }) {
	t.WriteBytes(a.state, t.ReadBytes(a.key, kind.keySize))
}

func (kind cipherKind) load(t *kernel.Thread, state abi.Ptr) cipher.Block {
	return mustCipher(kind.new(t.ReadBytes(state, kind.keySize)))
}

// mustCipher takes the result of making a cipher from a key of the right size.
func mustCipher(block cipher.Block, err error) cipher.Block {
	if err != nil {
		panic("BUG: " + err.Error())
	}
	return block
}

func (kind cipherKind) oneBlock(t *kernel.Thread, a struct {
	state, in, out abi.Ptr
	encrypt        uint32
}) {
	block := kind.load(t, a.state)
	t.Transform(a.in, a.out, kind.blockSize, func(data []byte) {
		if a.encrypt != 0 {
			block.Encrypt(data, data)
		} else {
			block.Decrypt(data, data)
		}
	})
}

type chainArgs struct {
	state, in abi.Ptr
	size      uint32
	out, feed abi.Ptr
	encrypt   uint32
}

func (kind cipherKind) chain(t *kernel.Thread, a chainArgs) { chainWith(t, kind.load(t, a.state), a) }

// chainWith leaves the last block of ciphertext in feed, for the next call.
func chainWith(t *kernel.Thread, block cipher.Block, a chainArgs) {
	feed := t.ReadBytes(a.feed, uint32(block.BlockSize()))
	t.Transform(a.in, a.out, a.size-a.size%uint32(len(feed)), func(data []byte) {
		last := data[len(data)-len(feed):]
		if a.encrypt != 0 {
			cipher.NewCBCEncrypter(block, feed).CryptBlocks(data, data)
			copy(feed, last)
		} else {
			mode := cipher.NewCBCDecrypter(block, feed)
			copy(feed, last)
			mode.CryptBlocks(data, data)
		}
	})
	t.WriteBytes(a.feed, feed)
}

// xeCryptDESParity makes each byte's parity odd with its low bit.
func xeCryptDESParity(t *kernel.Thread, a struct {
	in   abi.Ptr
	size uint32
	out  abi.Ptr
}) {
	t.Transform(a.in, a.out, a.size, func(data []byte) {
		for i, b := range data {
			data[i] = b ^ byte(^bits.OnesCount8(b)&1)
		}
	})
}

// rc4State is XECRYPT_RC4_STATE. crypto/rc4 cannot put its state in guest memory.
type rc4State struct {
	S    [256]byte
	I, J byte
}

func newRC4(t *kernel.Thread, p abi.Ptr, size uint32) *rc4State {
	if size == 0 {
		size = 16 // as in Xenia
	}
	r, key, j := &rc4State{}, t.ReadBytes(p, min(size, 256)), byte(0)
	for i := range r.S {
		r.S[i] = byte(i)
	}
	for i := range r.S {
		j += r.S[i] + key[i%len(key)]
		r.S[i], r.S[j] = r.S[j], r.S[i]
	}
	return r
}

func (r *rc4State) apply(data []byte) {
	for n := range data {
		r.I++
		r.J += r.S[r.I]
		r.S[r.I], r.S[r.J] = r.S[r.J], r.S[r.I]
		data[n] ^= r.S[r.S[r.I]+r.S[r.J]]
	}
}

func xeCryptRC4Key(t *kernel.Thread, a hashArgs) { t.WriteStruct(a.state, newRC4(t, a.buffer, a.size)) }

func xeCryptRC4ECB(t *kernel.Thread, a hashArgs) {
	var r rc4State
	t.ReadStruct(a.state, &r)
	t.Transform(a.buffer, a.buffer, a.size, r.apply)
	t.WriteStruct(a.state, &r)
}

func xeCryptRC4(t *kernel.Thread, a struct {
	key     abi.Ptr
	keySize uint32
	data    abi.Ptr
	size    uint32
}) {
	t.Transform(a.data, a.data, a.size, newRC4(t, a.key, a.keySize).apply)
}

// A big number is doubleword digits, least significant first.
const (
	digitSize = 8
	maxDigits = 4096 / 64
)

func swapDigits(data []byte) {
	for digit := range slices.Chunk(data, digitSize) {
		slices.Reverse(digit)
	}
}

func xeCryptSwapDigits(t *kernel.Thread, a struct {
	in, out abi.Ptr
	digits  uint32
}) {
	t.Transform(a.in, a.out, a.digits*digitSize, swapDigits)
}

// reorderDigits turns the guest's order into math/big's, and back.
func reorderDigits(data []byte) []byte {
	swapDigits(data)
	slices.Reverse(data)
	return data
}

// xeCryptRSAPublic takes an XECRYPT_RSA: a count of digits, the exponent, padding and the modulus.
func xeCryptRSAPublic(t *kernel.Thread, a struct{ in, out, key abi.Ptr }) uint32 {
	const exponent, modulus = 0x04, 0x10
	digits := t.Read32(a.key)
	if digits > maxDigits {
		return 0
	}
	read := func(p abi.Ptr) *big.Int {
		return new(big.Int).SetBytes(reorderDigits(t.ReadBytes(p, digits*digitSize)))
	}
	n, m := read(a.in), read(a.key+modulus)
	if m.Sign() == 0 {
		return 0
	}
	n.Exp(n, big.NewInt(int64(t.Read32(a.key+exponent))), m)
	t.WriteBytes(a.out, reorderDigits(n.FillBytes(make([]byte, digits*digitSize))))
	return 1
}

// xeCryptPKCS1Verify checks that a decrypted signature, least significant byte
// first, is a SHA-1 digest in PKCS #1 padding. The algorithm may be named with
// or without its null parameter, or not at all.
func xeCryptPKCS1Verify(t *kernel.Thread, a struct {
	digest, signature abi.Ptr
	size              uint32
}) uint32 {
	const leastPadding = 1
	if a.size > maxDigits*digitSize {
		return 0
	}
	digest, block := string(t.ReadBytes(a.digest, sha1.Size)), t.ReadBytes(a.signature, a.size)
	slices.Reverse(block)
	for _, algorithm := range [...]string{
		"\x30\x21\x30\x09\x06\x05\x2B\x0E\x03\x02\x1A\x05\x00\x04\x14", "\x30\x1F\x30\x07\x06\x05\x2B\x0E\x03\x02\x1A\x04\x14", "",
	} {
		padding := max(len(block)-len(algorithm)-len(digest)-3, leastPadding)
		if string(block) == "\x00\x01"+strings.Repeat("\xFF", padding)+"\x00"+algorithm+digest {
			return 1
		}
	}
	return 0
}
