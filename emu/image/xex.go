package image

import (
	"bytes"
	"crypto/sha1"
	"fmt"
	"io"
)

// A resource or a static library is a name of 8 bytes and 8 bytes more.
const (
	shortNameSize   = 8
	namedRecordSize = 16
)

func parseXEX(file *io.SectionReader) (*Image, error) {
	raw, err := readPrefix(file, hdrFixedSize)
	if len(raw) == hdrFixedSize && err == nil {
		raw, err = readPrefix(file, max(int64(be.Uint32(raw[hdrSize:])), hdrFixedSize))
	}
	if err != nil {
		return nil, err
	}
	h, err := readHeader(raw)
	if err != nil {
		return nil, err
	}
	p, err := openPayload(h, file, masterKeys)
	if err != nil {
		return nil, err
	}
	data := make([]byte, h.size)
	rest, err := p.unpack(data)
	if err != nil {
		return nil, err
	}
	im, err := checkAndDescribe(h, p, data)
	if err != nil {
		return nil, err
	}
	if err := im.readTrailer(rest); err != nil {
		return nil, err
	}
	return im, nil
}

func checkAndDescribe(h *header, p *payload, data []byte) (*Image, error) {
	if err := p.checkPages(h, data); err != nil {
		return nil, err
	}
	im, err := describe(h, p, data)
	if err != nil {
		return nil, err
	}
	return im, im.checkHeader(h)
}

// describe makes the Image of a header and its decoded data.
func describe(h *header, p *payload, data []byte) (*Image, error) {
	im := &Image{
		Format:        XEX,
		Base:          h.base,
		Entry:         h.value(keyEntryPoint),
		Data:          data,
		IsDLL:         be.Uint32(h.raw[hdrModuleFlags:])&moduleDLL != 0,
		StackSize:     h.value(keyStackSize),
		WorkspaceSize: h.value(keyWorkspaceSize),
		SystemFlags:   h.value(keySystemFlags),
		Header:        bytes.Clone(h.raw),
		Packaging:     Packaging{Encryption: p.encryption, Compression: compressionNames[p.compression], PageSize: h.pageSize},
	}
	if im.Entry != 0 && (im.Entry%4 != 0 || im.Bytes(im.Entry, 4) == nil) {
		return nil, corrupt("the entry point %#08x is not an instruction of the image", im.Entry)
	}
	for _, run := range h.pageRuns() {
		kind := be.Uint32(run.descriptor) % (1 << pageKindBits)
		im.addSegment(Segment{h.base + run.offset, run.size, kind != pageCode && kind != pageReadOnly})
	}
	im.readIdentity(h)
	for _, read := range []func(*header) error{im.readTLS, im.readResources, im.readPE, im.readImports, im.readExports} {
		if err := read(h); err != nil {
			return nil, err
		}
	}
	return im, nil
}

func (im *Image) readIdentity(h *header) {
	if info := h.optional[keyExecutionInfo]; info != nil {
		im.TitleID = be.Uint32(info[execTitleID:])
		im.Packaging.MediaID = be.Uint32(info[execMediaID:])
		im.Packaging.Version = version(info[execVersion:])
		im.Packaging.Disc, im.Packaging.Discs = int(info[execDisc]), int(info[execDisc+1])
	}
	if name := h.optional[keyOriginalName]; name != nil {
		im.Packaging.Name = cString(name[4:])
	}
	for _, r := range h.list(keyLibraries, namedRecordSize) {
		im.Packaging.Libraries = append(im.Packaging.Libraries,
			fmt.Sprintf("%s %d.%d.%d.%d", cString(r[:shortNameSize]), be.Uint16(r[8:]), be.Uint16(r[10:]), be.Uint16(r[12:]), r[15]))
	}
}

func version(field []byte) string {
	v := be.Uint32(field)
	return fmt.Sprintf("%d.%d.%d.%d", v>>28, v>>24&0xF, v>>8&0xFFFF, v&0xFF)
}

func (im *Image) readTLS(h *header) error {
	info := h.optional[keyTLS]
	if info == nil {
		return nil
	}
	tls := TLS{be.Uint32(info), be.Uint32(info[4:]), be.Uint32(info[8:]), be.Uint32(info[12:])}
	if tls.RawSize > tls.DataSize || tls.RawSize != 0 && im.Bytes(tls.RawAddr, tls.RawSize) == nil {
		return corrupt("the first %d bytes of thread storage, at %#08x, lie outside it or the image", tls.RawSize, tls.RawAddr)
	}
	if size := uint64(tls.DataSize) + 4*uint64(tls.Slots); size > MaxSize {
		return corrupt("each thread is to have %d bytes of storage", size)
	}
	im.TLS = tls
	return nil
}

func (im *Image) readResources(h *header) error {
	for _, r := range h.list(keyResources, namedRecordSize) {
		s := Section{Name: cString(r[:shortNameSize]), Addr: be.Uint32(r[8:]), Size: be.Uint32(r[12:])}
		if s.Size != 0 && im.Bytes(s.Addr, s.Size) == nil {
			return corrupt("the resource %q lies outside the image", s.Name)
		}
		im.Resources = append(im.Resources, s)
	}
	return nil
}

// checkHeader looks for damage to the header. A wrong digest alone is no proof:
// tools that decrypt or unpack a XEX leave the old one, and emulators load the
// result. So such a header must agree with what else vouches for it.
func (im *Image) checkHeader(h *header) error {
	digest := h.security[secHeaderDigest:][:sha1.Size]
	if isZero(digest) || bytes.Equal(digest, h.sum()) {
		return nil
	}
	entry := le.Uint32(optionalPEHeader(im.Data)[peEntry:])
	if entry != 0 && im.Entry != im.Base+entry || im.Base != be.Uint32(h.security[secLoadAddress:]) || !h.importsMatchDigests() {
		return corrupt("the header does not match its hash")
	}
	im.Packaging.HeaderEdited = true
	return nil
}

var zeroPage [smallPage]byte

// isZero takes up to a small page.
func isZero(b []byte) bool { return bytes.Equal(b, zeroPage[:len(b)]) }
