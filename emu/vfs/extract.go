package vfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// MaxExtracted is the most that Extract writes. Files of an image may share
// their bytes, so a small image can claim any amount.
const MaxExtracted = 64 << 30

// File is a file or directory to write to the host.
type File struct {
	// Path is relative, with forward slashes.
	Path string
	// Data is nil for a directory.
	Data io.ReaderAt
	Size int64
}

// Files lists all that a medium holds, each directory before what is in it.
func (m *Medium) Files() ([]File, error) { return m.Root().Files() }

// Files lists all below a directory as the guest sees it, each directory before what is in it.
func (n *Node) Files() ([]File, error) { return n.appendFiles(nil, "", false) }

func (n *Node) appendFiles(files []File, prefix string, onlyChanged bool) ([]File, error) {
	children, err := n.Children()
	for _, child := range children {
		path := prefix + hostName(child.name)
		switch {
		case onlyChanged && !child.Changed():
		case len(path) > maxHostPath:
			err = fmt.Errorf("the path %.60q... is over the limit of %d bytes", path, maxHostPath)
		case child.IsDir():
			files, err = child.appendFiles(append(files, File{Path: path}), path+"/", onlyChanged && !child.placed)
		default:
			files = append(files, File{path, child, child.size})
		}
		if err != nil {
			break
		}
	}
	return files, err
}

const maxHostPath = 4096

// Extract writes files into dir, which it creates if need be. It makes only new
// files and directories: a name that dir already holds is refused, so nothing
// is overwritten and no link is followed. After an error, none of its files remain.
// progress, which may be nil, is told of the bytes written.
func Extract(ctx context.Context, dir string, files []File, progress func(int64)) error {
	if err := checkExtraction(dir, files); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	x := extraction{ctx: ctx, root: root, progress: progress, buffer: make([]byte, 1<<20)}
	for _, f := range files {
		if err := x.write(f); err != nil {
			x.undo()
			return fmt.Errorf("cannot write %q in %s: %w", f.Path, dir, err)
		}
	}
	return nil
}

func checkExtraction(dir string, files []File) error {
	var total int64
	for _, f := range files {
		// Windows drops the dots and spaces that end a name, so ".. " climbs there.
		name := f.Path[strings.LastIndex(f.Path, "/")+1:]
		if !filepath.IsLocal(name) || strings.Trim(name, ". ") == "" {
			return fmt.Errorf("will not write %q in %s: it is not a safe name for a file", f.Path, dir)
		}
		total += f.Size
		if total > MaxExtracted {
			return fmt.Errorf("will not write to %s: the files are over the limit of %d GiB", dir, MaxExtracted>>30)
		}
		if name != f.Path {
			continue
		}
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("will not write %q in %s: it exists", name, dir)
		}
	}
	return nil
}

type extraction struct {
	ctx      context.Context
	root     *os.Root
	progress func(int64)
	buffer   []byte
	created  []string
}

func (x *extraction) write(f File) error {
	if f.Data == nil {
		return x.note(f, x.root.Mkdir(f.Path, 0o777))
	}
	out, err := x.root.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	err = x.note(f, err)
	if err != nil {
		return err
	}
	return errors.Join(x.fill(out, f), out.Close())
}

// note records that f was created, or else returns why not.
func (x *extraction) note(f File, err error) error {
	if err == nil {
		x.created = append(x.created, f.Path)
	} else if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

func (x *extraction) fill(out io.Writer, f File) error {
	for at := int64(0); at < f.Size; {
		piece := x.buffer[:min(int64(len(x.buffer)), f.Size-at)]
		if n, err := f.Data.ReadAt(piece, at); n < len(piece) {
			return err
		}
		if _, err := out.Write(piece); err != nil {
			return err
		}
		if err := x.ctx.Err(); err != nil {
			return err
		}
		at += int64(len(piece))
		if x.progress != nil {
			x.progress(int64(len(piece)))
		}
	}
	return nil
}

func (x *extraction) undo() {
	for i := len(x.created) - 1; i >= 0; i-- {
		_ = x.root.Remove(x.created[i]) // the first error is the one to report
	}
}
