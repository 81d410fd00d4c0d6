package emu

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/xeparity/xeparity/emu/vfs"
)

// Unpack lists the files of a folder or an image, or a lone XEX, with each XEX
// decrypted and uncompressed. They can be read until the medium, which may be nil, is closed.
func Unpack(path string) ([]vfs.File, *vfs.Medium, error) {
	medium, files, err := listFiles(path)
	for i := 0; i < len(files) && err == nil; i++ {
		err = makePlain(&files[i], path)
	}
	if err != nil {
		_ = medium.Close() // nothing was written
		return nil, nil, err
	}
	return files, medium, nil
}

func listFiles(path string) (*vfs.Medium, []vfs.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	open := vfs.OpenDisc
	if info.IsDir() {
		open = vfs.OpenFolder
	} else if lone, _ := isExecutable(path); lone {
		data, err := os.ReadFile(path)
		return nil, []vfs.File{{Path: filepath.Base(path), Data: bytes.NewReader(data), Size: info.Size()}}, err
	}
	medium, err := open(path)
	if err != nil {
		return nil, nil, err
	}
	files, err := medium.Files()
	return medium, files, err
}

func makePlain(f *vfs.File, path string) error {
	var magic [4]byte
	if f.Data == nil || f.Size > MaxExecutable || filepath.Ext(f.Path) == ".xexp" {
		return nil
	}
	if _, _ = f.Data.ReadAt(magic[:], 0); string(magic[:]) != "XEX2" {
		return nil
	}
	data, err := io.ReadAll(io.NewSectionReader(f.Data, 0, f.Size))
	if err != nil {
		return err
	}
	img, err := parse(fmt.Sprintf("%s: %s", path, f.Path), data)
	if err != nil {
		return err
	}
	data, err = img.Plain()
	f.Data, f.Size = bytes.NewReader(data), int64(len(data))
	return err
}
