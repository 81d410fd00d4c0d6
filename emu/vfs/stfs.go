package vfs

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// The volume descriptor, from packageVolume.
const (
	stfsFlags       = 0x02
	stfsTableBlocks = 0x03
	stfsTableStart  = 0x05
	stfsBlocks      = 0x1C

	stfsSingleTables = 0x01 // otherwise each hash table has two copies
	stfsSecondTop    = 0x02 // the top table's second copy is the current one
)

// A hash table has an entry for each of 170 blocks, or tables of the level
// below: a hash, flags, and for a block the number of the next in its file.
const (
	hashFanOut    = 170
	hashLevels    = 3
	hashEntrySize = sha1.Size + 4
	hashSecond    = 0x40 // the second copy of the table below is the current one
	endOfChain    = 0xFFFFFF
)

// hashSpan is how many blocks an entry of each level covers.
var hashSpan = [hashLevels + 1]int64{1, hashFanOut, hashFanOut * hashFanOut, hashFanOut * hashFanOut * hashFanOut}

// A record of the file table starts with its name.
const (
	fileNameSize   = 0x28
	fileFlags      = 0x28
	fileStart      = 0x2F
	fileParent     = 0x32
	fileSize       = 0x34
	fileRecordSize = 0x40

	fileNameLength  = 0x3F
	fileIsDirectory = 0x80
	fileInRoot      = 0xFFFF
)

// stfs reads a volume in which files are chains of blocks, and hash tables lie between the blocks.
type stfs struct {
	file   *io.SectionReader
	start  int64 // of the first hash table
	copies int64 // of each table
	flags  byte
	top    int // the level of the top table
	blocks blockReader

	// These change only while the volume is opened.
	tables map[int64][]byte // the current copy of each, by the place of its first
	used   []bool
}

func readSTFS(file *io.SectionReader, header []byte) (*entry, error) {
	volume := header[packageVolume:]
	s := &stfs{file: file, copies: 2, flags: volume[stfsFlags], tables: map[int64][]byte{}}
	s.start = (int64(be.Uint32(header[packageHeaderSize:])) + packageBlock - 1) / packageBlock * packageBlock
	s.blocks.blockSize, s.blocks.load = packageBlock, s.load
	s.used = make([]bool, min(file.Size()/packageBlock, hashSpan[hashLevels]))
	if s.flags&stfsSingleTables != 0 {
		s.copies = 1
	}
	for s.top < hashLevels-1 && int64(be.Uint32(volume[stfsBlocks:])) > hashSpan[s.top+1] {
		s.top++
	}

	size := int64(le.Uint16(volume[stfsTableBlocks:])) * packageBlock
	if size > MaxEntries*fileRecordSize {
		return nil, errTooMany
	}
	chain, err := s.chain("the file table", uint24(volume[stfsTableStart:]), size)
	if err != nil {
		return nil, err
	}
	table := make([]byte, size)
	if _, err := chain.ReadAt(table, 0); err != nil {
		return nil, err
	}
	return s.tree(table)
}

// place returns where a block is, in blocks from the first hash table. Each level's
// first table appears only when the level below needs its second.
func (s *stfs) place(block int64) int64 {
	place := block
	for level := 0; level < hashLevels && (level == 0 || block >= hashSpan[level]); level++ {
		place += (block/hashSpan[level+1] + 1) * s.copies
	}
	return place
}

func (s *stfs) offset(place int64) int64 { return s.start + place*packageBlock }

// hashEntry returns the entry that covers a block in the table of a level.
func (s *stfs) hashEntry(block int64, level int) ([]byte, error) {
	// A table stands before the first block that it covers, and before the tables below it.
	first := block - block%hashSpan[level+1]
	if first == 0 && level > 0 {
		first = hashSpan[level]
	}
	place := s.place(first) - int64(level+1)*s.copies
	if s.tables[place] == nil {
		current, err := s.currentCopy(block, level)
		if err != nil {
			return nil, err
		}
		s.tables[place], err = readPart(s.file, "a hash table", s.offset(place+current), packageBlock)
		if err != nil {
			return nil, err
		}
	}
	return s.tables[place][block/hashSpan[level]%hashFanOut*hashEntrySize:][:hashEntrySize], nil
}

// currentCopy says which copy of a table counts, 0 or 1.
func (s *stfs) currentCopy(block int64, level int) (int64, error) {
	second := s.flags&stfsSecondTop != 0
	if s.copies > 1 && level < s.top {
		above, err := s.hashEntry(block, level+1)
		if err != nil {
			return 0, err
		}
		second = above[sha1.Size]&hashSecond != 0
	}
	if second {
		return s.copies - 1, nil
	}
	return 0, nil
}

// chain follows the blocks that hold size bytes.
func (s *stfs) chain(what string, block, size int64) (*chain, error) {
	c := &chain{volume: &s.blocks}
	for rest := size; rest > 0; rest -= packageBlock {
		switch end := s.offset(s.place(block)) + min(rest, packageBlock); {
		case block == endOfChain:
			return nil, fmt.Errorf("the blocks of %#q end %d bytes early", what, rest)
		case end > s.file.Size() || block >= int64(len(s.used)):
			return nil, truncated(what, end, s.file.Size())
		case s.used[block]:
			return nil, fmt.Errorf("the blocks of %#q loop, or are another file's", what)
		}
		hash, err := s.hashEntry(block, 0)
		if err != nil {
			return nil, err
		}
		s.used[block], c.blocks = true, append(c.blocks, uint32(block))
		block = int64(be.Uint32(hash[sha1.Size:]) & endOfChain)
	}
	return c, nil
}

func (s *stfs) load(block int64, data []byte) error {
	hash, err := s.hashEntry(block, 0)
	if err != nil {
		return err
	}
	offset := s.offset(s.place(block))
	stored := min(packageBlock, int(s.file.Size()-offset))
	if _, err := s.file.ReadAt(data[:stored], offset); err != nil {
		return err
	}
	if !checkBlock(data, stored, hash[:sha1.Size]) {
		return fmt.Errorf("the package's block at %#x does not match its hash", offset)
	}
	return nil
}

// chain is the data of one file.
type chain struct {
	volume io.ReaderAt
	blocks []uint32
}

func (c *chain) ReadAt(p []byte, off int64) (n int, err error) {
	for n < len(p) && err == nil {
		var got int
		at := off + int64(n)
		piece := p[n:min(len(p), n+int(packageBlock-at%packageBlock))]
		got, err = c.volume.ReadAt(piece, int64(c.blocks[at/packageBlock])*packageBlock+at%packageBlock)
		n += got
	}
	return n, err
}

// fileTable is the table's records, by the number of the record of their directory.
type fileTable map[int][]numberedRecord

type numberedRecord struct {
	number int
	data   []byte
}

func (s *stfs) tree(table []byte) (*entry, error) {
	const root = -1
	inside, number := fileTable{}, 0
	for record := range slices.Chunk(table, fileRecordSize) {
		parent := int(be.Uint16(record[fileParent:]))
		if parent == fileInRoot {
			parent = root
		}
		// A console deletes a file by zeroing the length of its name.
		if record[0] != 0 && record[fileFlags]&fileNameLength != 0 {
			inside[parent] = append(inside[parent], numberedRecord{number, record})
		}
		number++
	}
	dir, err := s.directory(inside, root, "", separator)
	if err == nil && len(inside) > 0 {
		err = errors.New("the file table has a record whose directory cannot be reached")
	}
	return dir, err
}

// directory takes a directory's records, and those below it, out of the table.
func (s *stfs) directory(table fileTable, number int, name, path string) (*entry, error) {
	if strings.Count(path, separator) > MaxDepth {
		return nil, errTooDeep
	}
	entries := make([]*entry, len(table[number]))
	for i, r := range table[number] {
		name := string(r.data[:min(r.data[fileFlags]&fileNameLength, fileNameSize)])
		err := checkName(name)
		switch {
		case err != nil:
			err = fmt.Errorf("directory %#q: %w", path, err)
		case r.data[fileFlags]&fileIsDirectory != 0:
			entries[i], err = s.directory(table, r.number, name, path+name+separator)
		default:
			e := &entry{name: name, size: int64(be.Uint32(r.data[fileSize:]))}
			e.data, err = s.chain(path+name, uint24(r.data[fileStart:]), e.size)
			entries[i] = e
		}
		if err != nil {
			return nil, err
		}
	}
	delete(table, number)
	return listed(name, entries), nil
}
