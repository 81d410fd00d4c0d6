package image

import (
	"errors"
	"slices"
)

// Plain returns the image as a XEX file that is neither encrypted nor compressed.
// Of its header, only the two words that say so and the header's own hash change.
func (im *Image) Plain() ([]byte, error) {
	if im.Format != XEX {
		return nil, errors.New("it is not a XEX")
	}
	file := slices.Concat(im.Header, im.Data)
	h, err := readHeader(file)
	if err != nil {
		return nil, err
	}
	// The rest stays, though it means nothing now: an update's edits may copy from it.
	clear(h.optional[keyFileFormat][formatEncryption:formatFixedSize])
	copy(h.security[secHeaderDigest:], h.sum())
	return file, nil
}
