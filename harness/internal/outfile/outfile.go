// Package outfile writes files so that a failure or an interrupt leaves what
// was there before: output goes to a hidden neighbour, which takes the real
// name only when it is whole.
package outfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"
)

const bufferSize = 64 << 10

// File is one output: its path, and what writes its content. The writer is
// buffered and remembers its first error, so Write need not check each call.
type File struct {
	Path  string
	Write func(io.Writer) error
}

// Bytes is the File at path that holds data.
func Bytes(path string, data []byte) File {
	return File{path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}}
}

// Write replaces the files, in order, once all of them are written in full.
// A device, a pipe or the standard output is written in place.
func Write(files ...File) error { return write(files, false) }

// Probe returns the error with which Write would fail to open path, and changes nothing.
func Probe(path string) error {
	// To open a pipe and close it again would end its reader.
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil
	}
	d, err := open(path)
	if err == nil {
		d.discard()
	}
	return failure(path, err)
}

// Durability says whether files must survive the host's crash.
type Durability bool

// On a busy disk one sync costs more than a hundred scenarios, so what will be
// deleted at once is Throwaway.
const (
	Durable   Durability = false
	Throwaway Durability = true
)

// WriteFolder is Write for files whose paths are relative to dir. It creates
// dir, leaves any other file in it alone, and syncs each durable file to disk.
func WriteFolder(dir string, durability Durability, files ...File) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return failure(dir, err)
	}
	inside := make([]File, len(files))
	for i, f := range files {
		inside[i] = File{filepath.Join(dir, f.Path), f.Write}
	}
	return write(inside, durability == Durable)
}

func write(files []File, durable bool) error {
	drafts := make([]*draft, len(files))
	for i, f := range files {
		d, err := open(f.Path)
		if err != nil {
			return failure(f.Path, err)
		}
		defer d.discard()
		drafts[i] = d
	}
	for i, f := range files {
		if err := drafts[i].fill(f); err != nil {
			return err
		}
	}
	// Synced together, the files share one commit of the disk's journal.
	var closing errgroup.Group
	for i, d := range drafts {
		closing.Go(func() error { return failure(files[i].Path, d.finish(durable)) })
	}
	if err := closing.Wait(); err != nil {
		return err
	}
	unfinished.Lock()
	defer unfinished.Unlock()
	for i, d := range drafts {
		if d.target == "" {
			continue
		}
		if err := os.Rename(d.file.Name(), d.target); err != nil {
			return failure(files[i].Path, err)
		}
		delete(unfinished.drafts, d)
	}
	return nil
}

// draft is an output being written. Its target is empty if it is written in place.
type draft struct {
	file   *os.File
	target string
}

var unfinished = struct {
	sync.Mutex
	drafts  map[*draft]bool
	scratch map[string]bool
}{drafts: map[*draft]bool{}, scratch: map[string]bool{}}

// Scratch makes a temporary folder, which remove or Abandon deletes.
func Scratch() (dir string, remove func(), err error) {
	unfinished.Lock()
	defer unfinished.Unlock()
	if dir, err = os.MkdirTemp("", "xeparity"); err != nil {
		return "", nil, err
	}
	unfinished.scratch[dir] = true
	return dir, func() {
		_ = os.RemoveAll(dir) // it holds nothing of the user's
		unfinished.Lock()
		defer unfinished.Unlock()
		delete(unfinished.scratch, dir)
	}, nil
}

// Abandon removes all unfinished output and blocks every later write. It is for
// a process that is about to exit without unwinding.
func Abandon() {
	unfinished.Lock()
	for d := range unfinished.drafts {
		d.remove()
	}
	for dir := range unfinished.scratch {
		_ = os.RemoveAll(dir)
	}
}

func open(path string) (*draft, error) {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return openBeside(path, 0o666)
	case err != nil:
		return nil, err
	case old.IsDir():
		return nil, syscall.EISDIR
	}
	if stdout, err := os.Stdout.Stat(); err == nil && os.SameFile(old, stdout) {
		return &draft{file: os.Stdout}, nil
	}
	// A rename would succeed on a read-only file, so ask to write it first.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	if !old.Mode().IsRegular() {
		return &draft{file: file}, nil
	}
	_ = file.Close()
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	return openBeside(path, old.Mode().Perm())
}

func openBeside(target string, mode fs.FileMode) (*draft, error) {
	unfinished.Lock()
	defer unfinished.Unlock()
	name := filepath.Join(filepath.Dir(target), fmt.Sprintf(".xeparity-%016x.tmp", rand.Uint64()))
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	d := &draft{file, target}
	unfinished.drafts[d] = true
	return d, nil
}

func (d *draft) fill(f File) error {
	w := bufio.NewWriterSize(d.file, bufferSize)
	contentErr := f.Write(w)
	return cmp.Or(failure(f.Path, w.Flush()), contentErr)
}

func (d *draft) finish(durable bool) error {
	if durable && d.target != "" {
		if err := d.file.Sync(); err != nil {
			return err
		}
	}
	return d.close()
}

func (d *draft) close() error {
	if d.file == os.Stdout {
		return nil
	}
	return d.file.Close()
}

func (d *draft) discard() {
	unfinished.Lock()
	defer unfinished.Unlock()
	if unfinished.drafts[d] {
		d.remove()
		delete(unfinished.drafts, d)
	} else {
		_ = d.close()
	}
}

func (d *draft) remove() {
	_ = d.close()
	_ = os.Remove(d.file.Name())
}

// failure names the user's path, where err may name the hidden one. It keeps nil.
func failure(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
