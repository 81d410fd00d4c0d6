package image

import (
	"crypto/sha1"
	"encoding/binary"
	"fmt"
)

// XEX headers are big-endian; the PE headers inside the image are little-endian.
var (
	be = binary.BigEndian
	le = binary.LittleEndian
)

const xexMagic = "XEX2"

// The fixed header. A table of optional headers, a key and a value each, follows.
const (
	hdrModuleFlags = 0x04
	hdrSize        = 0x08
	hdrSecurity    = 0x10
	hdrCount       = 0x14
	hdrFixedSize   = 0x18
	hdrEntrySize   = 8

	moduleTitle = 0x01
	moduleDLL   = 0x08
	modulePatch = 0x70
)

// The security header. The page descriptors follow.
const (
	secImageSize    = 0x004
	secSignature    = 0x008
	secInfoSize     = 0x108
	secImageFlags   = 0x10C
	secLoadAddress  = 0x110
	secPageDigest   = 0x114
	secImportCount  = 0x128
	secImportDigest = 0x12C
	secKey          = 0x150
	secExportTable  = 0x160
	secHeaderDigest = 0x164
	secRegions      = 0x178
	secMediaTypes   = 0x17C
	secDescriptors  = 0x180
	secFixedSize    = 0x184

	flagSmallPages = 0x10000000
)

// A page descriptor is a page count over a 4-bit kind, then the next one's digest.
const (
	descriptorSize = 4 + sha1.Size
	pageKindBits   = 4

	pageCode     = 1
	pageData     = 2
	pageReadOnly = 3
)

// The keys of optional headers. The low byte gives the size of the data in
// words: 0 or 1 is a value in the table itself, and 0xFF says that the data
// starts with its size.
const (
	keyResources     = 0x000002FF
	keyFileFormat    = 0x000003FF
	keyDelta         = 0x000005FF
	keyEntryPoint    = 0x00010100
	keyBaseAddress   = 0x00010201
	keyImports       = 0x000103FF
	keyOriginalName  = 0x000183FF
	keyLibraries     = 0x000200FF
	keyTLS           = 0x00020104
	keyStackSize     = 0x00020200
	keySystemFlags   = 0x00030000
	keyExecutionInfo = 0x00040006
	keyWorkspaceSize = 0x00040201
	keyExportsByName = 0x00E10402

	variableSize = 0xFF
)

// The execution information.
const (
	execMediaID = 0x00
	execVersion = 0x04
	execTitleID = 0x0C
	execDisc    = 0x12
	execSize    = 0x18
)

// header is a XEX header whose parts are known to lie inside it.
type header struct {
	raw         []byte
	security    []byte
	descriptors []byte
	optional    map[uint32][]byte

	base, size, pageSize uint32
}

func readHeader(file []byte) (*header, error) {
	h, err := readFrame(file)
	switch {
	case err != nil:
		return nil, err
	case h.isUpdate():
		return nil, ErrUpdate
	}
	return h, h.readPages()
}

// readFrame reads the parts of a header that a title update has too.
func readFrame(file []byte) (*header, error) {
	if len(file) < hdrFixedSize {
		return nil, truncated("its header", hdrFixedSize, len(file))
	}
	size := be.Uint32(file[hdrSize:])
	h := &header{raw: within(file, 0, uint64(size))}
	if h.raw == nil {
		return nil, truncated("its header", uint64(size), len(file))
	}
	if err := h.readOptional(be.Uint32(file[hdrCount:])); err != nil {
		return nil, err
	}
	h.security = within(h.raw, be.Uint32(file[hdrSecurity:]), secFixedSize)
	if h.security == nil {
		return nil, corrupt("the security header lies outside the header")
	}
	return h, nil
}

func (h *header) isUpdate() bool { return be.Uint32(h.raw[hdrModuleFlags:])&modulePatch != 0 }

func (h *header) readOptional(count uint32) error {
	table := within(h.raw, hdrFixedSize, uint64(count)*hdrEntrySize)
	if table == nil {
		return corrupt("%d optional headers do not fit in the header", count)
	}
	h.optional = map[uint32][]byte{}
	for ; len(table) > 0; table = table[hdrEntrySize:] {
		key, data := be.Uint32(table), table[4:hdrEntrySize]
		if offset, words := be.Uint32(data), key&0xFF; words == variableSize {
			data = within(h.raw, offset, 4)
			if data != nil {
				data = within(h.raw, offset, uint64(max(be.Uint32(data), 4)))
			}
		} else if words > 1 {
			data = within(h.raw, offset, uint64(words)*4)
		}
		if data == nil {
			return corrupt("optional header %#08x lies outside the header", key)
		}
		if h.optional[key] == nil {
			h.optional[key] = data
		}
	}
	return nil
}

func (h *header) readPages() error {
	offset, count := be.Uint32(h.raw[hdrSecurity:]), be.Uint32(h.security[secDescriptors:])
	h.descriptors = within(h.raw, offset+secFixedSize, uint64(count)*descriptorSize)
	if h.descriptors == nil {
		return corrupt("%d page descriptors do not fit in the header", count)
	}
	h.size = be.Uint32(h.security[secImageSize:])
	h.base = be.Uint32(h.security[secLoadAddress:])
	if base := h.value(keyBaseAddress); base != 0 {
		h.base = base
	}
	var pages uint64
	for d := h.descriptors; len(d) > 0; d = d[descriptorSize:] {
		pages += uint64(be.Uint32(d) >> pageKindBits)
	}
	// A flag states the page size, but emulators ignore it and so do some writers.
	for _, size := range []uint32{smallPage, largePage} {
		if pages != 0 && pages <= MaxSize && pages*uint64(size) == uint64(h.size) {
			h.pageSize = size
		}
	}
	if h.pageSize == 0 {
		return corrupt("the image size %#x is not that of its %d pages", h.size, pages)
	}
	if h.base%h.pageSize != 0 {
		return corrupt("the base address %#08x is not the start of a page", h.base)
	}
	return checkExtent(h.base, uint64(h.size))
}

// value is a one-word optional header, or 0 if it is absent.
func (h *header) value(key uint32) uint32 {
	if data := h.optional[key]; data != nil {
		return be.Uint32(data)
	}
	return 0
}

// list is the fixed-size records of a variable-size optional header.
func (h *header) list(key uint32, recordSize int) (records [][]byte) {
	data := h.optional[key]
	for end := 4 + recordSize; end <= len(data); end += recordSize {
		records = append(records, data[end-recordSize:end])
	}
	return records
}

// pageRun is the range of the image that one descriptor covers.
type pageRun struct {
	offset, size uint32
	descriptor   []byte
	digest       []byte // in the descriptor before, or the security header
}

func (h *header) pageRuns() []pageRun {
	runs := make([]pageRun, 0, len(h.descriptors)/descriptorSize)
	offset, digest := uint32(0), h.security[secPageDigest:][:sha1.Size]
	for d := h.descriptors; len(d) > 0; d = d[descriptorSize:] {
		size := be.Uint32(d) >> pageKindBits * h.pageSize
		runs = append(runs, pageRun{offset, size, d[:descriptorSize], digest})
		offset, digest = offset+size, d[4:descriptorSize]
	}
	return runs
}

// sum is what the run's digest should be for an image.
func (r pageRun) sum(data []byte) []byte {
	return sha1Of(data[r.offset:][:r.size], r.descriptor)
}

// sum is what the header's digest should be. It covers all but the signed part
// of the security header.
func (h *header) sum() []byte {
	security := be.Uint32(h.raw[hdrSecurity:])
	return sha1Of(h.raw[security+secMediaTypes:], h.raw[:security+secSignature])
}

func sha1Of(parts ...[]byte) []byte {
	hash := sha1.New()
	for _, part := range parts {
		hash.Write(part)
	}
	return hash.Sum(nil)
}

func corrupt(format string, args ...any) error {
	return fmt.Errorf("corrupt XEX: "+format, args...)
}

func truncated(what string, need uint64, have int) error {
	return fmt.Errorf("truncated XEX: %s needs %d bytes, but only %d are there", what, need, have)
}
