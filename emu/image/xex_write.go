package image

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// HeadersSize is the room that Build needs at the start of an image.
const HeadersSize = 0x1000

// PageSize is the unit of size and protection of a XEX at a base address.
func PageSize(base uint32) uint32 {
	const smallPageHeap = 0x90000000
	if base >= smallPageHeap {
		return smallPage
	}
	return largePage
}

// Build makes a XEX image of a laid-out program, and takes over its Data.
//
// Data is in whole pages of PageSize, read-only unless a segment says otherwise,
// and starts with HeadersSize zeros. Build writes the PE headers there and the import records
// at their addresses, appends the export tables, and makes the Header. The
// result is just what Parse gives for the file that Encode writes.
func Build(layout Image) (*Image, error) {
	im := &layout
	security := make([]byte, secFixedSize)
	optional := im.optionalHeaders()
	if len(im.Exports) > 0 {
		optional[keyExportsByName] = im.appendExports(security)
	}
	if err := checkExtent(im.Base, uint64(len(im.Data))); err != nil {
		return nil, err
	}
	if err := im.writePE(); err != nil {
		return nil, err
	}
	imports, err := im.writeImports(security, nil)
	if err != nil {
		return nil, err
	}
	if len(im.Imports) > 0 {
		optional[keyImports] = imports
	}
	optional[keyFileFormat] = basicFormat(im.Data)

	built, err := finish(im.joinHeader(im.finishSecurity(security), optional), im.Data)
	if err != nil {
		return nil, err
	}
	built.AddSymbols(im.Symbols)
	built.Lines = im.Lines
	return built, nil
}

// finish hashes a new header and its data, and describes them.
func finish(raw, data []byte) (*Image, error) {
	h, err := readHeader(raw)
	if err != nil {
		return nil, err
	}
	h.sign(data)
	return describe(h, &payload{compression: compressBasic, encryption: "none"}, data)
}

// sign fills in the hashes. Each page's covers the next one's, so it goes backwards.
func (h *header) sign(data []byte) {
	for _, run := range slices.Backward(h.pageRuns()) {
		copy(run.digest, run.sum(data))
	}
	copy(h.security[secHeaderDigest:], h.sum())
}

func (im *Image) optionalHeaders() map[uint32][]byte {
	optional := map[uint32][]byte{}
	for key, value := range map[uint32]uint32{
		keyEntryPoint: im.Entry, keyBaseAddress: im.Base, keyStackSize: im.StackSize,
		keySystemFlags: im.SystemFlags, keyWorkspaceSize: im.WorkspaceSize,
	} {
		if value != 0 {
			optional[key] = words(value)
		}
	}
	if tls := im.TLS; tls != (TLS{}) {
		optional[keyTLS] = words(tls.Slots, tls.RawAddr, tls.DataSize, tls.RawSize)
	}
	if im.TitleID != 0 {
		optional[keyExecutionInfo] = make([]byte, execSize)
		be.PutUint32(optional[keyExecutionInfo][execTitleID:], im.TitleID)
	}
	if len(im.Resources) > 0 {
		list := words(0)
		for _, r := range im.Resources {
			var name [shortNameSize]byte
			copy(name[:], r.Name)
			list = append(append(list, name[:]...), words(r.Addr, r.Size)...)
		}
		optional[keyResources] = sized(list)
	}
	return optional
}

// appendExports adds read-only pages that hold the export tables, and returns
// the optional header that locates the names.
func (im *Image) appendExports(security []byte) []byte {
	im.Exports = slices.SortedFunc(slices.Values(im.Exports), byOrdinal)
	table, dir := im.encodeExports()
	start, size := len(im.Data), len(table)+len(dir)
	im.Data = slices.Concat(im.Data, table, dir, make([]byte, alignUp(size, int(PageSize(im.Base)))-size))
	addr := im.Base + uint32(start)
	im.Sections = append(im.Sections, Section{Name: ".edata", Addr: addr, Size: uint32(size)})
	be.PutUint32(security[secExportTable:], addr)
	return words(uint32(start+len(table)), uint32(len(dir)))
}

// basicFormat is a file format header that leaves out the pages of zeros.
func basicFormat(data []byte) []byte {
	format := words(0, compressBasic)
	span := func(zero bool) (size uint32) {
		for ; len(data) > 0 && isZero(data[:smallPage]) == zero; data = data[smallPage:] {
			size += smallPage
		}
		return size
	}
	for len(data) > 0 {
		format = append(format, words(span(false), span(true))...)
	}
	return sized(format)
}

// finishSecurity adds all but the hashes to the security header.
func (im *Image) finishSecurity(security []byte) []byte {
	const anyRegion, anyMedia = 0xFFFFFFFF, 0xFFFFFFFF
	size, pageSize := uint32(len(im.Data)), PageSize(im.Base)
	be.PutUint32(security[secImageSize:], size)
	be.PutUint32(security[secInfoSize:], secMediaTypes-secSignature)
	if pageSize == smallPage {
		be.PutUint32(security[secImageFlags:], flagSmallPages)
	}
	be.PutUint32(security[secLoadAddress:], im.Base)
	copy(security[secRegions:], words(anyRegion, anyMedia, size/pageSize))
	for addr := im.Base; addr < im.Base+size; addr += pageSize {
		security = be.AppendUint32(security, 1<<pageKindBits|im.pageKind(addr, pageSize))
		security = append(security, zeroPage[:descriptorSize-4]...)
	}
	return sized(security)
}

func (im *Image) pageKind(addr, size uint32) uint32 {
	switch {
	case im.Writable(addr):
		return pageData
	case slices.ContainsFunc(im.Sections, func(s Section) bool { return s.Code && s.Addr < addr+size && addr < s.Addr+s.Size }):
		return pageCode
	}
	return pageReadOnly
}

func (im *Image) joinHeader(security []byte, optional map[uint32][]byte) []byte {
	out := make([]byte, hdrFixedSize+len(optional)*hdrEntrySize, smallPage)
	copy(out, xexMagic)
	be.PutUint32(out[hdrModuleFlags:], moduleTitle)
	if im.IsDLL {
		be.PutUint32(out[hdrModuleFlags:], moduleDLL)
	}
	be.PutUint32(out[hdrSecurity:], uint32(len(out)))
	be.PutUint32(out[hdrCount:], uint32(len(optional)))
	out = append(out, security...)
	for i, key := range slices.Sorted(maps.Keys(optional)) {
		value := optional[key]
		if key&0xFF > 1 {
			out, value = append(out, value...), words(uint32(len(out)))
		}
		copy(out[hdrFixedSize+i*hdrEntrySize:], append(words(key), value...))
	}
	out = append(out, zeroPage[:alignUp(len(out), smallPage)-len(out)]...)
	be.PutUint32(out[hdrSize:], uint32(len(out)))
	return out
}

func words(values ...uint32) []byte {
	out := make([]byte, 0, 4*len(values))
	for _, v := range values {
		out = be.AppendUint32(out, v)
	}
	return out
}

// sized stores the length of a header in its first word.
func sized(header []byte) []byte {
	be.PutUint32(header, uint32(len(header)))
	return header
}

// trailerMagic starts the symbols and lines that Encode puts after the image.
// Other loaders never read that far, and a guest cannot see them, so renaming
// a label changes no hash.
const trailerMagic = "xeparity symbols\n"

type trailer struct {
	Symbols []Symbol `json:"symbols,omitempty"`
	Lines   []Line   `json:"lines,omitempty"`
}

// Encode returns the unencrypted XEX2 file of an image that Build made.
func (im *Image) Encode() ([]byte, error) {
	if im.Packaging.Encryption != "none" || im.Packaging.Compression != compressionNames[compressBasic] {
		return nil, errors.New("only an image that was built here can be written")
	}
	h, err := readHeader(im.Header)
	if err != nil {
		return nil, err
	}
	file, data := bytes.Clone(im.Header), im.Data
	for blocks := h.optional[keyFileFormat][formatFixedSize:]; len(blocks) > 0; blocks = blocks[basicBlockSize:] {
		size := be.Uint32(blocks)
		file, data = append(file, data[:size]...), data[size+be.Uint32(blocks[4:]):]
	}
	symbols, err := json.Marshal(trailer{im.Symbols, im.Lines}, jsontext.AllowInvalidUTF8(true))
	return slices.Concat(file, []byte(trailerMagic), symbols), err
}

func (im *Image) readTrailer(rest []byte) error {
	if len(rest) == 0 || !bytes.HasPrefix([]byte(trailerMagic), rest[:min(len(rest), len(trailerMagic))]) {
		return nil
	}
	var t trailer
	if err := json.Unmarshal(bytes.TrimPrefix(rest, []byte(trailerMagic)), &t); err != nil {
		return errors.New("truncated or corrupt XEX: the symbols after the image are unreadable")
	}
	im.AddSymbols(t.Symbols)
	im.Lines = t.Lines
	return nil
}
