// Package emu is a deterministic Xbox 360: a guest, its flags and a seed decide
// every bit of a run. Machines share no state, so many may run at once.
package emu

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/vfs"
)

// titleName is the executable that a console starts.
const titleName = "default.xex"

// MaxExecutable is the largest executable file that Open reads.
const MaxExecutable = 2 * image.MaxSize

// Guest is a title, ready for any number of machines to boot.
type Guest struct {
	Image *image.Image
	// Path is the host file that holds the executable: itself, or its disc image.
	Path string
	// Name is the executable's file name, as the guest knows it.
	Name string
	// Medium is the disc or folder that the guest sees as game:.
	Medium *vfs.Medium
}

// Origin gives the name by which errors call a source file, and what to add to its line numbers.
type Origin func(path string) (name string, linesBefore int)

// Open reads a XEX2 file, a 32-bit big-endian ELF, an assembly source, a disc
// image or a title's folder. origin may be nil. Errors name the file.
func Open(path string, origin Origin) (*Guest, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	g := &Guest{Path: path, Name: titleName}
	switch {
	case info.IsDir():
		if g.Medium, err = vfs.OpenFolder(path); err == nil {
			err = g.loadFromMedium()
			g.Path = filepath.Join(path, g.Name)
		}
	case !info.Mode().IsRegular():
		err = fmt.Errorf("%s: not a file or a folder", path)
	default:
		err = g.loadFile(info.Size(), origin)
	}
	if err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

// Close releases the guest's files, once its machines are closed.
func (g *Guest) Close() {
	_ = g.Medium.Close() // nothing was written
}

func (g *Guest) loadFile(size int64, origin Origin) (err error) {
	if isSource(g.Path) {
		g.Image, err = asm.AssembleFiles([]string{g.Path}, asm.Options{Origin: origin})
	} else {
		err = g.loadBinary(size)
	}
	if err == nil && g.Medium == nil {
		g.Medium, err = vfs.OpenFolder(filepath.Dir(g.Path))
	}
	return err
}

func (g *Guest) loadBinary(size int64) error {
	switch executable, err := isExecutable(g.Path); {
	case err != nil:
		return err
	case !executable:
		return g.loadDisc()
	case size > MaxExecutable:
		return fmt.Errorf("%s: %d bytes is over the limit of %d", g.Path, size, MaxExecutable)
	}
	data, err := os.ReadFile(g.Path)
	if err != nil {
		return err
	}
	if g.Image, err = parse(g.Path, data); err == nil && g.Image.Format == image.XEX {
		g.Name = filepath.Base(g.Path)
	}
	return err
}

func isSource(path string) bool {
	ext := filepath.Ext(path)
	return strings.EqualFold(ext, ".s") || strings.EqualFold(ext, ".asm")
}

// isExecutable looks at the first bytes only, since the file may be a whole disc.
func isExecutable(path string) (bool, error) {
	f, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer f.Close()
	magic, err := io.ReadAll(io.LimitReader(f, 4))
	return bytes.HasPrefix(magic, []byte("XEX")) || string(magic) == "\x7fELF", err
}

func (g *Guest) loadDisc() (err error) {
	g.Medium, err = vfs.OpenDisc(g.Path)
	if errors.Is(err, vfs.ErrNotDisc) {
		return fmt.Errorf("%s: not a XEX2 file, an ELF, a disc image or a .s source", g.Path)
	} else if err != nil {
		return err
	}
	return g.loadFromMedium()
}

// loadFromMedium takes default.xex, or else the only executable in the root.
func (g *Guest) loadFromMedium() error {
	names, err := executables(g.Medium)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", g.Path, err)
	case len(names) == 0:
		return fmt.Errorf("%s: holds no %s", g.Path, titleName)
	case len(names) > 1:
		return fmt.Errorf("%s: holds no %s, and several others: %s", g.Path, titleName, strings.Join(names, ", "))
	}
	g.Name = names[0]
	path := filepath.Join(g.Path, g.Name)
	data, err := g.Medium.ReadFile(g.Name, MaxExecutable)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	g.Image, err = parse(path, data)
	return err
}

func executables(m *vfs.Medium) ([]string, error) {
	root, err := vfs.New(m, nil).Find(`game:\`)
	if err != nil {
		return nil, err
	}
	children, err := root.Children()
	var names []string
	for _, c := range children {
		switch name := c.Name(); {
		case c.IsDir():
		case strings.EqualFold(name, titleName):
			return []string{name}, nil
		case strings.EqualFold(filepath.Ext(name), ".xex"):
			names = append(names, name)
		}
	}
	return names, err
}

func parse(path string, data []byte) (*image.Image, error) {
	img, err := image.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return img, nil
}
