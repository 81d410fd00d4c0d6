package image

import (
	"bytes"
	"crypto/sha1"
	"fmt"
	"slices"
)

// The import header: module names, each padded to a word, then a table for each.
const (
	importNamesSize  = 4
	importNamesCount = 8
	importNames      = 12
)

// A module's import table: the addresses of its records follow.
const (
	tableNextDigest = 0x04
	tableID         = 0x18
	tableVersion    = 0x1C
	tableMinVersion = 0x20
	tableName       = 0x25
	tableCount      = 0x26
	tableFixedSize  = 0x28

	maxModules = 1 << 8
	maxRecords = 1<<16 - 1
)

// A record's top byte is its kind, and its low half the ordinal.
const (
	recordSlot      = 0
	recordThunk     = 1
	recordThunkRest = 2 // the second word of a thunk
)

// importTables splits the import header.
func (h *header) importTables() (names []string, tables [][]byte, err error) {
	data := h.optional[keyImports]
	if len(data) < importNames {
		return nil, nil, nil
	}
	text := within(data, importNames, uint64(be.Uint32(data[importNamesSize:])))
	if text == nil {
		return nil, nil, corrupt("the names of imported modules overrun their header")
	}
	rest := data[importNames+len(text):]
	for count := min(be.Uint32(data[importNamesCount:]), maxModules); len(text) > 0 && count > 0; count-- {
		name := cString(text)
		names, text = append(names, name), text[min(alignUp(len(name)+1, 4), len(text)):]
	}
	for len(rest) >= 4 && be.Uint32(rest) != 0 {
		table := within(rest, 0, uint64(be.Uint32(rest)))
		if len(table) < tableFixedSize || len(table) < tableFixedSize+4*int(be.Uint16(table[tableCount:])) {
			return nil, nil, corrupt("import table %d overruns its header", len(tables))
		}
		if int(table[tableName]) >= len(names) {
			return nil, nil, corrupt("import table %d names no module", len(tables))
		}
		tables, rest = append(tables, table), rest[len(table):]
	}
	return names, tables, nil
}

func (im *Image) readImports(h *header) error {
	names, tables, err := h.importTables()
	if err != nil {
		return err
	}
	for _, table := range tables {
		module := names[table[tableName]]
		for i := range int(be.Uint16(table[tableCount:])) {
			addr := be.Uint32(table[tableFixedSize+4*i:])
			if !im.addImportRecord(module, addr) {
				return corrupt("there is no import record for %q at %#08x", module, addr)
			}
		}
	}
	return nil
}

// addImportRecord starts an import, or adds a thunk to the slot just before it.
func (im *Image) addImportRecord(module string, addr uint32) bool {
	record := im.Bytes(addr, SlotSize)
	if record == nil || addr%4 != 0 {
		return false
	}
	imp := Import{Module: module, Ordinal: be.Uint16(record[2:])}
	switch {
	case record[0] == recordSlot:
		imp.Slot = addr
	case record[0] == recordThunk && im.Bytes(addr, ThunkSize) != nil:
		if n := len(im.Imports); n > 0 {
			if last := &im.Imports[n-1]; last.Module == module && last.Ordinal == imp.Ordinal && last.Thunk == 0 {
				last.Thunk = addr
				return true
			}
		}
		imp.Thunk = addr
	default:
		return false
	}
	im.Imports = append(im.Imports, imp)
	return true
}

// importsMatchDigests follows the chain of digests through the import tables.
func (h *header) importsMatchDigests() bool {
	_, tables, err := h.importTables()
	digest := h.security[secImportDigest:][:sha1.Size]
	for _, table := range tables {
		if !bytes.Equal(digest, sha1Of(table[4:])) {
			return false
		}
		digest = table[tableNextDigest:][:sha1.Size]
	}
	return err == nil && isZero(digest)
}

// writeImports puts the import records into the image, returns the import
// header, and enters that in the security header. versions is as importVersions gives it, or nil.
func (im *Image) writeImports(security []byte, versions map[string][]byte) ([]byte, error) {
	var modules []string
	var tables [][]byte
	for _, imp := range im.Imports {
		index := slices.Index(modules, imp.Module)
		if index < 0 {
			if index = len(modules); index == maxModules {
				return nil, fmt.Errorf("a XEX imports from at most %d modules", maxModules)
			}
			modules, tables = append(modules, imp.Module), append(tables, make([]byte, tableFixedSize))
		}
		tables[index] = im.writeRecords(imp, index, tables[index])
	}
	var names []byte
	for _, name := range modules {
		names = append(append(names, name...), zeroPage[:4-len(name)%4]...)
	}

	const oldestKernel = 0x20074500 // 2.0.1861.0, which the kit's own files ask for
	var digest []byte
	for index, table := range slices.Backward(tables) {
		records := (len(table) - tableFixedSize) / 4
		if records > maxRecords {
			return nil, fmt.Errorf("a XEX has at most %d import records for a module", maxRecords)
		}
		be.PutUint32(table, uint32(len(table)))
		copy(table[tableNextDigest:], digest)
		be.PutUint32(table[tableVersion:], oldestKernel)
		be.PutUint32(table[tableMinVersion:], oldestKernel)
		copy(table[tableID:], versions[modules[index]])
		table[tableName] = byte(index)
		be.PutUint16(table[tableCount:], uint16(records))
		digest = sha1Of(table[4:])
	}
	be.PutUint32(security[secImportCount:], uint32(len(tables)))
	copy(security[secImportDigest:], digest)
	return sized(slices.Concat(words(0, uint32(len(names)), uint32(len(modules))), names, slices.Concat(tables...))), nil
}

func (im *Image) writeRecords(imp Import, module int, table []byte) []byte {
	const mtctrR11, bctr = 0x7D6903A6, 0x4E800420
	id := uint32(module)<<16 | uint32(imp.Ordinal)
	if imp.Slot != 0 {
		copy(im.Bytes(imp.Slot, SlotSize), words(recordSlot<<24|id))
		table = be.AppendUint32(table, imp.Slot)
	}
	if imp.Thunk != 0 {
		copy(im.Bytes(imp.Thunk, ThunkSize), words(recordThunk<<24|id, recordThunkRest<<24|id, mtctrR11, bctr))
		table = be.AppendUint32(table, imp.Thunk)
	}
	return table
}
