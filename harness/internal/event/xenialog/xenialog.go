// Package xenialog turns the debug log of an unmodified Xenia into an event log.
// That has each call with its arguments, and who made which thread, but no
// results, call sites or times.
package xenialog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/event/scan"
)

// Flags make Xenia log every call that it can.
const Flags = "--log_level=3 --log_high_frequency_kernel_calls=true --log_string_format_kernel_calls=true"

// HashKey is where the header has the title's Module Hash, as HashText spells it.
const HashKey = "module_hash"

// HashText spells a Module Hash so that no reader takes it for a number or an id.
func HashText(hash uint64) string { return fmt.Sprintf("XXH3:%016X", hash) }

// formatting are the exports that are logged only with a flag of their own.
var formatting = strings.Fields("sprintf _snprintf swprintf _snwprintf vsprintf _vsnprintf vswprintf _vsnwprintf _vscwprintf")

var (
	prefixedLine = regexp.MustCompile(`(?m)^\S> [0-9A-F]{8} `)
	newThread    = regexp.MustCompile(`^XThread([0-9A-F]{8}) \(([0-9A-F]{1,8})\) Stack: ([0-9A-F]{8})-([0-9A-F]{8})`)
	module       = regexp.MustCompile(`(?s)^Module .*?Module Hash: ([0-9A-F]{16}).*?Load Address: ([0-9A-F]{8})\s+Image Size: ([0-9A-F]{8})`)
)

// Recognise reports whether a log that starts so is Xenia's.
func Recognise(head []byte) bool { return prefixedLine.Match(head) }

type thread struct {
	tid  uint32
	next uint64
	// child is what its latest call says of the thread that it is making.
	child []byte
}

type converter struct {
	out *bufio.Writer
	// header is the payload so far of the first line, and nil once that is written.
	header  []byte
	threads map[uint32]*thread // by handle, which is reused
	unknown thread

	hasModule, hasMain bool
	// What shows that the flags were given.
	debugCalls, madeSection, enteredSection bool

	signatures map[string]*abi.Signature
	args       []argument
}

// Convert writes Xenia's log as JSON Lines.
func Convert(out io.Writer, in io.Reader) error {
	lines := bufio.NewReaderSize(in, scan.MaxLine)
	head, _ := lines.Peek(scan.MaxLine) // an error comes again when the lines are read
	c := converter{
		out: bufio.NewWriterSize(out, 64<<10), header: header(head),
		threads: map[uint32]*thread{}, signatures: map[string]*abi.Signature{},
	}
	switch err := eachRecord(lines, c.read); {
	case err != nil:
		return err
	case !c.debugCalls && !c.hasMain:
		return errors.New("this log of Xenia's ends before a title starts: run it for longer, with " + Flags)
	case !c.debugCalls:
		return errors.New("this log of Xenia's has no kernel calls: run it with " + Flags)
	case c.madeSection && !c.enteredSection && c.signatures["RtlImageXexHeaderField"] != nil: // as the kit's start-up code does
		return errors.New("this log of Xenia's lacks the frequent calls: run it with " + Flags)
	}
	return c.out.Flush()
}

func header(head []byte) []byte {
	omitted := strings.Join(formatting, " ")
	for _, name := range formatting {
		if bytes.Contains(head, []byte(" "+name+"(")) {
			omitted = ""
		}
	}
	return fmt.Appendf(nil, `"version":%d,"holds":"args printed","omits":%q,"omits_calls":%q`, event.SchemaVersion, strings.Join([]string{
		event.KindImportCall, event.KindKernelReturn, event.KindHandleCreate, event.KindHandleDestroy, event.KindWaitBegin, event.KindThreadExit,
	}, " "), omitted)
}

func (c *converter) read(r *record) error {
	const printed, missing = "(DbgPrint) ", "undefined extern call to "
	switch {
	case r.level == '!' && bytes.HasPrefix(r.text, []byte(missing)):
		// An address, then the name.
		if fields := bytes.Fields(r.text[len(missing):]); len(fields) >= 2 {
			return c.call(r, string(fields[1]), nil)
		}
	case r.level != 'd' && r.level != 'i':
	case bytes.HasPrefix(r.text, []byte(printed)):
		_ = c.end(append(c.begin(c.thread(r), event.KindKernelCall), `"name":"DbgPrint"`...)) // the writer keeps its error
		b := append(c.begin(c.thread(r), event.KindKernelReturn), `"name":"DbgPrint","printed":`...)
		return c.end(event.AppendText(b, string(bytes.TrimRight(r.text[len(printed):], "\n"))))
	case bytes.HasPrefix(r.text, []byte("XThread")):
		return c.create(r)
	case bytes.HasPrefix(r.text, []byte("Module ")):
		c.describeTitle(r.text)
	default:
		name, args, ok := bytes.Cut(bytes.TrimRight(r.text, "\n"), []byte("("))
		if ok && c.isExport(name) {
			c.debugCalls = c.debugCalls || r.level == 'd'
			return c.call(r, string(name), bytes.TrimSuffix(args, []byte(")")))
		}
	}
	return nil
}

func (c *converter) isExport(name []byte) bool {
	if _, known := c.signatures[string(name)]; known {
		return true
	}
	if bytes.IndexByte(name, ' ') >= 0 {
		return false
	}
	_, ok := abi.ByName(string(name))
	if ok {
		c.signatures[string(name)] = abi.SignatureOf(string(name))
	}
	return ok
}

// describeTitle reads the first module's headers. Later ones are its libraries.
func (c *converter) describeTitle(text []byte) {
	if m := module.FindSubmatch(text); m != nil && !c.hasModule && c.header != nil {
		c.hasModule = true
		c.header = fmt.Appendf(c.header, `,%q:%q,"image_start":"0x%s","image_end":"%#x"`, HashKey, HashText(hex(m[1])), m[2], hex(m[2])+hex(m[3]))
	}
}

func hex(digits []byte) uint64 {
	n, _ := strconv.ParseUint(string(digits), 16, 64) // a pattern has checked them
	return n
}

func (c *converter) thread(r *record) *thread {
	if t := c.threads[r.handle]; t != nil {
		return t
	}
	return &c.unknown
}

// create reads the line that a thread's creator writes.
func (c *converter) create(r *record) error {
	m := newThread.FindSubmatch(r.text)
	if m == nil {
		return nil
	}
	if len(c.threads) == event.MaxThreads {
		return fmt.Errorf("line %d: there are more than %d threads", r.line, event.MaxThreads)
	}
	const guestHandles = 0xF8000000
	handle, parent := uint32(hex(m[1])), c.threads[r.handle]
	c.threads[handle] = &thread{tid: uint32(hex(m[2]))}
	stack := fmt.Sprintf(`,"stack_start":"0x%s","stack_end":"0x%s"`, m[3], m[4])
	switch {
	case handle < guestHandles:
	case parent != nil:
		b := fmt.Appendf(c.begin(parent, event.KindThreadCreate), `"child_tid":%d%s%s`, hex(m[2]), parent.child, stack)
		return c.end(b)
	case !c.hasMain && c.header != nil:
		c.hasMain, c.header = true, append(c.header, stack...)
	}
	return nil
}

func (c *converter) call(r *record, name string, text []byte) error {
	t, s := c.thread(r), c.signatures[name]
	c.madeSection = c.madeSection || name == "RtlInitializeCriticalSection"
	c.enteredSection = c.enteredSection || name == "RtlEnterCriticalSection"
	c.args = parseArguments(c.args[:0], text, s)

	b := event.AppendText(append(c.begin(t, event.KindKernelCall), `"name":`...), name)
	b = append(b, `,"args":[`...)
	for _, a := range c.args {
		b = append(strconv.AppendUint(append(b, `"0x`...), a.value, 16), `",`...)
	}
	b = append(bytes.TrimSuffix(b, []byte(",")), ']')
	if t.child = t.child[:0]; s != nil {
		b = c.appendInputs(b, "args_resolved", s, true)
		b = c.appendInputs(b, "in", s, false)
		t.child = c.appendRole(c.appendRole(t.child, "entry_pc", s.Start), "ctx_ptr", s.Context)
	}
	return c.end(b)
}

// appendInputs adds what Xenia shows of the memory that a call reads: its text, or all else.
func (c *converter) appendInputs(b []byte, key string, s *abi.Signature, text bool) []byte {
	opening := `,"` + key + `":{`
	for i := range s.In {
		in := &s.In[i]
		if in.IsText() != text || int(in.Arg) >= len(c.args) || c.args[in.Arg].detail == nil {
			continue
		}
		read := c.args[in.Arg].word
		if text {
			read = c.args[in.Arg].text
		}
		if value, ok := read(in); ok {
			b = event.AppendText(append(event.AppendText(append(b, opening...), in.Name), ':'), string(value))
			opening = ","
		}
	}
	if opening == "," {
		b = append(b, '}')
	}
	return b
}

func (c *converter) appendRole(b []byte, key string, role abi.Ref) []byte {
	if role.Place != abi.InArgument || role.Index >= len(c.args) {
		return b
	}
	return fmt.Appendf(b, `,%q:"%#x"`, key, c.args[role.Index].value)
}

// begin starts a line, up to its payload's first key.
func (c *converter) begin(t *thread, kind string) []byte {
	if header := c.header; header != nil {
		c.header = nil
		_ = c.end(append(c.begin(&thread{}, event.KindHeader), header...)) // the writer keeps its error
	}
	b := append(append(append(c.out.AvailableBuffer(), `{"kind":"`...), kind...), `","tid":`...)
	b = append(strconv.AppendUint(b, uint64(t.tid), 10), `,"tid_event_idx":`...)
	b = strconv.AppendUint(b, t.next, 10)
	t.next++
	return append(b, `,"payload":{`...)
}

func (c *converter) end(line []byte) error {
	_, err := c.out.Write(append(line, "}}\n"...))
	return err
}
