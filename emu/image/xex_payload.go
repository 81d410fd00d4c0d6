package image

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha1"

	"github.com/xeparity/xeparity/emu/image/internal/lzx"
)

// The file format header. What the compression needs follows it.
const (
	formatEncryption  = 4
	formatCompression = 6
	formatFixedSize   = 8
)

// The kinds of compression.
const (
	compressNone  = 0
	compressBasic = 1
	compressLZX   = 2
	compressDelta = 3 // of a title update
)

var compressionNames = [...]string{compressNone: "none", compressBasic: "basic", compressLZX: "lzx", compressDelta: "delta"}

const (
	// A basic block is the size of some data and that of the zeros after it.
	basicBlockSize = 8
	// An LZX block starts with the size and digest of the next.
	blockLinkSize = 4 + sha1.Size
)

// masterKey decrypts a file's own key. The file does not say which one to use.
type masterKey struct {
	name string
	key  [aes.BlockSize]byte
}

var masterKeys = []masterKey{
	{name: "devkit"},
	{"retail", [...]byte{0x20, 0xB1, 0x85, 0xA5, 0x9D, 0x28, 0xFD, 0xC3, 0x40, 0x58, 0x3F, 0xBB, 0x08, 0x96, 0xBF, 0x91}},
}

// payload is what follows the header.
type payload struct {
	stored      []byte
	compression uint16
	params      []byte // the rest of the file format header
	encryption  string
	cipher      cipher.Block // nil without encryption
}

func newCipher(key []byte) cipher.Block {
	block, err := aes.NewCipher(key)
	if err != nil {
		panic("BUG: " + err.Error())
	}
	return block
}

// openPayload learns how stored was compressed and which key it is under.
func openPayload(h *header, stored []byte, masters []masterKey) (*payload, error) {
	format := h.optional[keyFileFormat]
	if len(format) < formatFixedSize {
		return nil, corrupt("the file format header is missing")
	}
	p := &payload{stored: stored, compression: be.Uint16(format[formatCompression:]), params: format[formatFixedSize:], encryption: "none"}
	if int(p.compression) >= len(compressionNames) || h.isUpdate() != (p.compression == compressDelta) {
		return nil, corrupt("unknown compression type %d", p.compression)
	}
	if p.isChain() && len(p.params) < 4+blockLinkSize {
		return nil, corrupt("the file format header is too short for LZX")
	}
	switch encryption := be.Uint16(format[formatEncryption:]); encryption {
	case 0:
		return p, nil
	case 1:
		return p, p.findKey(h.security[secKey:][:aes.BlockSize], masters)
	default:
		return nil, corrupt("unknown encryption type %d", encryption)
	}
}

// isChain reports whether the payload is a chain of hashed blocks.
func (p *payload) isChain() bool { return p.compression >= compressLZX }

// unseal decrypts a key that is stored under this one.
func (m masterKey) unseal(sealed []byte) masterKey {
	newCipher(m.key[:]).Decrypt(m.key[:], sealed)
	return m
}

// findKey tries each master key on the start of the payload alone.
func (p *payload) findKey(sealed []byte, masters []masterKey) error {
	need := uint64(aes.BlockSize)
	if p.isChain() {
		need = uint64(be.Uint32(p.params[4:]))
	}
	if need > uint64(len(p.stored)) {
		return truncated("the first block of the image", need, len(p.stored))
	}
	start := p.stored[:min(alignUp(int(need), aes.BlockSize), len(p.stored))]
	for _, master := range masters {
		own := master.unseal(sealed)
		p.cipher, p.encryption = newCipher(own.key[:]), master.name
		if p.startsWell(p.decrypt(start)[:need]) {
			return nil
		}
	}
	return corrupt("neither the retail key nor the devkit key decrypts the image")
}

func (p *payload) startsWell(start []byte) bool {
	if p.isChain() {
		return bytes.Equal(sha1Of(start), p.params[8:][:sha1.Size])
	}
	// One wrong key in 65,536 would give "MZ"; the usual next bytes settle it.
	return bytes.HasPrefix(start, []byte(dosMagic)) && bytes.Count(start, []byte{0}) >= 4
}

// decrypt returns the plain form of a prefix of the payload, which is one CBC stream.
func (p *payload) decrypt(stored []byte) []byte {
	if p.cipher == nil {
		return stored
	}
	plain := make([]byte, len(stored))
	whole := len(stored) / aes.BlockSize * aes.BlockSize
	cipher.NewCBCDecrypter(p.cipher, make([]byte, aes.BlockSize)).CryptBlocks(plain, stored[:whole])
	return plain
}

// unpack fills the image, and returns what the file holds after it.
func (p *payload) unpack(image []byte) (rest []byte, err error) {
	plain := p.decrypt(p.stored)
	switch p.compression {
	case compressBasic:
		return unpackBasic(image, plain, p.params)
	case compressLZX:
		return nil, unpackLZX(image, plain, p.params)
	}
	// Trailing zeros may be left out, so only the page hashes can tell a short file.
	copy(image, plain)
	return nil, nil
}

func unpackBasic(image, plain, blocks []byte) (rest []byte, err error) {
	var read, written uint64
	for ; len(blocks) >= basicBlockSize; blocks = blocks[basicBlockSize:] {
		data, zeros := uint64(be.Uint32(blocks)), uint64(be.Uint32(blocks[4:]))
		if written+data > uint64(len(image)) {
			return nil, corrupt("its blocks hold more than the image's %d bytes", len(image))
		}
		if read+data > uint64(len(plain)) {
			return nil, truncated("the image", read+data, len(plain))
		}
		copy(image[written:], plain[read:read+data])
		read, written = read+data, written+data+zeros
	}
	return plain[read:], nil
}

// eachBlock follows a chain of hashed blocks, and gives use what each holds after its link.
func eachBlock(plain, params []byte, use func(offset uint64, data []byte) error) error {
	var offset uint64
	for link := params[4:]; be.Uint32(link) != 0; {
		end := offset + uint64(be.Uint32(link))
		if end > uint64(len(plain)) {
			return truncated("the image", end, len(plain))
		}
		block := plain[offset:end]
		if len(block) < blockLinkSize || !bytes.Equal(sha1Of(block), link[4:blockLinkSize]) {
			return corrupt("the compressed block at %#x after the header does not match its hash", offset)
		}
		if err := use(offset, block[blockLinkSize:]); err != nil {
			return err
		}
		link, offset = block, end
	}
	return nil
}

// unpackLZX joins one LZX stream from the blocks. Each has a 16-bit size before
// each piece, and a zero size after the last.
func unpackLZX(image, plain, params []byte) error {
	stream := make([]byte, 0, len(plain))
	err := eachBlock(plain, params, func(offset uint64, rest []byte) error {
		for len(rest) >= 2 && be.Uint16(rest) != 0 {
			piece := within(rest, 2, uint64(be.Uint16(rest)))
			if piece == nil {
				return corrupt("a piece overruns the compressed block at %#x after the header", offset)
			}
			stream, rest = append(stream, piece...), rest[2+len(piece):]
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := lzx.Decode(image, stream, be.Uint32(params)); err != nil {
		return corrupt("LZX: %w", err)
	}
	return nil
}

// checkPages compares the image with the hashes in its page descriptors.
func (p *payload) checkPages(h *header, image []byte) error {
	for _, run := range h.pageRuns() {
		if bytes.Equal(run.sum(image), run.digest) {
			continue
		}
		if end := run.offset + run.size; p.compression == compressNone && uint64(end) > uint64(len(p.stored)) {
			return truncated("the image", uint64(end), len(p.stored))
		}
		return corrupt("the page at %#08x does not match its hash", h.base+run.offset)
	}
	return nil
}
