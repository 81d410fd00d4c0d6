// Package imagetest writes title updates for tests. Bad input panics.
package imagetest

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha1"
	"encoding/binary"
	"slices"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/image/internal/lzxtest"
)

const (
	window = 0x8000
	// piece is what one edit covers.
	piece = 0x1000
	// pushed is how far an update moves all but the first piece of the image, before its edits.
	pushed = 0x100
)

var (
	be        = binary.BigEndian
	retailKey = []byte("\x20\xB1\x85\xA5\x9D\x28\xFD\xC3\x40\x58\x3F\xBB\x08\x96\xBF\x91")
)

// Update returns an encrypted .xexp file that turns base into target. It starts
// with a move, and uses every kind of edit.
func Update(base, target *image.Image) []byte {
	// The move's end is also where the old image stops counting.
	moved := max(len(base.Data)-3*piece, 0)
	data := make([]byte, max(len(base.Data), len(target.Data)))
	copy(data, base.Data)
	copy(data[piece+pushed:], base.Data[piece:][:moved])
	clear(data[piece+pushed+moved:])
	link, payload := chain(edits(data, target.Data))

	master := retailKey // which loaders also take for an unencrypted file
	if base.Packaging.Encryption == "devkit" {
		master = make([]byte, aes.BlockSize)
	}
	oldKey, newKey, ownKey := fileKey(base, master), fileKey(target, master), []byte("the update's key")
	cipher.NewCBCEncrypter(newCipher(ownKey), make([]byte, aes.BlockSize)).CryptBlocks(payload, payload)

	header := make([]byte, max(len(base.Header), len(target.Header)))
	copy(header, base.Header)
	signature := sha1.Sum(security(base)[8:0x108])
	delta := slices.Concat(words(0, 0x100, 0), signature[:], seal(newKey, oldKey),
		words(len(target.Header), 0, min(len(base.Header), len(target.Header)), 0, piece, moved, piece+pushed),
		slices.Concat(edits(header, target.Header)...))
	be.PutUint32(delta, uint32(len(delta)))
	delta = append(delta, make([]byte, 12+-len(delta)&3)...) // Xenia reads on until an edit of zeros
	format := slices.Concat(words(36, 1<<16|3, window), link)

	own := bytes.Clone(security(target)[:0x184])
	copy(own[0x150:], seal(newKey, ownKey))
	clear(own[0x180:]) // it describes no pages
	const patchFlags, ownAt = 0x51, 0x28
	formatAt := ownAt + len(own)
	file := slices.Concat([]byte("XEX2"), words(patchFlags, 0, 0, ownAt, 2, 0x3FF, formatAt, 0x5FF, formatAt+len(format)), own, format, delta)
	file = append(file, make([]byte, -len(file)&0x7FF)...)
	be.PutUint32(file[8:], uint32(len(file)))
	return append(file, payload...)
}

// edits changes data into target, a piece at a time, and returns the edits that do the same.
func edits(data, target []byte) (list [][]byte) {
	for at := 0; at < len(target); at += piece {
		want := target[at:min(at+piece, len(target))]
		have := data[at:][:len(want)]
		edit := func(from, size int) []byte { return words(from, at, len(want)<<16|size) }
		switch from := bytes.Index(data[max(at-4*piece, 0):at], want); {
		case bytes.Equal(have, want):
			continue
		case bytes.Count(want, []byte{0}) == len(want):
			list = append(list, edit(0, 0))
		case from >= 0:
			list = append(list, edit(max(at-4*piece, 0)+from, 1))
		default:
			stream := lzxtest.Encode(have, want, window, []lzxtest.Block{{Kind: lzxtest.Verbatim, Size: len(want)}}, 0)
			list = append(list, append(edit(at, len(stream)), stream...))
		}
		copy(have, want)
	}
	return list
}

// chain puts edits into blocks, each of which starts with the size and hash of the next.
func chain(list [][]byte) (link, blocks []byte) {
	link = make([]byte, 4+sha1.Size)
	for _, some := range slices.Backward(slices.Collect(slices.Chunk(list, 3))) {
		block := slices.Concat(link, slices.Concat(some...), make([]byte, 12))
		block = append(block, make([]byte, -len(block)&(aes.BlockSize-1))...)
		sum := sha1.Sum(block)
		link, blocks = append(words(len(block)), sum[:]...), append(block, blocks...)
	}
	return link, blocks
}

func security(im *image.Image) []byte { return im.Header[be.Uint32(im.Header[0x10:]):] }

func fileKey(im *image.Image, master []byte) []byte {
	key := make([]byte, aes.BlockSize)
	newCipher(master).Decrypt(key, security(im)[0x150:])
	return key
}

func seal(under, key []byte) []byte {
	sealed := make([]byte, aes.BlockSize)
	newCipher(under).Encrypt(sealed, key)
	return sealed
}

func newCipher(key []byte) cipher.Block {
	block, err := aes.NewCipher(key)
	if err != nil {
		panic(err)
	}
	return block
}

func words(values ...int) (out []byte) {
	for _, v := range values {
		out = be.AppendUint32(out, uint32(v))
	}
	return out
}
