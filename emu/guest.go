// Package emu is a deterministic Xbox 360: a guest, its flags and a seed decide
// every bit of a run. Machines share no state, so many may run at once.
package emu

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/content"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/vfs"
)

// titleName is the executable that a console starts.
const titleName = "default.xex"

// Guest is a title, ready for any number of machines to boot.
type Guest struct {
	Image *image.Image
	// Path is the host file that holds the executable: itself, or its image or package.
	Path string
	// Name is the executable's file name, as the guest knows it.
	Name string
	// Medium is what the guest sees as game:.
	Medium *vfs.Medium

	// Update is nil unless a title update has been applied to Image.
	Update *Update
	// Content is the saved games and downloads that the console holds at first.
	Content []content.Item
	// Discs are the title's other discs, by number.
	Discs map[int]*vfs.Medium
}

// Origin gives the name by which errors call a source file, and what to add to its line numbers.
type Origin func(path string) (name string, linesBefore int)

// Open reads a XEX2 file, a 32-bit big-endian ELF, an assembly source, or the
// executable on any medium that vfs.Open reads. origin may be nil. Errors name the file.
func Open(path string, origin Origin) (*Guest, error) {
	lone, err := isLone(path)
	if err != nil {
		return nil, err
	}
	g := &Guest{Path: path, Name: titleName}
	if lone {
		err = g.loadFile(origin)
	} else {
		err = g.loadMedium()
	}
	if err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

// Media returns all that the guest's files are read from.
func (g *Guest) Media() []*vfs.Medium {
	media := slices.AppendSeq([]*vfs.Medium{g.Medium}, maps.Values(g.Discs))
	for _, item := range g.Content {
		media = append(media, item.Medium)
	}
	if g.Update != nil {
		media = append(media, g.Update.Medium)
	}
	return media
}

// Close releases the guest's files, once its machines are closed.
func (g *Guest) Close() {
	for _, m := range g.Media() {
		_ = m.Close() // nothing was written
	}
}

// mount returns a new machine's file system.
func (g *Guest) mount(cache *vfs.Medium) *vfs.FS {
	files := vfs.New(g.Medium, cache)
	if g.Update != nil {
		files.MountUpdate(g.Update.Medium)
	}
	if g.Discs != nil {
		files.AddDiscs(g.disc(), g.Discs)
	}
	return files
}

// isLone reports whether a path is a program by itself. It looks at the first
// bytes only, since the file may be a whole disc.
func isLone(path string) (bool, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil || info.IsDir():
		return false, err
	case !info.Mode().IsRegular():
		return false, fmt.Errorf("%s: not a file or a folder", path)
	case isSource(path):
		return true, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer f.Close()
	magic, err := io.ReadAll(io.LimitReader(f, 4))
	return bytes.HasPrefix(magic, []byte("XEX")) || string(magic) == "\x7fELF", err
}

// IsSource reports whether the guest was assembled from its file.
func (g *Guest) IsSource() bool { return isSource(g.Path) }

func isSource(path string) bool {
	ext := filepath.Ext(path)
	return strings.EqualFold(ext, ".s") || strings.EqualFold(ext, ".asm")
}

func (g *Guest) loadFile(origin Origin) (err error) {
	if g.IsSource() {
		g.Image, err = asm.AssembleFiles([]string{g.Path}, asm.Options{Origin: origin})
	} else {
		err = g.loadBinary()
	}
	if err == nil {
		g.Medium, err = vfs.OpenFolder(filepath.Dir(g.Path))
	}
	return err
}

func (g *Guest) loadBinary() error {
	f, err := os.Open(g.Path)
	if err != nil {
		return err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err == nil {
		g.Image, err = image.Read(f, size)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", g.Path, err)
	}
	if g.Image.Format == image.XEX {
		g.Name = filepath.Base(g.Path)
	}
	return nil
}

func openMedium(path string) (*vfs.Medium, error) {
	m, err := vfs.Open(path)
	if errors.Is(err, vfs.ErrNotImage) {
		err = fmt.Errorf("%s: not a XEX2 file, an ELF, a disc image, a package, a ZArchive or a .s source", path)
	}
	return m, err
}

func (g *Guest) loadMedium() (err error) {
	g.Medium, err = openMedium(g.Path)
	if err != nil {
		return err
	}
	g.Name, err = executable(g.Medium)
	if err != nil {
		return fmt.Errorf("%s: %w", g.Path, err)
	}
	path := filepath.Join(g.Path, g.Name)
	if g.Medium.Format == vfs.Folder {
		g.Path = path
	}
	g.Image, err = readImage(g.Medium, g.Name)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func readImage(m *vfs.Medium, path string) (*image.Image, error) {
	file, err := m.Find(path)
	if err != nil {
		return nil, err
	}
	return image.Read(file, file.Size())
}

// executable returns the name of default.xex, or else of the only executable in the root.
func executable(m *vfs.Medium) (string, error) {
	children, err := m.Root().Children()
	var names []string
	for _, c := range children {
		switch name := c.Name(); {
		case c.IsDir():
		case strings.EqualFold(name, titleName):
			return name, nil
		case strings.EqualFold(filepath.Ext(name), ".xex"):
			names = append(names, name)
		}
	}
	switch {
	case err != nil:
		return "", err
	case len(names) == 1:
		return names[0], nil
	case len(names) > 1:
		return "", fmt.Errorf("holds no %s, and several others: %s", titleName, strings.Join(names, ", "))
	case m.Package != nil && m.Package.Type == content.TitleUpdate:
		return "", image.ErrUpdate
	}
	return "", fmt.Errorf("holds no %s", titleName)
}
