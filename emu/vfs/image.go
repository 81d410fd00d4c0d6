package vfs

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

// ErrNotImage is the cause when a file is in no format that Open reads.
var ErrNotImage = errors.New("not a disc image, a package or a ZArchive")

// Limits on the directories of an image, far above those of any title.
const (
	MaxEntries = 1 << 20
	MaxDepth   = 128
)

var (
	errTooMany = fmt.Errorf("the image has more than %d entries", MaxEntries)
	errTooDeep = fmt.Errorf("directories nest more than %d deep", MaxDepth)

	be = binary.BigEndian
	le = binary.LittleEndian
)

// Open makes a medium of a folder, an XDVDFS disc image, an STFS or SVOD package
// or a ZArchive. It reads and checks every directory of an image now, and files
// in place when they are used.
func Open(path string) (*Medium, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return OpenFolder(path)
	}
	m := &Medium{path: path}
	file, err := m.openFile(path)
	if err == nil {
		err = m.readImage(file)
	}
	if err != nil {
		_ = m.Close() // nothing was written
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// openFile opens one of the files of an image, until the medium is closed.
func (m *Medium) openFile(path string) (*io.SectionReader, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular(): // to open a pipe would block
		return nil, ErrNotImage
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	m.host = append(m.host, f)
	return io.NewSectionReader(f, 0, info.Size()), nil
}

func (m *Medium) readImage(file *io.SectionReader) (err error) {
	switch {
	case isPackage(file):
		return m.readPackage(file)
	case isZArchive(file):
		m.Format = ZArchive
		m.root, err = readZArchive(file)
	default:
		m.Format = Disc
		m.root, err = readDisc(file, file.Size())
	}
	return err
}

// readPart returns the bytes of an image that hold what is named.
func readPart(file *io.SectionReader, what string, offset, size int64) ([]byte, error) {
	if offset > file.Size()-size {
		return nil, fmt.Errorf("the image is truncated: its %d bytes do not hold %s", file.Size(), what)
	}
	part := make([]byte, size)
	_, err := io.ReadFull(io.NewSectionReader(file, offset, size), part)
	return part, err
}

func truncated(path string, end, size int64) error {
	return fmt.Errorf("the image is truncated: %#q ends at byte %d of %d", path, end, size)
}

// checkName refuses a name that is a path, and so could lead out of its directory.
func checkName(name string) error {
	if names := split(name, 0); len(names) != 1 || names[0] != name || len(name) > MaxName {
		return fmt.Errorf("%.300q is not a file name", name)
	}
	return nil
}

// listed makes a directory whose entries are known.
func listed(name string, entries []*entry) *entry {
	entries = sortEntries(entries)
	return &entry{name: name, list: func() ([]*entry, error) { return entries, nil }}
}

// blockReader reads data that must be checked or decompressed a block at a
// time. It keeps a few blocks, since guests read in small pieces.
type blockReader struct {
	blockSize int64
	load      func(index int64, block []byte) error

	mu    sync.Mutex
	cache [16]cachedBlock
}

type cachedBlock struct {
	index int64
	data  []byte // empty if none is held
}

// ReadAt implements io.ReaderAt for a range that is known to exist.
func (r *blockReader) ReadAt(p []byte, off int64) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for n < len(p) {
		at := off + int64(n)
		index := at / r.blockSize
		slot := &r.cache[index%int64(len(r.cache))]
		if len(slot.data) == 0 || slot.index != index {
			slot.index, slot.data = index, append(slot.data[:0], make([]byte, r.blockSize)...)
			if err := r.load(index, slot.data); err != nil {
				slot.data = slot.data[:0]
				return n, err
			}
		}
		n += copy(p[n:], slot.data[at%r.blockSize:])
	}
	return n, nil
}
