package emu

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/xeparity/xeparity/emu/content"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/textfile"
	"github.com/xeparity/xeparity/emu/vfs"
)

// Update is a title update that has been applied.
type Update struct {
	// Path is the host's .xexp file, package or folder.
	Path string
	// Base is the executable without it.
	Base *image.Image
	// Medium is what the guest sees as update:.
	Medium *vfs.Medium
}

// Spent returns what is left of an update, which may be nil, for a copy of the
// title whose modules have all had it: its other files.
func (u *Update) Spent() *Update {
	if u == nil {
		return nil
	}
	return &Update{u.Path, u.Base, u.Medium.Without(".xexp").Without(".dllp")}
}

// ApplyUpdate updates the title from an .xexp file, or from a package or folder
// that holds one. The title's DLLs are updated from there too, as they load.
func (g *Guest) ApplyUpdate(path string) error {
	u := &Update{Path: path, Base: g.Image}
	g.Update = u
	xexp, err := g.openUpdate(u)
	if err != nil || xexp == nil {
		return err
	}
	updated, err := g.Image.Update(xexp)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	g.Image = updated
	return nil
}

// openUpdate sets u.Medium, and returns the executable's .xexp. That is nil if
// a title update's package changes only other files.
func (g *Guest) openUpdate(u *Update) (xexp []byte, err error) {
	lone, err := isLone(u.Path)
	if err != nil {
		return nil, err
	}
	if lone {
		u.Medium, err = vfs.OpenFolder(filepath.Dir(u.Path))
		if err != nil {
			return nil, err
		}
		return textfile.Read(u.Path, vfs.MaxWhole)
	}
	u.Medium, err = vfs.Open(u.Path)
	if errors.Is(err, vfs.ErrNotImage) {
		return nil, fmt.Errorf("%s: not an .xexp file or a title update's package", u.Path)
	} else if err != nil {
		return nil, err
	}
	pkg := u.Medium.Package
	err = cmp.Or(content.CheckTitle(pkg, g.Image.TitleID), u.Medium.Enter(g.discFolder()))
	// People rename an executable, but not what is inside its update.
	for _, name := range [...]string{g.Name, titleName} {
		if err == nil && xexp == nil {
			xexp, err = u.Medium.UpdateFor(name)
		}
	}
	if err == nil && xexp == nil && (pkg == nil || pkg.Type != content.TitleUpdate) {
		err = fmt.Errorf("holds no %sp", titleName)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", u.Path, err)
	}
	return xexp, nil
}

// Updated returns the module at a path of the title's medium as it is after the title update.
func (g *Guest) Updated(path string, module *image.Image) (*image.Image, error) {
	if g.Update == nil {
		return module, nil
	}
	xexp, err := g.Update.Medium.UpdateFor(path)
	if xexp == nil || err != nil {
		return module, err
	}
	return module.Update(xexp)
}

// AddContent installs the title's content that content.Find finds at a path. As
// in Xenia, the first title update among it is applied, unless one has been.
func (g *Guest) AddContent(path string) error {
	items, err := content.Find(path, g.Image.TitleID)
	known := len(g.Content)
	g.Content = append(g.Content, items...)
	for i := known; i < len(g.Content) && err == nil; i++ {
		switch item := g.Content[i]; {
		case i == content.MaxItems:
			err = fmt.Errorf("%s: %w", path, content.ErrTooMany)
		case slices.ContainsFunc(g.Content[:i], func(other content.Item) bool { return other.Is(&item.Data) }):
			err = fmt.Errorf("%s: content of that type and name has been given already", item.Path)
		case item.Type == content.TitleUpdate && g.Update == nil:
			err = g.ApplyUpdate(item.Path)
		}
	}
	return err
}

// disc is the number of the disc that the title starts from.
func (g *Guest) disc() int { return max(g.Image.Packaging.Disc, 1) }

// discFolder is where an update of several discs has its files for this one.
func (g *Guest) discFolder() string { return fmt.Sprintf("disc%03d", g.disc()) }

// AddDisc adds a medium that XamSwapDisc can ask for. Its number is the one that
// its own executable states, or else the lowest that is free.
func (g *Guest) AddDisc(path string) error {
	m, err := vfs.Open(path)
	if err != nil {
		return err
	}
	taken := func(number int) bool { return number == g.disc() || g.Discs[number] != nil }
	number := 1
	for taken(number) {
		number++
	}
	// A disc of data alone has no executable, or one that no title would run.
	name, _ := executable(m)
	if img, _ := readImage(m, name); img != nil {
		number = cmp.Or(img.Packaging.Disc, number)
	}
	if taken(number) {
		_ = m.Close() // nothing was written
		return fmt.Errorf("%s: its executable says that it is disc %d, which has been given already", path, number)
	}
	if g.Discs == nil {
		g.Discs = map[int]*vfs.Medium{}
	}
	g.Discs[number] = m
	return nil
}
