// Package logfile opens an event log, whatever its compression and its format.
package logfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/xeparity/xeparity/harness/internal/event"
)

// File is an event.Reader on a file or a pipe.
type File struct {
	*event.Reader
	closeSource    func()
	compressed     io.Closer
	stopConverting func()
}

// Open opens a log, which may be compressed with gzip or zstd whatever its name.
// progress, if not nil, is told of each run of bytes that is read from the file.
// Reading stops with the context's error soon after it ends.
func Open(ctx context.Context, path string, progress func(bytes int64)) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	// A deadline wakes a read from a silent pipe. Regular files ignore it.
	unwatch := context.AfterFunc(ctx, func() { _ = file.SetReadDeadline(time.Now()) })
	return Read(path, &watched{ctx: ctx, in: file, progress: progress}, func() {
		unwatch()
		_ = file.Close() // it was only read
	})
}

// Read is Open for any source. Close calls closeSource, which must end a read that is waiting.
func Read(path string, source io.Reader, closeSource func()) (*File, error) {
	f := &File{closeSource: closeSource}
	in, err := f.decompress(bufio.NewReader(source))
	if err == nil {
		in, err = decodeText(bufio.NewReader(in))
	}
	if err == nil {
		in, err = f.convert(in)
	}
	if err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f.Reader = event.NewReader(path, in)
	return f, nil
}

// Close closes the file.
func (f *File) Close() {
	f.closeSource()
	if f.stopConverting != nil {
		f.stopConverting()
	}
	if f.compressed != nil {
		_ = f.compressed.Close()
	}
}

// Size returns the total size of the files, or 0 if one is a pipe.
func Size(paths ...string) (int64, error) {
	total, known := int64(0), true
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return 0, err
		}
		total, known = total+info.Size(), known && info.Mode().IsRegular()
	}
	if !known {
		return 0, nil
	}
	return total, nil
}

func (f *File) decompress(in *bufio.Reader) (io.Reader, error) {
	magic, err := peek(in, 4)
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		z, err := gzip.NewReader(in)
		return damaged{z, "gzip"}, blame("gzip", err)
	// A file from pzstd opens with a skippable frame.
	case string(magic) == "\x28\xb5\x2f\xfd", string(magic) == "\x50\x2a\x4d\x18":
		z, err := zstd.NewReader(in)
		if err == nil {
			f.compressed = z.IOReadCloser()
		}
		return damaged{z, "zstd"}, err
	}
	return in, err
}

// decodeText obeys a byte-order mark. Text without one is not copied.
func decodeText(in *bufio.Reader) (io.Reader, error) {
	mark, err := peek(in, 1)
	if len(mark) == 1 && mark[0] >= 0xef {
		return transform.NewReader(in, unicode.BOMOverride(transform.Nop)), nil
	}
	return in, err
}

func peek(in *bufio.Reader, n int) ([]byte, error) {
	start, err := in.Peek(n)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return start, err
}

// damaged says whose errors they are that a decompressor returns.
type damaged struct {
	in     io.Reader
	format string
}

func (d damaged) Read(p []byte) (int, error) {
	n, err := d.in.Read(p)
	return n, blame(d.format, err)
}

func blame(format string, err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return fmt.Errorf("cannot read the %s stream: %w", format, err)
}

// graceBytes is how much of a file is read whatever becomes of the context, so
// that which of two small logs is blamed never depends on timing.
const graceBytes = 1 << 20

type watched struct {
	ctx      context.Context
	in       io.Reader
	progress func(int64)
	total    int64
}

func (w *watched) Read(p []byte) (int, error) {
	if w.total > graceBytes && w.ctx.Err() != nil {
		return 0, w.ctx.Err()
	}
	n, err := w.in.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = w.ctx.Err()
	}
	w.total += int64(n)
	if w.progress != nil {
		w.progress(int64(n))
	}
	return n, err
}
