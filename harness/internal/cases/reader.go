package cases

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/xeparity/xeparity/emu/ppc"
)

// maxStack is more of the stack than any case uses.
const maxStack = 16 << 20

var (
	errFormat  = errors.New(`not a file that "xeparity capture" wrote`)
	errCorrupt = errors.New("the file of cases is cut short or corrupt")
)

// Reader reads a file's cases in order.
type Reader struct {
	// Code and Functions are whole once Next has returned a case.
	Code      []Span
	Functions []Function

	r      *bufio.Reader
	record bytes.Buffer
	last   ppc.State
}

// NewReader checks that r holds cases.
func NewReader(r io.Reader) (*Reader, error) {
	reader := &Reader{r: bufio.NewReaderSize(r, 1<<16)}
	start, err := reader.r.Peek(len(magic))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if string(start) != magic {
		return nil, errFormat
	}
	_, err = reader.r.Discard(len(magic))
	return reader, err
}

// Next returns the next case, whose bytes last until the call after, or nil at the end.
func (r *Reader) Next() (*Case, error) {
	for {
		var head [8]byte
		_, err := io.ReadFull(r.r, head[:])
		if r.record.Reset(); err == nil {
			_, err = io.CopyN(&r.record, r.r, int64(binary.BigEndian.Uint32(head[4:])))
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, errCorrupt
		} else if err != nil {
			return nil, err
		}
		var c *Case
		f := fields{rest: r.record.Bytes()}
		switch string(head[:4]) {
		case tagEnd:
			return nil, nil
		case tagCode:
			r.Code = append(r.Code, Span{Addr: f.word(), Bytes: bytes.Clone(f.bytes())})
		case tagFunction:
			r.Functions = append(r.Functions, Function{f.word(), f.word(), string(f.bytes())})
		case tagCase:
			c = f.oneCase(&r.last)
		}
		if f.bad {
			return nil, errCorrupt
		} else if c != nil {
			return c, nil
		}
	}
}

// fields takes a record apart. Past its end it gives zeros, and sets bad.
type fields struct {
	rest []byte
	bad  bool
}

func (f *fields) take(n uint32) []byte {
	if uint64(n) > uint64(len(f.rest)) {
		f.rest, f.bad = nil, true
		return make([]byte, min(n, ppc.VectorSize))
	}
	taken := f.rest[:n]
	f.rest = f.rest[n:]
	return taken
}

func (f *fields) word() uint32  { return binary.BigEndian.Uint32(f.take(4)) }
func (f *fields) bytes() []byte { return f.take(f.word()) }

// list reads a count, and that many things.
func list[T any](f *fields, read func() T) (all []T) {
	for n := f.word(); n > 0 && !f.bad; n-- {
		all = append(all, read())
	}
	return all
}

func (f *fields) spans() []Span {
	return list(f, func() Span { return Span{Addr: f.word(), Float: f.take(1)[0], Bytes: f.bytes()} })
}

func (f *fields) changes(s *ppc.State) {
	for n := f.take(1)[0]; n != endOfRegisters && !f.bad; n = f.take(1)[0] {
		if f.bad = int(n) >= len(registers); !f.bad {
			r := registers[n]
			r.Set(s, ppc.Value{}.WithLow(f.take(uint32(r.Size()))))
		}
	}
}

func (f *fields) oneCase(last *ppc.State) *Case {
	last.PC = f.word()
	c := &Case{MadeUp: f.word() != 0, Length: f.word(), StackLow: f.word(), Paths: list(f, f.word)}
	f.changes(last)
	c.Before, c.After = *last, *last
	f.changes(&c.After)
	c.After.PC = uint32(c.Before.LR) &^ 3
	f.bad = f.bad || uint32(c.Before.GPR[1])-c.StackLow > maxStack
	c.Reads, c.Writes = f.spans(), f.spans()
	c.Calls = list(f, func() Call {
		return Call{
			Thunk: f.word(), Result: uint64(f.word())<<32 | uint64(f.word()),
			Args: list(f, func() Arg { return Arg{f.word(), f.word()} }), Given: f.spans(), Writes: f.spans(),
		}
	})
	return c
}
