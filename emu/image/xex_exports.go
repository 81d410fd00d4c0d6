package image

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// The XEX export table, in the image. An offset for each ordinal follows.
const (
	exportBase      = 0x20 // the top half of the address that the offsets are from
	exportCount     = 0x24
	exportFirst     = 0x28
	exportFixedSize = 0x2C
)

// The PE export directory, which adds names. Unlike on Windows, the offsets of
// its lists and names are from the directory itself.
const (
	dirFirst     = 0x10
	dirCount     = 0x14
	dirNameCount = 0x18
	dirAddresses = 0x1C
	dirNames     = 0x20
	dirIndexes   = 0x24
	dirSize      = 0x28
)

func (im *Image) readExports(h *header) error {
	exports := map[uint16]Export{}
	if dir := h.optional[keyExportsByName]; dir != nil && !im.readExportDirectory(be.Uint32(dir), exports) {
		return corrupt("the directory of exported names lies outside the image")
	}
	if addr := be.Uint32(h.security[secExportTable:]); addr != 0 && !im.readExportTable(addr, exports) {
		return corrupt("the export table at %#08x lies outside the image", addr)
	}
	if len(exports) > 0 {
		im.Exports = slices.SortedFunc(maps.Values(exports), byOrdinal)
	}
	return nil
}

func byOrdinal(a, b Export) int { return cmp.Compare(a.Ordinal, b.Ordinal) }

func (im *Image) readExportTable(addr uint32, exports map[uint16]Export) bool {
	table := im.Bytes(addr, exportFixedSize)
	if table == nil {
		return false
	}
	count, first := be.Uint32(table[exportCount:]), be.Uint32(table[exportFirst:])
	offsets := im.Bytes(addr+exportFixedSize, 4*count)
	if offsets == nil || count > math.MaxUint16+1 {
		return false
	}
	for i := range count {
		if offset, ord := be.Uint32(offsets[4*i:]), uint16(first+i); offset != 0 {
			exports[ord] = Export{ord, exports[ord].Name, be.Uint32(table[exportBase:])<<16 + offset}
		}
	}
	return true
}

func (im *Image) readExportDirectory(offset uint32, exports map[uint16]Export) bool {
	if within(im.Data, offset, dirSize) == nil {
		return false
	}
	dir := im.Data[offset:]
	field := func(at int) uint32 { return le.Uint32(dir[at:]) }
	count, named := uint64(field(dirCount)), uint64(field(dirNameCount))
	addresses := within(dir, field(dirAddresses), 4*count)
	names, indexes := within(dir, field(dirNames), 4*named), within(dir, field(dirIndexes), 2*named)
	if addresses == nil || names == nil || indexes == nil || max(count, named) > math.MaxUint16+1 {
		return false
	}
	for i := range count {
		if offset, ord := le.Uint32(addresses[4*i:]), uint16(field(dirFirst))+uint16(i); offset != 0 {
			exports[ord] = Export{Ordinal: ord, Addr: im.Base + offset}
		}
	}
	for i := range named {
		at := uint64(le.Uint32(names[4*i:]))
		if at >= uint64(len(dir)) {
			return false
		}
		if e, ok := exports[uint16(field(dirFirst))+le.Uint16(indexes[2*i:])]; ok {
			e.Name = cString(dir[at:min(at+maxNameSize, uint64(len(dir)))])
			exports[e.Ordinal] = e
		}
	}
	return true
}

// encodeExports returns the export table and the directory of names.
func (im *Image) encodeExports() (table, dir []byte) {
	first := im.Exports[0].Ordinal
	count := int(im.Exports[len(im.Exports)-1].Ordinal-first) + 1
	table = make([]byte, exportFixedSize+4*count)
	copy(table, "H\x00\x00\x00\x00HVEH\x00\x00\x00")
	copy(table[exportBase:], words(im.Base>>16, uint32(count), uint32(first)))

	named := slices.DeleteFunc(slices.Clone(im.Exports), func(e Export) bool { return e.Name == "" })
	slices.SortFunc(named, func(a, b Export) int { return cmp.Compare(a.Name, b.Name) })
	names := dirSize + 4*count
	indexes := names + 4*len(named)
	dir = make([]byte, indexes+2*len(named))
	for i, v := range []int{int(first), count, len(named), dirSize, names, indexes} {
		le.PutUint32(dir[dirFirst+4*i:], uint32(v))
	}
	for _, e := range im.Exports {
		at := 4 * int(e.Ordinal-first)
		be.PutUint32(table[exportFixedSize+at:], e.Addr-im.Base)
		le.PutUint32(dir[dirSize+at:], e.Addr-im.Base)
	}
	var text []byte
	for i, e := range named {
		le.PutUint32(dir[names+4*i:], uint32(len(dir)+len(text)))
		le.PutUint16(dir[indexes+2*i:], e.Ordinal-first)
		text = append(append(text, e.Name...), 0)
	}
	return table, slices.Concat(dir, text)
}
