package event

import (
	"io"
	"strconv"

	"github.com/xeparity/xeparity/harness/internal/sid"
)

// flushSize is how much a Writer gathers before it writes.
const flushSize = 128 << 10

const lineEnd = "}}\n"

// Forever is the timeout of a wait that has none.
const Forever = -1

// Origin says where and when an event happened.
type Origin struct {
	TID   uint32
	LR    uint32 // the call site
	Cycle uint64
}

// Export is a kernel or XAM export, with the parts of its events that never
// change. Make one for each export and keep it.
type Export struct {
	importCall, call, result []byte
}

// NewExport prepares the events of one export.
func NewExport(module string, ordinal uint32, name string) *Export {
	named := string(AppendText([]byte(`"name":`), name))
	importCall := AppendText([]byte(`"module":`), module)
	importCall = strconv.AppendUint(append(importCall, `,"ord":`...), uint64(ordinal), 10)
	return &Export{
		importCall: append(importCall, ","+named...),
		call:       []byte(named + `,"args":[`),
		result:     []byte(named + `,"return_value":`),
	}
}

// Wait describes a wait.begin.
type Wait struct {
	Objects   []sid.ID
	TimeoutNS int64 // or Forever
	Alertable bool
	All       bool
}

// Writer writes an event log. It passes on whole lines only, so the log of an
// interrupted run stays readable. After a failed write it drops all events;
// Err and Flush report the failure.
type Writer struct {
	out     io.Writer
	err     error
	buf     []byte
	opening []byte // a line up to its kind

	threads map[uint32]*threadState
	current *threadState

	// The events of one call share their origin, so its text is kept.
	origin     Origin
	originText []byte
}

type threadState struct {
	tid  uint32
	next uint64
	// text is the line from the end of the kind to the end of the next index.
	// Counting in place is cheaper than formatting each index afresh.
	text []byte
}

// NewWriter starts a log with its header. engine names who writes it.
func NewWriter(out io.Writer, engine string) *Writer {
	opening := []byte(`{"schema_version":` + strconv.Itoa(SchemaVersion) + `,"engine":`)
	w := &Writer{
		out:     out,
		opening: append(AppendText(opening, engine), `,"kind":"`...),
		threads: map[uint32]*threadState{},
	}
	w.setOrigin(Origin{})
	w.end(strconv.AppendInt(append(w.begin(KindHeader, Origin{}), `"version":`...), SchemaVersion, 10))
	return w
}

// Describe adds keys to the header. It must come before any event or flush.
func (w *Writer) Describe(more ...Arg) {
	w.end(appendMore(w.buf[:len(w.buf)-len(lineEnd)], more))
}

// NextIndex returns the tid_event_idx that the thread's next event will get.
func (w *Writer) NextIndex(tid uint32) uint64 { return w.thread(tid).next }

// Call logs the import.call and kernel.call that open a call. args are the raw
// argument registers.
func (w *Writer) Call(at Origin, e *Export, args []uint64, resolved []Arg, more ...Arg) {
	w.end(append(w.begin(KindImportCall, at), e.importCall...))

	b := append(w.begin(KindKernelCall, at), e.call...)
	for i, v := range args {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendRegister(b, v)
	}
	b = append(b, `],"args_resolved":{`...)
	for i := range resolved {
		if i > 0 {
			b = append(b, ',')
		}
		b = resolved[i].append(b)
	}
	w.end(appendMore(append(b, '}'), more))
}

// Return logs the kernel.return that closes a call. Its status is the low word
// of value.
func (w *Writer) Return(at Origin, e *Export, value uint64, more ...Arg) {
	b := strconv.AppendUint(append(w.begin(KindKernelReturn, at), e.result...), value, 10)
	w.end(appendMore(appendWord(append(b, `,"status":`...), uint32(value)), more))
}

// HandleCreate logs a new object. handle is the guest pointer if the object is
// shared-global; name is empty if it has none.
func (w *Writer) HandleCreate(at Origin, id sid.ID, t sid.Type, handle uint32, name string) {
	b := appendID(append(w.begin(KindHandleCreate, at), `"handle_semantic_id":`...), id)
	b = strconv.AppendUint(append(b, `,"object_type":`...), uint64(t), 10)
	b = append(appendWord(append(b, `,"raw_handle_id":`...), handle), `,"object_name":`...)
	if name == "" {
		w.end(append(b, "null"...))
		return
	}
	w.end(AppendText(b, name))
}

// HandleDestroy logs the end of an object.
func (w *Writer) HandleDestroy(at Origin, id sid.ID, handle uint32) {
	b := appendID(append(w.begin(KindHandleDestroy, at), `"handle_semantic_id":`...), id)
	w.end(appendWord(append(b, `,"raw_handle_id":`...), handle))
}

// WaitBegin logs the start of a wait.
func (w *Writer) WaitBegin(at Origin, wait Wait) {
	b := appendIDs(append(w.begin(KindWaitBegin, at), `"handles_semantic_ids":`...), wait.Objects)
	b = strconv.AppendInt(append(b, `,"timeout_ns":`...), wait.TimeoutNS, 10)
	b = strconv.AppendBool(append(b, `,"alertable":`...), wait.Alertable)
	if wait.All {
		w.end(append(b, `,"wait_type":"all"`...))
		return
	}
	w.end(append(b, `,"wait_type":"any"`...))
}

// ThreadCreate logs that the origin's thread made another.
func (w *Writer) ThreadCreate(at Origin, child, entry uint32, more ...Arg) {
	b := strconv.AppendUint(append(w.begin(KindThreadCreate, at), `"child_tid":`...), uint64(child), 10)
	w.end(appendMore(appendWord(append(b, `,"entry_pc":`...), entry), more))
}

// ThreadExit logs the end of the origin's thread.
func (w *Writer) ThreadExit(at Origin, code uint32) {
	w.end(strconv.AppendUint(append(w.begin(KindThreadExit, at), `"exit_code":`...), uint64(code), 10))
}

// Event logs an event of any other kind, whose payload has at least one key.
func (w *Writer) Event(at Origin, kind string, first Arg, more ...Arg) {
	w.end(appendMore(first.append(w.begin(kind, at)), more))
}

// Err returns the first write error so far.
func (w *Writer) Err() error { return w.err }

// Flush writes the lines gathered so far and returns the first write error.
func (w *Writer) Flush() error {
	if w.err == nil && len(w.buf) > 0 {
		_, w.err = w.out.Write(w.buf)
	}
	w.buf = w.buf[:0]
	return w.err
}

// begin appends a line up to its first payload key.
func (w *Writer) begin(kind string, at Origin) []byte {
	if at != w.origin {
		w.setOrigin(at)
	}
	t := w.thread(at.TID)
	b := append(append(append(w.buf, w.opening...), kind...), t.text...)
	t.count()
	return append(b, w.originText...)
}

func (w *Writer) end(b []byte) {
	b = append(b, lineEnd...)
	w.buf = b
	if len(w.buf) >= flushSize {
		_ = w.Flush() // the error is kept
	}
}

func (w *Writer) setOrigin(at Origin) {
	b := strconv.AppendUint(append(w.originText[:0], `,"guest_cycle":`...), at.Cycle, 10)
	b = appendWord(append(b, `,"host_ns":0,"deterministic":true,"lr":`...), at.LR)
	b = append(b, `,"payload":{`...)
	w.origin, w.originText = at, b
}

func (w *Writer) thread(tid uint32) *threadState {
	if w.current != nil && w.current.tid == tid {
		return w.current
	}
	if w.current = w.threads[tid]; w.current == nil {
		text := strconv.AppendUint([]byte(`","tid":`), uint64(tid), 10)
		w.current = &threadState{tid: tid, text: append(text, `,"tid_event_idx":0`...)}
		w.threads[tid] = w.current
	}
	return w.current
}

// count moves on to the next index.
func (t *threadState) count() {
	t.next++
	i := len(t.text) - 1
	for ; t.text[i] == '9'; i-- {
		t.text[i] = '0'
	}
	if t.text[i] == ':' {
		t.text = append(t.text, '0')
		i++
	}
	t.text[i]++
}
