package image

import (
	"errors"
	"slices"
)

// Plain returns the image as a XEX file that is neither encrypted nor compressed.
// Of its header, only the file format and the header's own hash change.
func (im *Image) Plain() ([]byte, error) {
	if im.Format != XEX {
		return nil, errors.New("it is not a XEX")
	}
	file := slices.Concat(im.Header, im.Data)
	h, err := readHeader(file)
	if err != nil {
		return nil, err
	}
	format := h.optional[keyFileFormat]
	clear(format)
	be.PutUint32(format, formatFixedSize)
	copy(h.security[secHeaderDigest:], h.sum())
	return file, nil
}
