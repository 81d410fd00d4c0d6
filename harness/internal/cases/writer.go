package cases

import (
	"encoding/binary"
	"io"

	"github.com/xeparity/xeparity/emu/ppc"
)

// Writer writes a file: its code and functions, then paths and the cases that ran them.
// It does not check for errors, which w must remember.
type Writer struct {
	w    io.Writer
	body []byte
	last ppc.State // before the last case, from which the next one's registers are told apart
}

// NewWriter starts a file.
func NewWriter(w io.Writer) *Writer {
	_, _ = io.WriteString(w, magic)
	return &Writer{w: w}
}

func (w *Writer) words(words ...uint32) {
	for _, word := range words {
		w.body = binary.BigEndian.AppendUint32(w.body, word)
	}
}

func (w *Writer) bytes(b []byte) {
	w.words(uint32(len(b)))
	w.body = append(w.body, b...)
}

func (w *Writer) flush(tag string) {
	_, _ = w.w.Write(binary.BigEndian.AppendUint32([]byte(tag), uint32(len(w.body))))
	_, _ = w.w.Write(w.body)
	w.body = w.body[:0]
}

// Code writes a section of code, for those who replay on an emulator.
func (w *Writer) Code(addr uint32, code []byte) {
	w.words(addr)
	w.bytes(code)
	w.flush(tagCode)
}

// Function writes the next function, in order of address.
func (w *Writer) Function(f Function) {
	w.words(f.Start, f.End)
	w.bytes([]byte(f.Name))
	w.flush(tagFunction)
}

// Path writes the next path, with a line of disassembly for each instruction.
func (w *Writer) Path(p Path, listing string) {
	w.words(p.Start, p.Site, p.Next, uint32(p.Edge))
	w.bytes([]byte(listing))
	w.flush(tagPath)
}

// Case writes a case.
func (w *Writer) Case(c *Case) {
	var madeUp uint32
	if c.MadeUp {
		madeUp = 1
	}
	w.words(c.Before.PC, madeUp, c.Length, c.StackLow, uint32(len(c.Paths)))
	w.words(c.Paths...)
	w.changes(&w.last, &c.Before)
	w.changes(&c.Before, &c.After)
	w.last = c.Before
	w.spans(c.Reads)
	w.spans(c.Writes)
	w.words(uint32(len(c.Calls)))
	for _, call := range c.Calls {
		w.words(call.Thunk, uint32(call.Result>>32), uint32(call.Result), uint32(len(call.Args)))
		for _, arg := range call.Args {
			w.words(arg.Value, arg.Mask)
		}
		w.spans(call.Given)
		w.spans(call.Writes)
	}
	w.flush(tagCase)
}

// endOfRegisters follows the last change.
const endOfRegisters = 0xFF

// changes writes a byte that numbers each register that differs, and its value at its own size.
func (w *Writer) changes(from, to *ppc.State) {
	for n, r := range registers {
		if v := r.Get(to); v != r.Get(from) {
			w.body = append(append(w.body, byte(n)), v.Bytes(r.Size())...)
		}
	}
	w.body = append(w.body, endOfRegisters)
}

// spans writes their count, then for each its address, a byte for Float, and its bytes.
func (w *Writer) spans(spans []Span) {
	w.words(uint32(len(spans)))
	for _, s := range spans {
		w.words(s.Addr)
		w.body = append(w.body, s.Float)
		w.bytes(s.Bytes)
	}
}

// End writes the record without which a file is known to be cut short.
func (w *Writer) End() { w.flush(tagEnd) }
