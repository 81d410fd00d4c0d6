// Package content reads and writes saved games and downloads as the host keeps
// them: as packages, or in the folders of a console's or Xenia's storage.
package content

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf16"

	"github.com/xeparity/xeparity/emu/vfs"
)

// The types of content that are treated specially.
const (
	// Publisher content is shared by one publisher's titles.
	Publisher   = 0x00000003
	TitleUpdate = 0x000B0000
)

// MaxItems is how much content a console holds.
const MaxItems = 1024

// ErrTooMany is the cause when more than MaxItems are given.
var ErrTooMany = fmt.Errorf("its content is over the limit of %d items", MaxItems)

// Data is XCONTENT_DATA.
type Data struct {
	Device, Type uint32
	DisplayName  [128]uint16
	FileName     [42]byte
	_            [2]byte
}

// Name returns the name by which a title opens the content.
func (d *Data) Name() string {
	name, _, _ := bytes.Cut(d.FileName[:], []byte{0})
	return string(name)
}

// Is reports whether two descriptions are of the same content.
func (d *Data) Is(other *Data) bool {
	return d.Type == other.Type && vfs.SameName(d.Name(), other.Name())
}

// Item is one saved game or download.
type Item struct {
	Data
	// Licence has a bit for each licence that it grants.
	Licence   uint32
	Thumbnail []byte
	// Medium holds its files, and Path is where the host has that. Both are empty for what a guest made.
	Medium *vfs.Medium
	Path   string
}

// NewItem describes content on the hard disk that is displayed by its name.
func NewItem(kind uint32, name string) Item {
	const hardDisk = 1
	item := Item{Data: Data{Device: hardDisk, Type: kind}}
	copy(item.FileName[:], name)
	copy(item.DisplayName[:len(item.DisplayName)-1], utf16.Encode([]rune(name)))
	return item
}

// CheckTitle refuses a package, which may be nil, that says it is another title's.
func CheckTitle(p *vfs.Package, titleID uint32) error {
	if p == nil || p.TitleID == titleID || p.TitleID == 0 || titleID == 0 || p.Type == Publisher {
		return nil
	}
	return fmt.Errorf("the package is for the title %08X, not %08X", p.TitleID, titleID)
}

// Beside a title's folders for each type, Xenia keeps Headers/TYPE/NAME.header for each item.
const (
	headersFolder = "Headers"
	headerSuffix  = ".header"
)

// header is such a file, with the padding of Xenia's host. A little-endian licence may follow.
type header struct {
	Data
	_       [4]byte
	Owner   uint64
	TitleID uint32
	_       [4]byte
}

// Saved is an item with its files as a guest left them.
type Saved struct {
	Item
	Dir *vfs.Node
}

// Files lays items out below a directory, as Find reads them and as Xenia keeps one title's.
func Files(dir string, items []Saved, titleID uint32) ([]vfs.File, error) {
	var files []vfs.File
	made := map[string]bool{}
	for _, item := range items {
		kind, name := fmt.Sprintf("%08X", item.Type), folderName(item.Name())
		own, headers := dir+"/"+kind+"/"+name, dir+"/"+headersFolder
		for _, path := range [...]string{dir, headers, headers + "/" + kind, dir + "/" + kind, own} {
			if !made[path] {
				made[path], files = true, append(files, vfs.File{Path: path})
			}
		}
		inside, err := item.Dir.Files()
		if err != nil {
			return nil, err
		}
		for _, f := range inside {
			f.Path = own + "/" + f.Path
			files = append(files, f)
		}
		data, err := binary.Append(nil, binary.BigEndian, header{Data: item.Data, TitleID: titleID})
		if err != nil {
			return nil, err
		}
		data = binary.LittleEndian.AppendUint32(data, item.Licence)
		files = append(files, vfs.File{Path: headers + "/" + kind + "/" + name + headerSuffix, Data: bytes.NewReader(data), Size: int64(len(data))})
	}
	return files, nil
}

// folderName is an item's name, escaped if no folder can have it. The header keeps the true one.
func folderName(name string) string {
	odd := func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"%*/:<>?\|`, r) }
	if strings.Trim(name, ". ") == "" || strings.ContainsFunc(name, odd) {
		return "%" + url.QueryEscape(name)
	}
	return name
}
