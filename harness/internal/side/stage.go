package side

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/vfs"
)

// MaxSourceFolder bounds the files beside a source guest, which may be anywhere, for a copy of them.
const MaxSourceFolder = 256 << 20

// Prepare returns the guest that all the sides are to run. That is guest itself,
// or else a copy in the empty folder dir, whose Medium the caller must close.
func Prepare(ctx context.Context, guest *emu.Guest, sides []Side, dir string) (*emu.Guest, error) {
	isProgram := func(s Side) bool { _, ok := s.(*Command); return ok }
	if !guest.IsSource() || !slices.ContainsFunc(sides, isProgram) {
		return guest, nil
	}
	executable, err := guest.Image.Encode()
	if err != nil {
		return nil, err
	}
	return stage(ctx, guest, executable, dir)
}

// stage copies a guest's files into dir, with another executable.
func stage(ctx context.Context, guest *emu.Guest, executable []byte, dir string) (*emu.Guest, error) {
	files, err := guest.Medium.Files()
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(f vfs.File) bool { return vfs.SameName(f.Path, guest.Name) })
	var size int64
	for _, f := range files {
		size += f.Size
	}
	if guest.IsSource() && size > MaxSourceFolder {
		return nil, fmt.Errorf("%s: another engine needs a copy of its folder, whose %d bytes are over the limit of %d; give it a folder of its own", guest.Path, size, MaxSourceFolder)
	}
	files = append(files, vfs.File{Path: guest.Name, Data: bytes.NewReader(executable), Size: int64(len(executable))})
	if err := vfs.Extract(ctx, dir, files, nil); err != nil {
		return nil, err
	}
	staged, err := emu.Open(filepath.Join(dir, guest.Name), nil)
	if err != nil {
		return nil, err
	}
	staged.Content, staged.Discs = guest.Content, guest.Discs
	return staged, nil
}
