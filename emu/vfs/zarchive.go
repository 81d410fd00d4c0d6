package vfs

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// MaxArchiveTable is the size of the largest table of a ZArchive: of blocks, names or entries.
const MaxArchiveTable = 64 << 20

// The footer starts with the offset and size of each section.
const (
	archiveData = iota
	archiveBlocks
	archiveNames
	archiveTree

	sectionSize     = 16
	footerTotalSize = 0x80
	footerSize      = 0x90
	footerMagic     = "\x61\xBF\x3A\x01\x16\x9F\x52\xD6" // with its version
)

const (
	// The files' bytes, joined, are cut into blocks that are compressed alone.
	archiveBlock = 64 << 10
	// A block record is an offset, then the stored size less one of each of 16 blocks.
	recordBlocks    = 16
	blockRecordSize = 8 + 2*recordBlocks

	// An entry is the offset of its name, then a file's range or a directory's entries.
	archiveEntrySize = 16
	archiveIsFile    = 1 << 31
	longName         = 0x80 // its length takes two bytes
)

var blockDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
})

type zarchive struct {
	stored              *io.SectionReader
	blocks, names, tree []byte
	data                blockReader
	seen                []bool // of each entry
}

func isZArchive(file *io.SectionReader) bool {
	magic, _ := readPart(file, "", max(file.Size()-int64(len(footerMagic)), 0), int64(len(footerMagic)))
	return string(magic) == footerMagic
}

func readZArchive(file *io.SectionReader) (*entry, error) {
	footer, err := readPart(file, "a ZArchive's footer", max(file.Size()-footerSize, 0), footerSize)
	if err != nil {
		return nil, err
	}
	if stated := be.Uint64(footer[footerTotalSize:]); stated != uint64(file.Size()) {
		return nil, fmt.Errorf("the ZArchive has %d bytes, but its footer says %d", file.Size(), stated)
	}
	z := new(zarchive)
	z.data.blockSize, z.data.load = archiveBlock, z.load
	for section, table := range [...]*[]byte{archiveBlocks: &z.blocks, archiveNames: &z.names, archiveTree: &z.tree} {
		offset, size := be.Uint64(footer[section*sectionSize:]), be.Uint64(footer[section*sectionSize+8:])
		switch {
		case offset > uint64(file.Size()) || size > uint64(file.Size())-offset:
			err = errors.New("a section of the ZArchive lies outside it")
		case section == archiveData:
			z.stored = io.NewSectionReader(file, int64(offset), int64(size))
		case size > MaxArchiveTable:
			err = fmt.Errorf("a table of the ZArchive is over the limit of %d MiB", MaxArchiveTable>>20)
		default:
			*table, err = readPart(file, "a table", int64(offset), int64(size))
		}
		if err != nil {
			return nil, err
		}
	}
	z.seen = make([]bool, len(z.tree)/archiveEntrySize)
	switch {
	case len(z.seen) > MaxEntries:
		return nil, errTooMany
	case len(z.seen) == 0 || be.Uint32(z.tree)&archiveIsFile != 0:
		return nil, errors.New("the ZArchive has no root directory")
	}
	z.seen[0] = true
	return z.directory(z.tree, "", separator)
}

func (z *zarchive) directory(record []byte, name, path string) (*entry, error) {
	first, count := int(be.Uint32(record[4:])), int(be.Uint32(record[8:]))
	switch {
	case strings.Count(path, separator) > MaxDepth:
		return nil, errTooDeep
	case count > 0 && first+count > len(z.seen):
		return nil, fmt.Errorf("directory %#q: %w", path, errTableTruncated)
	}
	entries := make([]*entry, count)
	for i := range entries {
		if z.seen[first+i] {
			return nil, fmt.Errorf("directory %#q: %w", path, errTableLoops)
		}
		z.seen[first+i] = true
		record := z.tree[(first+i)*archiveEntrySize:]
		name := z.name(be.Uint32(record) &^ archiveIsFile)
		err := checkName(name)
		switch {
		case err != nil:
			err = fmt.Errorf("directory %#q: %w", path, err)
		case be.Uint32(record)&archiveIsFile != 0:
			entries[i], err = z.file(record, name, path)
		default:
			entries[i], err = z.directory(record, name, path+name+separator)
		}
		if err != nil {
			return nil, err
		}
	}
	return listed(name, entries), nil
}

// name returns "" for one that lies outside the table.
func (z *zarchive) name(offset uint32) string {
	rest := z.names[min(int(offset), len(z.names)):]
	if len(rest) < 2 {
		return ""
	}
	length, rest := int(rest[0]), rest[1:]
	if length&longName != 0 {
		length, rest = length&^longName|int(rest[0])<<7, rest[1:]
	}
	if length > len(rest) {
		return ""
	}
	return string(rest[:length])
}

func (z *zarchive) file(record []byte, name, dir string) (*entry, error) {
	offset := int64(be.Uint16(record[14:]))<<32 | int64(be.Uint32(record[4:]))
	size := int64(be.Uint16(record[12:]))<<32 | int64(be.Uint32(record[8:]))
	if all := int64(len(z.blocks)/blockRecordSize) * recordBlocks * archiveBlock; size > 0 && offset+size > all {
		return nil, truncated(dir+name, offset+size, all)
	}
	return &entry{name: name, size: size, data: io.NewSectionReader(&z.data, offset, size)}, nil
}

func (z *zarchive) load(block int64, data []byte) error {
	record := z.blocks[block/recordBlocks*blockRecordSize:]
	offset, size := int64(min(be.Uint64(record), uint64(z.stored.Size()))), int64(0)
	for i := range block%recordBlocks + 1 {
		offset, size = offset+size, int64(be.Uint16(record[8+2*i:]))+1
	}
	stored, err := readPart(z.stored, "a block", offset, size)
	if err != nil || size == archiveBlock {
		copy(data, stored)
		return err
	}
	decoder, err := blockDecoder()
	if err != nil {
		return err
	}
	plain, err := decoder.DecodeAll(stored, data[:0:archiveBlock])
	if err != nil || len(plain) != archiveBlock {
		return fmt.Errorf("block %d of the ZArchive does not decompress", block)
	}
	copy(data, plain)
	return nil
}
