package instrument

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/vfs"
)

// Files instruments a guest and every DLL on its medium, and lists the medium with them in their places.
func Files(guest *emu.Guest, o Options) (*Title, []vfs.File, error) {
	files, err := guest.Medium.Files()
	if err != nil {
		return nil, nil, err
	}
	paths := []string{guest.Name}
	var dlls []*image.Image
	for _, f := range files {
		dll, err := readDLL(f)
		if dll != nil && err == nil {
			dll, err = guest.Updated(f.Path, dll)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %s: %w", guest.Path, f.Path, err)
		}
		if dll != nil {
			paths, dlls = append(paths, f.Path), append(dlls, dll)
		}
	}
	t, err := Instrument(guest.Image, dlls, o)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", guest.Path, err)
	}
	for i, im := range append([]*image.Image{t.Image}, t.DLLs...) {
		executable, err := im.Encode()
		if err != nil {
			return nil, nil, err
		}
		files = Replace(files, paths[i], executable)
	}
	return t, files, nil
}

// readDLL returns nil for a file that no engine could load as a DLL, whatever its name.
func readDLL(f vfs.File) (*image.Image, error) {
	start := make([]byte, 8)
	if f.Size < int64(len(start)) || f.Size > image.MaxSize {
		return nil, nil
	}
	if _, err := io.ReadFull(io.NewSectionReader(f.Data, 0, f.Size), start); err != nil || !image.IsDLL(start) {
		return nil, err
	}
	data := make([]byte, f.Size)
	_, err := io.ReadFull(io.NewSectionReader(f.Data, 0, f.Size), data)
	dll, _ := image.Parse(data) // the title will be told if it asks
	return dll, err
}

// Replace puts a file of that content in a list, in place of any of its path.
func Replace(files []vfs.File, path string, content []byte) []vfs.File {
	files = slices.DeleteFunc(files, func(f vfs.File) bool { return vfs.SameName(f.Path, path) })
	return append(files, vfs.File{Path: path, Data: bytes.NewReader(content), Size: int64(len(content))})
}
