package emu

import (
	"bytes"
	"fmt"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/vfs"
)

// MaxUnpacked is how much all the executables of a medium may take once they are plain.
const MaxUnpacked = 2 << 30

// Unpacked is a title's files, with each XEX decrypted and uncompressed.
type Unpacked struct {
	// Files can be read until Close.
	Files []vfs.File
	// Skipped says why each XEX that is as it was, never the title's own, could not be read.
	Skipped []error

	guest *Guest
}

// Unpack lists the files of a medium, which need hold no executable, or a lone
// program alone. update is a title update to apply, or "".
func Unpack(path, update string, origin Origin) (*Unpacked, error) {
	u := &Unpacked{guest: &Guest{Path: path}}
	err := u.list(path, update, origin)
	if err != nil {
		u.Close()
		return nil, err
	}
	return u, nil
}

// Close releases the host's files.
func (u *Unpacked) Close() { u.guest.Close() }

func (u *Unpacked) list(path, update string, origin Origin) error {
	g := u.guest
	lone, err := isLone(path)
	switch {
	case err != nil:
	case lone:
		err = g.loadFile(origin)
	default:
		err = g.loadMedium()
		if g.Medium != nil && g.Name == "" && update == "" {
			err = nil // it holds no title, but has files all the same
		}
	}
	if err == nil && update != "" {
		err = g.ApplyUpdate(update)
	}
	if err != nil {
		return err
	}
	if lone {
		u.Files = []vfs.File{{Path: g.Name}}
		err = setPlain(&u.Files[0], g.Image)
	} else {
		err = u.listMedium()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (u *Unpacked) listMedium() (err error) {
	u.Files, err = u.guest.Medium.Files()
	var total int64
	for i := 0; i < len(u.Files) && err == nil; i++ {
		f := &u.Files[i]
		if !isXEX(f) {
			continue
		}
		err = u.makePlain(f)
		total += f.Size
		if err != nil {
			err = fmt.Errorf("%s: %w", f.Path, err)
		} else if total > MaxUnpacked {
			err = fmt.Errorf("its executables are over the limit of %d GiB", MaxUnpacked>>30)
		}
	}
	return err
}

func isXEX(f *vfs.File) bool {
	var magic [4]byte
	if f.Data == nil {
		return false
	}
	_, _ = f.Data.ReadAt(magic[:], 0) // the copy will report a failure
	return string(magic[:]) == "XEX2"
}

func (u *Unpacked) makePlain(f *vfs.File) error {
	g := u.guest
	if f.Path == g.Name {
		return setPlain(f, g.Image)
	}
	img, err := readImage(g.Medium, f.Path)
	if err != nil {
		u.Skipped = append(u.Skipped, fmt.Errorf("%s: %w", f.Path, err))
		return nil
	}
	img, err = g.Updated(f.Path, img)
	if err != nil {
		return err
	}
	return setPlain(f, img)
}

func setPlain(f *vfs.File, img *image.Image) error {
	data, err := img.Plain()
	f.Data, f.Size = bytes.NewReader(data), int64(len(data))
	return err
}
