package vfs

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	sectorSize   = 2048
	volumeSector = 32
	volumeMagic  = "MICROSOFT*XBOX*MEDIA"

	recordSize      = 14 // before the name
	recordAlign     = 4  // the unit of a record's links
	recordDirectory = 0x10
	recordPadding   = 0xFFFF
)

// partitionOffsets are the places where the game partition starts: in a plain
// XISO, in two kinds of development image, and on XGD3, XGD2 and XGD1 discs.
var partitionOffsets = [...]int64{0, 0xFB20, 0x20600, 0x2080000, 0xFD90000, 0x18300000}

func readDisc(image io.ReaderAt, size int64) (*entry, error) {
	for _, offset := range partitionOffsets {
		root, err := readVolume(image, size, offset, offset+volumeSector*sectorSize)
		if root != nil || err != nil {
			return root, err
		}
	}
	return nil, ErrNotImage
}

// readVolume reads the XDVDFS volume that is described at an offset and counts
// its sectors from partition. It returns nil if there is none.
func readVolume(image io.ReaderAt, size, partition, at int64) (*entry, error) {
	var volume [len(volumeMagic) + 8]byte
	if at+int64(len(volume)) > size {
		return nil, nil
	}
	if _, err := image.ReadAt(volume[:], at); err != nil || string(volume[:len(volumeMagic)]) != volumeMagic {
		return nil, err
	}
	d := disc{image: image, size: size, partition: partition, seen: map[int64]bool{}}
	return d.directory("", separator, d.extent(volume[len(volumeMagic):]))
}

// disc reads an image's directories. Each is a binary tree of records.
type disc struct {
	image           io.ReaderAt
	size, partition int64
	seen            map[int64]bool // the records read so far, by place in the image
}

// extent is a range of the image.
type extent struct{ start, size int64 }

type record struct {
	left, right uint16 // 0 for none
	extent
	isDir bool
	name  string
}

func (d *disc) extent(b []byte) extent {
	return extent{d.partition + int64(le.Uint32(b))*sectorSize, int64(le.Uint32(b[4:]))}
}

func (d *disc) check(path string, e extent) error {
	switch {
	case e.size > 0 && e.start < 0:
		return fmt.Errorf("%#q starts before the image does", path)
	case e.size > 0 && e.start+e.size > d.size:
		return truncated(path, e.start+e.size, d.size)
	}
	return nil
}

// directory reads the directory at path, which ends in a separator, and all below it.
func (d *disc) directory(name, path string, table extent) (*entry, error) {
	if err := d.check(path, table); err != nil {
		return nil, err
	}
	if strings.Count(path, separator) > MaxDepth {
		return nil, errTooDeep
	}
	records, err := d.records(table)
	if err != nil {
		return nil, fmt.Errorf("directory %#q: %w", path, err)
	}
	entries := make([]*entry, len(records))
	for i, r := range records {
		if r.isDir {
			entries[i], err = d.directory(r.name, path+r.name+separator, r.extent)
		} else {
			entries[i] = &entry{name: r.name, size: r.size, data: io.NewSectionReader(d.image, r.start, r.size)}
			err = d.check(path+r.name, r.extent)
		}
		if err != nil {
			return nil, err
		}
	}
	return listed(name, entries), nil
}

func (d *disc) records(table extent) ([]record, error) {
	var records []record
	for pending := []uint16{0}; len(pending) > 0 && table.size > 0; pending = pending[1:] {
		r, err := d.record(table, int64(pending[0])*recordAlign)
		if err != nil {
			return nil, err
		}
		if r == nil {
			continue
		}
		records = append(records, *r)
		for _, link := range [...]uint16{r.left, r.right} {
			if link != 0 && link != recordPadding {
				pending = append(pending, link)
			}
		}
	}
	return records, nil
}

// record returns nil for the filler, all ones or all zeros, that authoring
// tools leave in an empty directory.
func (d *disc) record(table extent, offset int64) (*record, error) {
	b := make([]byte, min(recordSize+MaxName, max(table.size-offset, 0)))
	if len(b) < recordSize {
		return nil, errTableTruncated
	}
	if _, err := d.image.ReadAt(b, table.start+offset); err != nil {
		return nil, err
	}
	if head := string(b[:recordSize]); offset == 0 && (strings.Trim(head, "\x00") == "" || head == strings.Repeat("\xFF", recordSize)) {
		return nil, nil
	}
	end := recordSize + int(b[13])
	switch {
	case end > len(b):
		return nil, errTableTruncated
	case d.seen[table.start+offset]:
		return nil, errTableLoops
	case len(d.seen) == MaxEntries:
		return nil, errTooMany
	}
	d.seen[table.start+offset] = true
	name := string(b[recordSize:end])
	return &record{le.Uint16(b), le.Uint16(b[2:]), d.extent(b[4:]), b[12]&recordDirectory != 0, name}, checkName(name)
}

var (
	errTableTruncated = errors.New("it is truncated: a record lies past its end")
	errTableLoops     = errors.New("it loops: a record is reached twice")
)
