package conform

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/textfile"
)

// Find returns path if it is a file, and otherwise the .s files under it, in order.
func Find(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	var files []string
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.EqualFold(filepath.Ext(name), ".s") {
			files = append(files, filepath.Join(path, name))
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return files, nil
}

func read(path string, opts asm.Options) (asm.Source, error) {
	source := asm.Source{Name: path, Path: path}
	if opts.Origin != nil {
		source.Name, source.LineOffset = opts.Origin(path)
	}
	text, err := textfile.Read(path, asm.MaxSourceSize)
	source.Text = []byte(textfile.Decode(text))
	return source, err
}
