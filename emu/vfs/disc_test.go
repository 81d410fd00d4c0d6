package vfs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/xeparity/xeparity/emu/testflags"
)

// The sample disc's sectors.
const (
	rootSector = 33 + iota
	subSector
	blankSector
	dataSector
	sampleSectors
)

// slot is the room that the sample gives each record.
const slot = 32

func putRecord(image []byte, sector, index, left, right int, start, size uint32, attributes byte, name string) {
	b := image[sector*sectorSize+index*slot:]
	binary.LittleEndian.PutUint16(b, uint16(left*slot/4))
	binary.LittleEndian.PutUint16(b[2:], uint16(right*slot/4))
	binary.LittleEndian.PutUint32(b[4:], start)
	binary.LittleEndian.PutUint32(b[8:], size)
	b[12], b[13] = attributes, byte(len(name))
	copy(b[14:], name)
}

// sampleDisc has both kinds of empty directory that retail discs have: one of
// size 0, and one whose sector is all ones.
func sampleDisc() []byte {
	image := bytes.Repeat([]byte{0xFF}, sampleSectors*sectorSize)
	copy(image[volumeSector*sectorSize:], volumeMagic+"\x21\x00\x00\x00\x00\x08\x00\x00")
	putRecord(image, rootSector, 0, 1, 2, dataSector, 5, 0x20, "Default.xex")
	putRecord(image, rootSector, 1, 0, 0, blankSector, sectorSize, 0x10, "blank")
	putRecord(image, rootSector, 2, 0, 3, subSector, sectorSize, 0x10, "Media")
	putRecord(image, rootSector, 3, 0, 0, 0, 0, 0x10, "zero")
	putRecord(image, subSector, 0, 0, 0, dataSector, 2, 0x20, "a.bin")
	copy(image[dataSector*sectorSize:], "hello")
	return image
}

const sampleTree = `blank\ Default.xex=hello Media\ Media\a.bin=he zero\ `

// tree lists every directory, and every file with its contents.
func tree(t testing.TB, dir *Node, prefix string) string {
	t.Helper()
	children, err := dir.Children()
	if err != nil {
		t.Fatal(err)
	}
	var b strings.Builder
	for _, n := range children {
		if path := prefix + n.Name(); n.IsDir() {
			b.WriteString(path + `\ ` + tree(t, n, path+`\`))
		} else if data, err := io.ReadAll(n.Reader()); err == nil {
			b.WriteString(path + "=" + string(data) + " ")
		} else {
			t.Fatal(err)
		}
	}
	return b.String()
}

func mustOpen(t *testing.T, open func(string) (*Medium, error), path string) *Medium {
	t.Helper()
	m, err := open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { m.Close() })
	return m
}

// shifted is an image whose partition starts after so many zeros.
type shifted struct {
	offset int64
	image  []byte
}

func (s shifted) ReadAt(p []byte, off int64) (int, error) {
	if off < s.offset {
		clear(p)
		return len(p), nil
	}
	return bytes.NewReader(s.image).ReadAt(p, off-s.offset)
}

func TestDiscAtEveryOffset(t *testing.T) {
	for name, offset := range map[string]int64{"XISO": 0, "XGD1": 405798912, "XGD2": 265879552, "XGD3": 34078720} {
		image := sampleDisc()
		root, err := readDisc(shifted{offset, image}, offset+int64(len(image)))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := tree(t, (&Medium{root: root}).Root(), ""); got != sampleTree {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestBadDiscs(t *testing.T) {
	patched := func(sector, index, left int, start, size uint32, attributes byte, name string) []byte {
		image := sampleDisc()
		putRecord(image, sector, index, left, 0, start, size, attributes, name)
		return image
	}
	deep := append(sampleDisc(), make([]byte, 2*MaxDepth*sectorSize)...)
	for sector := subSector; sector < subSector+2*MaxDepth; sector++ {
		putRecord(deep, sector, 0, 0, 0, uint32(sector+1), sectorSize, 0x10, "d")
	}
	for name, c := range map[string]struct {
		image []byte
		want  string
	}{
		"empty":               {nil, ErrNotImage.Error()},
		"no volume":           {make([]byte, 1<<17), ErrNotImage.Error()},
		"record loop":         {patched(rootSector, 3, 2, 0, 0, 0, "zero"), "directory `\\`: it loops"},
		"directory loop":      {patched(subSector, 0, 0, rootSector, sectorSize, 0x10, "up"), "directory `\\Media\\up\\`: it loops"},
		"link past the table": {patched(subSector, 0, 64, 0, 0, 0, "a"), "directory `\\Media\\`: it is truncated"},
		"name past the table": {patched(rootSector, 3, 0, subSector, 16, 0x10, "zero"), "it is truncated"},
		"cut in a directory":  {sampleDisc()[:rootSector*sectorSize+40], "truncated: `\\` ends at byte 69632 of 67624"},
		"cut in a file":       {sampleDisc()[:dataSector*sectorSize+4], "truncated: `\\Default.xex`"},
		"climbing name":       {patched(subSector, 0, 0, 0, 0, 0, ".."), `".." is not a file name`},
		"name with a slash":   {patched(subSector, 0, 0, 0, 0, 0, "a/b"), `"a/b" is not a file name`},
		"too deep":            {deep, "nest more than 128 deep"},
	} {
		path := filepath.Join(t.TempDir(), "bad.iso")
		if err := os.WriteFile(path, c.image, 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Open(path)
		if err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
		if errors.Is(err, ErrNotImage) != (c.want == ErrNotImage.Error()) {
			t.Errorf("%s: %v is taken for the wrong kind of error", name, err)
		}
	}
}

// FuzzDisc checks that every file of an image that opens can be read in full.
func FuzzDisc(f *testing.F) {
	f.Add(sampleDisc()[volumeSector*sectorSize:])
	f.Fuzz(func(t *testing.T, volume []byte) {
		const start = volumeSector * sectorSize
		if root, err := readDisc(shifted{start, volume}, start+int64(len(volume))); err == nil {
			tree(t, (&Medium{root: root}).Root(), "")
		}
	})
}
