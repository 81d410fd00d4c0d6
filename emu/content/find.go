package content

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/emu/textfile"
	"github.com/xeparity/xeparity/emu/vfs"
)

// Storage is laid out as OWNER/TITLE/TYPE/NAME, where all but the last are in hex.
const (
	ownerDigits = 16
	idDigits    = 8
	// firstTitleID is above every type of content.
	firstTitleID = 0x10000000
	// maxDepth ends a walk that links lead in a circle.
	maxDepth = 3
)

// Find opens a package, or all of a title's content in a folder: a console's or
// Xenia's storage, or any level of that down to one item. The caller closes the
// items' media, even after an error.
func Find(path string, titleID uint32) ([]Item, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	whole, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	f := finder{titleID: titleID}
	kind, inType := f.contentType(filepath.Base(filepath.Dir(whole)))
	if _, isType := f.contentType(filepath.Base(whole)); !info.IsDir() || inType && !isType {
		err = f.add(path, kind)
	} else {
		err = f.search(path, filepath.Base(whole), 0)
	}
	if err == nil && len(f.items) == 0 {
		err = fmt.Errorf("%s: holds no content of the title %08X; a saved game's files go in 00000001/NAME, and a download's in 00000002/NAME", path, titleID)
	}
	return f.items, err
}

type finder struct {
	titleID uint32
	items   []Item
}

func parseHex(name string, digits int) (uint64, bool) {
	n, err := strconv.ParseUint(name, 16, 64)
	return n, err == nil && len(name) == digits
}

func (f *finder) contentType(name string) (uint32, bool) {
	n, ok := parseHex(name, idDigits)
	return uint32(n), ok && n != 0 && n < firstTitleID && uint32(n) != f.titleID
}

// search looks through a folder, whose own name is given.
func (f *finder) search(dir, name string, depth int) error {
	kind, isType := f.contentType(name)
	listing, err := os.ReadDir(dir)
	for i := 0; i < len(listing) && err == nil; i++ {
		name := listing[i].Name()
		path := filepath.Join(dir, name)
		switch {
		case strings.HasPrefix(name, "."), strings.HasSuffix(name, ".data"): // the host's own, or an SVOD package's
		case isType:
			err = f.add(path, kind)
		case depth < maxDepth && !listing[i].Type().IsRegular() && f.leadsToContent(name):
			err = f.search(path, name, depth+1)
		}
		if errors.Is(err, errNotPackage) {
			err = nil // a stray file, such as Thumbs.db
		}
	}
	return err
}

func (f *finder) leadsToContent(name string) bool {
	_, isOwner := parseHex(name, ownerDigits)
	_, isType := f.contentType(name)
	id, isID := parseHex(name, idDigits)
	return isOwner || isType || isID && uint32(id) == f.titleID
}

var errNotPackage = errors.New("not a CON, LIVE or PIRS package")

// add opens a package, or a folder of files that is content of a type.
func (f *finder) add(path string, kind uint32) error {
	if len(f.items) == MaxItems {
		return fmt.Errorf("%s: %w", filepath.Dir(path), ErrTooMany)
	}
	m, err := vfs.Open(path)
	if errors.Is(err, vfs.ErrNotImage) || err == nil && m.Format != vfs.Folder && m.Package == nil {
		_ = m.Close() // nothing was written
		return fmt.Errorf("%s: %w", path, errNotPackage)
	} else if err != nil {
		return err
	}
	name := filepath.Base(path)
	item := NewItem(kind, name)
	item.Medium, item.Path = m, path
	if p := m.Package; p != nil {
		item.Type, item.DisplayName, item.Licence, item.Thumbnail = p.Type, p.DisplayName, p.Licence, p.Thumbnail
		err = CheckTitle(p, f.titleID)
	} else {
		err = item.readHeader(filepath.Join(path, "..", "..", headersFolder, fmt.Sprintf("%08X", kind), name+headerSuffix))
	}
	f.items = append(f.items, item)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// readHeader takes what Xenia's header says of an item, if it has one.
func (item *Item) readHeader(path string) error {
	const limit = 1 << 20
	data, err := textfile.Read(path, limit)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var h header
	size, err := binary.Decode(data, binary.BigEndian, &h)
	if err != nil {
		return fmt.Errorf("its header, %s, is truncated", path)
	}
	item.DisplayName, item.FileName = h.DisplayName, cmp.Or(h.FileName, item.FileName)
	if len(data) >= size+4 {
		item.Licence = binary.LittleEndian.Uint32(data[size:])
	}
	return nil
}
