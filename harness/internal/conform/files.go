package conform

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/harness/internal/textfile"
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
	f, err := os.Open(path)
	if err != nil {
		return source, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, asm.MaxSourceSize+1))
	if len(text) > asm.MaxSourceSize {
		return source, fmt.Errorf("%s is over the limit of %d MiB", path, asm.MaxSourceSize>>20)
	}
	source.Text = bytes.ReplaceAll(textfile.Clean(text), []byte("\r"), []byte("\n"))
	return source, err
}
