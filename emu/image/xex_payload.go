package image

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha1"
	"io"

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

var errNoFormat = corrupt("the file format header is missing")

// payload is what follows the header.
type payload struct {
	stored      *io.SectionReader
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

// openPayload learns how a file's payload was compressed and which key it is under.
func openPayload(h *header, file *io.SectionReader, masters []masterKey) (*payload, error) {
	stored := io.NewSectionReader(file, int64(len(h.raw)), file.Size()-int64(len(h.raw)))
	format := h.optional[keyFileFormat]
	if len(format) < formatFixedSize {
		return nil, errNoFormat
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
	if need > uint64(p.stored.Size()) {
		return truncated("the first block of the image", need, int(p.stored.Size()))
	}
	start := make([]byte, need)
	for _, master := range masters {
		own := master.unseal(sealed)
		p.cipher, p.encryption = newCipher(own.key[:]), master.name
		err := p.readAt(start, 0)
		if err != nil || p.startsWell(start) {
			return err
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

// unpack fills the image, and returns what the file holds after it.
func (p *payload) unpack(image []byte) (rest []byte, err error) {
	switch p.compression {
	case compressBasic:
		return p.unpackBasic(image)
	case compressLZX:
		return nil, p.unpackLZX(image)
	}
	// Trailing zeros may be left out, so only the page hashes can tell a short file.
	return nil, p.readAll([]stretch{{image[:min(int64(len(image)), p.stored.Size())], 0}})
}

func (p *payload) unpackBasic(image []byte) (rest []byte, err error) {
	var stretches []stretch
	var read, written int64
	for blocks := p.params; len(blocks) >= basicBlockSize; blocks = blocks[basicBlockSize:] {
		data, zeros := int64(be.Uint32(blocks)), int64(be.Uint32(blocks[4:]))
		if written+data > int64(len(image)) {
			return nil, corrupt("its blocks hold more than the image's %d bytes", len(image))
		}
		if read+data > p.stored.Size() {
			return nil, truncated("the image", uint64(read+data), int(p.stored.Size()))
		}
		stretches = append(stretches, stretch{image[written:][:data], read})
		read, written = read+data, written+data+zeros
	}
	if err := p.readAll(stretches); err != nil {
		return nil, err
	}
	return p.readFrom(read)
}

// eachBlock follows a chain of hashed blocks, and gives use what each holds after its link.
func eachBlock(plain, params []byte, use func(offset uint64, data []byte) error) error {
	var offset uint64
	for link := [blockLinkSize]byte(params[4:]); be.Uint32(link[:]) != 0; {
		end := offset + uint64(be.Uint32(link[:]))
		if end > uint64(len(plain)) {
			return truncated("the image", end, len(plain))
		}
		block := plain[offset:end]
		if len(block) < blockLinkSize || !bytes.Equal(sha1Of(block), link[4:]) {
			return corrupt("the compressed block at %#x after the header does not match its hash", offset)
		}
		link = [blockLinkSize]byte(block)
		if err := use(offset, block[blockLinkSize:]); err != nil {
			return err
		}
		offset = end
	}
	return nil
}

// unpackLZX joins one LZX stream from the blocks, over those that it has read.
// Each has a 16-bit size before each piece, and a zero size after the last.
func (p *payload) unpackLZX(image []byte) error {
	plain, err := p.readFrom(0)
	if err != nil {
		return err
	}
	stream := plain[:0]
	err = eachBlock(plain, p.params, func(offset uint64, rest []byte) error {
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
	if err := lzx.Decode(image, stream, be.Uint32(p.params)); err != nil {
		return corrupt("LZX: %w", err)
	}
	return nil
}

// checkPages compares the image with the hashes in its page descriptors.
func (p *payload) checkPages(h *header, image []byte) error {
	return inParallel(h.pageRuns(), len(image), func(run pageRun) error {
		switch end := run.offset + run.size; {
		case bytes.Equal(run.sum(image), run.digest):
			return nil
		case p.compression == compressNone && int64(end) > p.stored.Size():
			return truncated("the image", uint64(end), int(p.stored.Size()))
		}
		return corrupt("the page at %#08x does not match its hash", h.base+run.offset)
	})
}
