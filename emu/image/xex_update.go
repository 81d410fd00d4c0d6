package image

import (
	"bytes"
	"crypto/aes"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"

	"github.com/xeparity/xeparity/emu/image/internal/lzx"
)

// ErrUpdate is Parse's error for a title update.
var ErrUpdate = errors.New("it is a title update, which cannot run without its XEX")

// MaxUpdateWork is how many bytes the edits of a title update may write in all.
const MaxUpdateWork = 4 * MaxSize

// The delta header. The edits to the header follow it.
const (
	deltaSourceVersion = 0x08
	deltaSourceDigest  = 0x0C // of the signature of the file that it is for
	deltaHeaderSize    = 0x30
	deltaHeaderMove    = 0x34
	deltaImageMove     = 0x40
	deltaFixedSize     = 0x4C

	signatureSize = 0x100
)

// An edit is where to read and where to write, the length, and the size of the
// LZX stream that follows. Two sizes are too small for one, and mean something else.
const (
	editSize = 12

	editZeros = 0
	editCopy  = 1
)

// Update applies a title update, an .xexp file, and returns the new image. It
// refuses an update that is for another file, or whose result does not match its own hashes.
func (im *Image) Update(xexp []byte) (*Image, error) {
	update, delta, err := readUpdate(xexp)
	if err != nil {
		return nil, err
	}
	if err := im.checkUpdatable(delta); err != nil {
		return nil, err
	}
	e := editor{window: be.Uint32(update.optional[keyFileFormat][formatFixedSize:])}
	h, err := e.newHeader(im.Header, delta)
	if err != nil {
		return nil, fmt.Errorf("the update does not give a sound header: %w", err)
	}
	// The update's key is stored under the new header's.
	var masters []masterKey
	for _, master := range masterKeys {
		masters = append(masters, master.unseal(h.security[secKey:][:aes.BlockSize]))
	}
	p, err := openPayload(update, io.NewSectionReader(bytes.NewReader(xexp), 0, int64(len(xexp))), masters)
	if err != nil {
		return nil, err
	}
	blocks, err := p.readFrom(0)
	if err != nil {
		return nil, err
	}
	data, kept, err := move(im.Data, h.size, delta[deltaImageMove:])
	if err != nil {
		return nil, err
	}
	clear(data[kept:])
	err = eachBlock(blocks, p.params, func(_ uint64, edits []byte) error { return e.apply(data, edits) })
	if err != nil {
		return nil, err
	}
	updated, err := checkAndDescribe(h, p, data[:h.size:h.size])
	if err != nil {
		return nil, fmt.Errorf("the update is for another build of the executable, since its result is a %w", err)
	}
	return updated, nil
}

func readUpdate(xexp []byte) (h *header, delta []byte, err error) {
	if !bytes.HasPrefix(xexp, []byte(xexMagic)) {
		return nil, nil, errors.New("not a title update")
	}
	h, err = readFrame(xexp)
	if err != nil {
		return nil, nil, err
	}
	delta = h.optional[keyDelta]
	switch {
	case !h.isUpdate():
		return nil, nil, errors.New("an executable, not a title update")
	case len(delta) < deltaFixedSize || len(h.optional[keyFileFormat]) < formatFixedSize+4:
		return nil, nil, corrupt("the update has no delta header")
	}
	return h, delta, nil
}

func (im *Image) checkUpdatable(delta []byte) error {
	if im.Format != XEX {
		return errors.New("only a XEX can be updated")
	}
	signature := im.Header[be.Uint32(im.Header[hdrSecurity:])+secSignature:][:signatureSize]
	if bytes.Equal(sha1Of(signature), delta[deltaSourceDigest:][:sha1.Size]) {
		return nil
	}
	wanted := version(delta[deltaSourceVersion:])
	if have := im.Packaging.Version; have != "" && have != wanted {
		return fmt.Errorf("the update is for version %s of the executable, not %s", wanted, have)
	}
	return errors.New("the update is for another executable: it names another signature")
}

// move returns a copy of old with room for size bytes, after the move with which
// an update starts: from where, how much and to where. end is where the moved bytes end.
func move(old []byte, size uint32, fields []byte) (data []byte, end uint64, err error) {
	from, length, to := be.Uint32(fields), uint64(be.Uint32(fields[4:])), be.Uint32(fields[8:])
	if size > MaxSize {
		return nil, 0, corrupt("the update's result is over the limit of %d MiB", MaxSize>>20)
	}
	data = make([]byte, max(len(old), int(size)))
	copy(data, old)
	if from != 0 { // as in Xenia, a move from the start is none
		source, target := within(data, from, length), within(data, to, length)
		if source == nil || target == nil {
			return nil, 0, errEditOutside
		}
		copy(target, source)
	}
	return data, min(uint64(to)+length, uint64(len(data))), nil
}

var errEditOutside = corrupt("an edit of the update lies outside the executable")

// editor applies an update's edits, each to the result of those before.
type editor struct {
	window  uint32
	written int
}

func (e *editor) newHeader(old, delta []byte) (*header, error) {
	size := be.Uint32(delta[deltaHeaderSize:])
	data, end, err := move(old, size, delta[deltaHeaderMove:])
	if err != nil {
		return nil, err
	}
	if size == 0 {
		size = uint32(end)
	}
	clear(data[size:])
	if err := e.apply(data, delta[deltaFixedSize:]); err != nil {
		return nil, err
	}
	h, err := readHeader(data[:size])
	if err == nil && len(h.optional[keyFileFormat]) < formatFixedSize {
		err = errNoFormat
	}
	return h, err
}

func (e *editor) apply(data, edits []byte) error {
	for len(edits) >= editSize && !isZero(edits[:editSize]) {
		length, size := uint64(be.Uint16(edits[8:])), be.Uint16(edits[10:])
		source, target := within(data, be.Uint32(edits), length), within(data, be.Uint32(edits[4:]), length)
		edits, e.written = edits[editSize:], e.written+int(length)
		switch {
		case e.written > MaxUpdateWork:
			return fmt.Errorf("the update's edits are over the limit of %d MiB", MaxUpdateWork>>20)
		case target == nil || source == nil && size != editZeros:
			return errEditOutside
		case size == editZeros:
			clear(target)
		case size == editCopy:
			copy(target, source)
		case int(size) > len(edits):
			return truncated("an edit", uint64(size), len(edits))
		default:
			if err := lzx.DecodeAfter(bytes.Clone(source), target, edits[:size], e.window); err != nil {
				return corrupt("LZX: %w", err)
			}
			edits = edits[size:]
		}
	}
	return nil
}
