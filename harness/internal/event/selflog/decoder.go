package selflog

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/until"
)

// The kinds of event for the title's own functions.
const (
	KindEnter = "function.enter"
	KindLeave = "function.leave"
)

// Recognise reports whether the start of a text holds records.
func Recognise(head []byte) bool { return bytes.Contains(head, []byte(Marker)) }

// Convert writes the records in a text as an event log.
func Convert(out io.Writer, in io.Reader) error {
	d := NewDecoder(out, "instrumented")
	d.saved = true
	_, err := io.Copy(d, in)
	return cmp.Or(err, d.Close())
}

// Start is what a title found before it ran.
type Start struct {
	Title
	Thread, StackStart, StackEnd uint32
	// Changed are the pieces of the image that were not as they were made.
	Changed []Piece
}

// Call is one call of an export. It is valid until the Decoder is next written to.
type Call struct {
	*Export
	Thread, Site, SP uint32
	Values           []uint64 // the arguments
	// Returned is set once the result and the outputs are.
	Returned bool
	Result   uint64
	Outputs  []abi.Captured

	events  *event.Export
	printed string
}

// Step is an entry to one of the title's functions, or a return from one.
type Step struct {
	Leaves bool
	// Site is the link register. Addr is the function, or the instruction that returns.
	Thread, Site, Addr uint32
	// Registers are f1, then r3, and at an entry r4 to r10.
	Registers []uint64
}

// Decoder is written a text, and writes the records in it as an event log.
type Decoder struct {
	// Until, if it has a point, ends the log with that call.
	Until until.Counter
	// These may be nil. OnCall sees each call as it starts and as it returns,
	// and OnText each line that holds no records, even after the log's end.
	OnCall func(*Call)
	OnStep func(*Step)
	OnText func(line []byte)

	// Start is nil until the title has started.
	Start *Start
	// Ended is set when the title has ended itself, and Exit if that was by returning.
	Ended bool
	Exit  *uint32

	lines
	saved    bool // the text is a user's file, to which a later run may have been appended
	stopped  bool
	err      error
	now      uint64 // the latest time base that a record has held
	log      *event.Writer
	exports  map[uint64]Call
	open     map[uint32]*Call // by stack pointer
	spare    []*Call
	found    []abi.Captured
	resolved []event.Arg
}

// NewDecoder starts an event log. engine names who ran the title.
func NewDecoder(out io.Writer, engine string) *Decoder {
	d := &Decoder{log: event.NewWriter(out, engine), exports: map[uint64]Call{}, open: map[uint32]*Call{}}
	d.lines = lines{record: d.decode, unfinished: map[uint32][]uint64{}}
	return d
}

// Reached reports whether the call of Until has been made.
func (d *Decoder) Reached() bool { return d.stopped || d.Until.Reached() }

// Stop makes this the point at which the log ends, in place of Until.
func (d *Decoder) Stop() { d.stopped, d.Until = true, until.Counter{} }

// Over reports whether the log is complete, or can go no further.
func (d *Decoder) Over() bool { return d.Reached() || d.Ended || d.err != nil }

// Write implements io.Writer. Its error stays.
func (d *Decoder) Write(text []byte) (int, error) {
	if d.err == nil {
		d.err = cmp.Or(d.write(text, d.scan), d.log.Err())
	}
	return len(text), d.err
}

func (d *Decoder) scan(line []byte) error {
	_, records, ok := bytes.Cut(line, []byte(Marker))
	switch {
	case ok && !d.Over():
		return d.line(records)
	case ok && d.saved:
		// Threads that outlive the title may leave any other fault.
		if err := d.line(records); errors.Is(err, errTwice) {
			return err
		}
	case !ok && d.OnText != nil:
		d.OnText(line)
	}
	return nil
}

// Drain reads the batch that a title has not printed, given its state and its text.
func (d *Decoder) Drain(state uint32, text []byte) {
	if !d.Over() && d.torn == nil && state>>LengthBits == d.batch {
		d.err = d.readBatch(text, state%(1<<LengthBits), false)
	}
}

// ErrNotStarted is for a text without the title's first record.
var ErrNotStarted = errors.New("the title logged nothing")

// Close ends the text, and writes out the rest of the log.
func (d *Decoder) Close() error {
	if len(d.partial) > 0 {
		_, _ = d.Write([]byte{'\n'}) // the error stays
	}
	if d.Start == nil {
		return cmp.Or(d.err, ErrNotStarted)
	}
	return cmp.Or(d.err, d.log.Flush())
}

// fields are what is left of a record.
type fields struct {
	rest  []uint64
	short bool
}

func (f *fields) take(n int) []uint64 {
	if n > len(f.rest) {
		f.rest, f.short = nil, true
		return make([]uint64, min(n, 32))
	}
	taken := f.rest[:n]
	f.rest = f.rest[n:]
	return taken
}

func (f *fields) word() uint32 { return uint32(f.take(1)[0]) }

func (f *fields) capture(into *abi.Captured) {
	*into = abi.Captured{Data: into.Data[:0], Held: true}
	switch holds := f.word(); holds {
	case HoldsNothing:
		into.Held = false
	case HoldsHash:
		into.Hashed, into.Size, into.Hash = true, f.word(), f.word()
	default:
		size := int(min(holds-HoldsBytes, abi.MaxText))
		for _, word := range f.take(size / 4) {
			into.Data = binary.BigEndian.AppendUint32(into.Data, uint32(word))
		}
		if odd := size % 4; odd != 0 {
			into.Data = binary.BigEndian.AppendUint32(into.Data, f.word()<<(32-8*odd))
			into.Data = into.Data[:len(into.Data)-4+odd]
		}
	}
}

func (d *Decoder) captures(f *fields, count int) []abi.Captured {
	for len(d.found) < count {
		d.found = append(d.found, abi.Captured{})
	}
	for i := range count {
		f.capture(&d.found[i])
	}
	return d.found[:count]
}

var errForeign = errors.New("its records are not in this release's form: instrument the title again")

func (d *Decoder) decode(sp uint32, numbers []uint64) (err error) {
	f := &fields{rest: numbers}
	switch kind := f.word(); {
	case d.Over():
		return nil
	case (kind == RecordStart) != (d.Start == nil):
		return errLost
	case kind == RecordStart:
		d.start(f)
	case kind == RecordCall:
		err = d.call(sp, f)
	case kind == RecordReturn:
		err = d.finish(sp, f)
	case kind == RecordEnter, kind == RecordLeave:
		d.step(kind == RecordLeave, f)
	case kind == RecordEnd:
		d.Ended, d.Exit = true, new(f.word())
		d.log.ThreadExit(d.origin(d.Start.Thread, 0), *d.Exit)
	default:
		return errForeign
	}
	if err == nil && (f.short || len(f.rest) > 0) {
		return errForeign
	}
	return err
}

func (d *Decoder) start(f *fields) {
	s := &Start{Thread: f.word(), StackStart: f.word(), StackEnd: f.word(), Title: Title{Base: f.word(), Size: f.word(), Entry: f.word()}}
	for i := 0; i < len(s.Canonical); i += 4 {
		binary.BigEndian.PutUint32(s.Canonical[i:], f.word())
	}
	var skipped []string
	for _, code := range f.take(int(f.word())) {
		if e := exportCoded(code); e != nil {
			s.Skipped, skipped = append(s.Skipped, uint32(code)), append(skipped, e.Name)
		}
	}
	for len(f.rest) > 0 {
		s.Changed = append(s.Changed, Piece{f.word(), f.word(), f.word()})
	}
	d.Start = s
	d.log.Describe(event.Text("holds", "args sites inputs outputs printed"),
		event.Text("omits", event.KindThreadExit), event.Text("omits_calls", strings.Join(skipped, " ")),
		event.Word("image_start", s.Base), event.Word("image_end", s.Base+s.Size),
		event.Word("stack_start", s.StackStart), event.Word("stack_end", s.StackEnd))
}

func (d *Decoder) origin(thread, site uint32) event.Origin {
	return event.Origin{TID: thread, LR: site, Cycle: d.now}
}

// readTime never lets the time go back, as it would where a thread was set aside between reading and
// logging it. A wait starts after its call is logged, so none seems shorter for that.
func (d *Decoder) readTime(c *Call, f *fields) {
	if c.Timed() {
		d.now = max(d.now, f.take(1)[0])
	}
}

// newCall returns nil for a code that is not in the table.
func (d *Decoder) newCall(code uint64) *Call {
	blank, ok := d.exports[code]
	if !ok {
		e := exportCoded(code)
		if e == nil || uint64(e.Code()) != code {
			return nil
		}
		blank = Call{Export: e, events: event.NewExport(e.Module, uint32(e.Ordinal), e.Name)}
		d.exports[code] = blank
	}
	if len(d.spare) == 0 {
		d.spare = append(d.spare, new(Call))
	}
	c := d.spare[len(d.spare)-1]
	d.spare, blank.Values = d.spare[:len(d.spare)-1], c.Values[:0]
	*c = blank
	return c
}

func (d *Decoder) call(sp uint32, f *fields) error {
	c := d.newCall(uint64(f.word()))
	if c == nil {
		return errForeign
	}
	c.Thread, c.Site, c.SP = f.word(), f.word()^SiteBias, sp
	c.Values = append(c.Values, f.take(len(c.Args))...)
	found := d.captures(f, len(c.In))
	d.readTime(c, f)
	d.resolved = event.Resolve(d.resolved[:0], c.Signature, c.Values, found, nil)
	d.log.Call(d.origin(c.Thread, c.Site), c.events, c.Values, d.resolved, event.Word("sp", sp), event.Inputs(c.Signature, found))
	if c.Traits&abi.Prints != 0 && len(found) > 0 {
		c.printed = event.TextOf(&c.In[0], &found[0])
	}
	d.Until.Add(c.Name)
	d.Ended = c.Traits&abi.EndsTitle != 0 || c.Traits&abi.NoReturn != 0 && c.Thread == d.Start.Thread
	if d.OnCall != nil {
		d.OnCall(c)
	}
	switch {
	case c.Traits&abi.Frames == 0:
		d.open[sp] = c
	case c.Signature.Result.Kind == abi.KindUnused: // the shim saw no return, but there is nothing to know of it
		d.log.Return(d.origin(c.Thread, c.Site), c.events, 0)
	}
	return nil
}

func (d *Decoder) finish(sp uint32, f *fields) error {
	c := d.open[sp]
	if c == nil {
		return fmt.Errorf("%w: it returns from a call that was not made", errLost)
	}
	delete(d.open, sp)
	d.spare = append(d.spare, c)
	c.Returned, c.Result, c.Outputs = true, f.take(1)[0], d.captures(f, len(c.Out))
	d.readTime(c, f)
	if c.Formats() {
		var text abi.Captured
		f.capture(&text)
		c.printed = string(text.Data)
	}
	if d.OnCall != nil {
		d.OnCall(c)
	}
	if child, ok := c.Child(); ok {
		d.log.ThreadCreate(d.origin(c.Thread, c.Site), child, uint32(c.Values[c.Start.Index]), event.Word("ctx_ptr", uint32(c.Values[c.Context.Index])))
	}
	for i := range c.Out {
		if c.Values[c.Out[i].Arg] == 0 { // the shim gave its own room
			c.Outputs[i].Held = false
		}
	}
	if c.Traits&abi.Prints != 0 {
		d.log.Return(d.origin(c.Thread, c.Site), c.events, c.Result, event.Text("printed", c.printed))
	} else {
		d.log.Return(d.origin(c.Thread, c.Site), c.events, c.Result, event.Outputs(c.Signature, c.Outputs))
	}
	return nil
}

// Child returns the thread that a call has started, if it has.
func (c *Call) Child() (tid uint32, ok bool) {
	i := c.NewThread()
	if i < 0 || !c.Returned || len(c.Outputs[i].Data) != 4 {
		return 0, false
	}
	return binary.BigEndian.Uint32(c.Outputs[i].Data), true
}

func (d *Decoder) step(leaves bool, f *fields) {
	s := Step{Leaves: leaves, Thread: f.word(), Site: f.word() ^ SiteBias, Addr: f.word() ^ SiteBias}
	kind, names := KindEnter, StepRegisters
	if leaves {
		kind, names = KindLeave, names[:2]
	}
	s.Registers = f.take(len(names))
	d.resolved = d.resolved[:0]
	for i, name := range names {
		d.resolved = append(d.resolved, event.Uint(name, s.Registers[i]))
	}
	d.log.Event(d.origin(s.Thread, s.Site), kind, event.Word("pc", s.Addr), d.resolved...)
	if d.OnStep != nil {
		d.OnStep(&s)
	}
}

// StepRegisters names a Step's Registers.
var StepRegisters = []string{"f1", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10"}
