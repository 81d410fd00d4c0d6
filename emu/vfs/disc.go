package vfs

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// ErrNotDisc is the cause when a file holds no XDVDFS volume.
var ErrNotDisc = errors.New("not an XDVDFS disc image")

// Limits on a disc's directories, far above those of any pressed disc.
const (
	MaxDiscEntries = 1 << 20
	MaxDiscDepth   = 128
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

// OpenDisc makes a medium of an XDVDFS image. It reads and checks every
// directory now, and files in place when they are used.
func OpenDisc(path string) (*Medium, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: %w", path, ErrNotDisc)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	root, err := readDisc(f, info.Size())
	if err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Medium{root: root, path: path, isDisc: true, host: f}, nil
}

func readDisc(image io.ReaderAt, size int64) (*entry, error) {
	for _, offset := range partitionOffsets {
		var volume [len(volumeMagic) + 8]byte
		if _, err := image.ReadAt(volume[:], offset+volumeSector*sectorSize); err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
		if string(volume[:len(volumeMagic)]) == volumeMagic {
			d := disc{image: image, size: size, partition: offset, seen: map[int64]bool{}}
			return d.directory("", separator, d.extent(volume[len(volumeMagic):]))
		}
	}
	return nil, ErrNotDisc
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
	return extent{d.partition + int64(binary.LittleEndian.Uint32(b))*sectorSize, int64(binary.LittleEndian.Uint32(b[4:]))}
}

func (d *disc) check(path string, e extent) error {
	if e.size > 0 && e.start+e.size > d.size {
		return fmt.Errorf("the image is truncated: %#q ends at byte %d of %d", path, e.start+e.size, d.size)
	}
	return nil
}

// directory reads the directory at path, which ends in a separator, and all below it.
func (d *disc) directory(name, path string, table extent) (*entry, error) {
	if err := d.check(path, table); err != nil {
		return nil, err
	}
	if strings.Count(path, separator) > MaxDiscDepth {
		return nil, fmt.Errorf("directories nest more than %d deep", MaxDiscDepth)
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
	entries = sortEntries(entries)
	return &entry{name: name, list: func() ([]*entry, error) { return entries, nil }}, nil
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
		return nil, errors.New("it loops: a record is reached twice")
	case len(d.seen) == MaxDiscEntries:
		return nil, fmt.Errorf("the disc has more than %d entries", MaxDiscEntries)
	}
	d.seen[table.start+offset] = true
	name := string(b[recordSize:end])
	if names := split(name, 0); len(names) != 1 || names[0] != name {
		return nil, fmt.Errorf("%q is not a file name", name)
	}
	le := binary.LittleEndian
	return &record{le.Uint16(b), le.Uint16(b[2:]), d.extent(b[4:]), b[12]&recordDirectory != 0, name}, nil
}

var errTableTruncated = errors.New("it is truncated: a record lies past its end")
