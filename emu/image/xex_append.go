package image

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// End returns the first address after the image.
func (im *Image) End() uint32 { return im.Base + uint32(len(im.Data)) }

// Append returns a copy of a XEX image that goes on with the pages of another,
// which Build made for an address past its end. Encode can write the result.
//
// Nothing of im moves. The import header is made anew from the Imports of both,
// and an entry point or an exception directory of the addition's replaces im's.
func (im *Image) Append(addition *Image) (*Image, error) {
	if im.Format != XEX {
		return nil, errors.New("it is not a XEX")
	}
	h, err := readHeader(bytes.Clone(im.Header))
	if err != nil {
		return nil, err
	}
	if err := checkExtent(im.Base, uint64(addition.End()-im.Base)); err != nil {
		return nil, err
	}
	joined := &Image{Base: im.Base, IsDLL: im.IsDLL, Data: make([]byte, addition.End()-im.Base), Imports: slices.Concat(im.Imports, addition.Imports)}
	copy(joined.Data, im.Data)
	copy(joined.Data[addition.Base-im.Base+HeadersSize:], addition.Data[HeadersSize:])
	pe := optionalPEHeader(joined.Data)
	if addition.Entry != 0 {
		h.optional[keyEntryPoint] = words(addition.Entry)
		le.PutUint32(pe[peEntry:], addition.Entry-im.Base)
	}
	if table := addition.Functions; table.Size != 0 {
		le.PutUint32(pe[peExceptions:], table.Addr-im.Base)
		le.PutUint32(pe[peExceptions+4:], table.Size)
	}

	security := h.securityWith(addition)
	versions, err := h.importVersions()
	if err != nil {
		return nil, err
	}
	h.optional[keyImports], err = joined.writeImports(security, versions)
	if err != nil {
		return nil, err
	}
	h.optional[keyFileFormat] = sized(words(0, compressBasic, uint32(len(joined.Data)), 0))
	raw := joined.joinHeader(security, h.optional)
	// Loaders copy the header into the guest's memory, where a smaller one would move what comes next.
	raw = append(raw, make([]byte, max(len(h.raw)-len(raw), 0))...)
	be.PutUint32(raw[hdrSize:], uint32(len(raw)))
	copy(raw[hdrModuleFlags:hdrSize], h.raw[hdrModuleFlags:])

	result, err := finish(raw, joined.Data)
	if err != nil {
		return nil, fmt.Errorf("with %d bytes more: %w", len(addition.Data), err)
	}
	result.AddSymbols(im.Symbols)
	result.Lines = im.Lines
	return result, nil
}

// securityWith returns the security header, with a descriptor for each run of pages up to the addition's end.
func (h *header) securityWith(addition *Image) []byte {
	security := slices.Concat(h.security, h.descriptors)
	last := uint32(0)
	for addr := h.base + h.size; addr < addition.End(); addr += h.pageSize {
		kind := addition.pageKind(addr, h.pageSize)
		if kind != last {
			security, last = append(be.AppendUint32(security, kind), zeroPage[:descriptorSize-4]...), kind
		}
		run := security[len(security)-descriptorSize:]
		be.PutUint32(run, be.Uint32(run)+1<<pageKindBits)
	}
	be.PutUint32(security[secImageSize:], addition.End()-h.base)
	be.PutUint32(security[secDescriptors:], uint32((len(security)-secFixedSize)/descriptorSize))
	return sized(security)
}

// importVersions returns the id and versions in each module's import table.
func (h *header) importVersions() (map[string][]byte, error) {
	names, tables, err := h.importTables()
	versions := map[string][]byte{}
	for _, table := range tables {
		versions[names[table[tableName]]] = table[tableID : tableMinVersion+4]
	}
	return versions, err
}

// IsDLL reports whether a file that starts with these eight bytes is a XEX of a DLL.
func IsDLL(start []byte) bool {
	return bytes.HasPrefix(start, []byte(xexMagic)) && be.Uint32(start[hdrModuleFlags:])&(moduleDLL|modulePatch) == moduleDLL
}
