package record

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/harness/internal/ending"
	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
	"github.com/xeparity/xeparity/harness/internal/until"
)

// Options are the cvars: what to record of a run. The zero value records
// nothing, and leaves the machine with no observer.
type Options struct {
	Label    string // "ours" or "canary"; the first by default
	EventLog string // a path

	// TakeSnapshot keeps a snapshot in the session. SnapshotDir implies it, and
	// writes the snapshot there too, in a folder named after Label.
	TakeSnapshot      bool
	SnapshotDir       string
	ExitAfterSnapshot bool
	DumpSections      bool
	SnapshotAt        Moment
	Durability        outfile.Durability
	// HashDisc is called when a snapshot needs the hash of the guest's disc image.
	HashDisc func() (snapshot.Hash, error)

	// Probes are code addresses. OnProbe is called as a thread is about to run one.
	Probes  []uint32
	OnProbe func(m *emu.Machine, t *kernel.Thread)
	// OnOverwrite is called before each write to what Watches cover.
	Watches     []mem.Watch
	OnOverwrite func(m *emu.Machine, w mem.Overwrite)
	// Event, if set, pauses the run as soon as that event is logged.
	Event *EventID
	// Until ends the run once that call is made, as a limit of that many instructions would.
	Until until.Point
	// Monitor follows each thread's calls, for End and Trace.
	Monitor bool
}

// Moment is when a snapshot is taken. The zero value is at entry.
type Moment struct {
	Count uint64      // once so many instructions have retired
	Addr  uint32      // or else, when a thread is first about to run this one
	Call  until.Point // or else, as a thread makes this call
}

// EventID names an event by its tid and tid_event_idx.
type EventID struct {
	Thread uint32
	Index  uint64
}

func (e EventID) String() string { return fmt.Sprintf("%d:%d", e.Thread, e.Index) }

func (o Options) label() string { return cmp.Or(o.Label, "ours") }

// SnapshotFolder returns where the snapshot's files go.
func (o Options) SnapshotFolder() string { return filepath.Join(o.SnapshotDir, o.label()) }

// Outputs lists the files that a session will write.
func (o Options) Outputs() []string {
	var paths []string
	if o.EventLog != "" {
		paths = append(paths, o.EventLog)
	}
	if o.SnapshotDir != "" {
		paths = append(paths, snapshot.Paths(o.SnapshotFolder())...)
	}
	return paths
}

// Session is a machine and the recording of it.
type Session struct {
	*emu.Machine
	// Snapshot is nil until one has been taken.
	Snapshot snapshot.Encoded
	// AtEvent is set when Run has returned because of Options.Event.
	AtEvent bool

	options  Options
	recorder *Recorder
	monitor  monitor
	output   ending.Output
	log      logFile
	// limit is lowered at Options.Until.
	limit   uint64
	atEntry bool
	// title is the image as it stood at entry, from then until the snapshot is taken.
	title *snapshot.Config
}

// Start boots a guest. It touches no output unless that succeeds.
func Start(guest *emu.Guest, config emu.Config, options Options) (*Session, error) {
	options.TakeSnapshot = options.TakeSnapshot || options.SnapshotDir != ""
	s := &Session{options: options, limit: emu.Unbounded}
	config.Debug = outputWriter{s, config.Debug}
	if options.TakeSnapshot || options.EventLog != "" || options.Event != nil {
		s.recorder = New(&s.log, options.label())
		s.recorder.OnEntry = s.pauseAtEntry
		if options.Event != nil {
			s.recorder.OnEvents = s.pauseAtEvent
		}
		config.Observer = s.recorder
	}
	if options.Monitor || !options.Until.IsZero() || !options.SnapshotAt.Call.IsZero() {
		s.monitor = monitor{
			Observer: cmp.Or[kernel.Observer](config.Observer, kernel.NoObserver{}),
			end:      callCounter{Counter: until.Counter{Point: options.Until}},
			snapshot: callCounter{Counter: until.Counter{Point: options.SnapshotAt.Call}},
		}
		config.Observer = &s.monitor
	}
	var err error
	if s.Machine, err = guest.Boot(config); err != nil {
		return nil, err
	}
	s.monitor.activity = ending.NewActivity(s.Kernel)
	if options.SnapshotDir != "" {
		err = os.MkdirAll(options.SnapshotDir, 0o777) // the log may be meant to go there too
	}
	if err == nil && options.EventLog != "" {
		err = s.log.open(options.EventLog)
	}
	if err != nil {
		s.Machine.Close()
		return nil, err
	}
	for _, addr := range options.Probes {
		s.Space.SetBreakpoint(addr, true)
	}
	for _, w := range options.Watches {
		s.Space.SetWatch(w, true)
	}
	if len(options.Watches) > 0 {
		s.Space.OnOverwrite(func(o mem.Overwrite) { options.OnOverwrite(s.Machine, o) })
	}
	return s, nil
}

func (s *Session) pauseAtEntry(t *kernel.Thread) {
	if s.options.TakeSnapshot {
		s.atEntry = true
		t.Pause()
	}
}

func (s *Session) pauseAtEvent(t *kernel.Thread) {
	if e := s.options.Event; t.ID == e.Thread && s.Logged(t.ID) > e.Index {
		s.AtEvent, s.recorder.OnEvents = true, nil
		t.Pause()
	}
}

// Logged returns how many events a thread has logged, in a session that records.
func (s *Session) Logged(tid uint32) uint64 { return s.recorder.Logged(tid) }

// Run is the machine's, and leaves the log whole up to where it stops. After a
// snapshot that is to end the run, and at Options.Event, the stop is kernel.Paused.
func (s *Session) Run(ctx context.Context, limit uint64) (kernel.Stop, error) {
	s.AtEvent = false
	stop, err := s.run(ctx, limit)
	if s.recorder != nil {
		err = cmp.Or(s.recorder.Flush(), err)
	}
	return stop, err
}

func (s *Session) run(ctx context.Context, limit uint64) (kernel.Stop, error) {
	o := &s.options
	for {
		limit = min(limit, s.limit)
		pause := limit
		if s.title != nil && o.SnapshotAt.Count != 0 {
			pause = min(limit, o.SnapshotAt.Count)
		}
		stop, err := s.Machine.Run(ctx, pause)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return stop, err
		}
		handled := s.handle(stop)
		if s.snapshotDue(stop) {
			handled = stop.Kind != kernel.Budget || pause < limit
			if err := s.takeSnapshot(stop.Thread); err != nil || o.ExitAfterSnapshot {
				stop.Kind, stop.Reason = kernel.Paused, "snapshot taken"
				return stop, err
			}
		}
		if s.AtEvent {
			stop.Reason = "event " + o.Event.String()
		}
		if !handled {
			return stop, nil
		}
	}
}

// handle deals with a stop that the session itself has caused, and reports whether it was one.
func (s *Session) handle(stop kernel.Stop) bool {
	o := &s.options
	switch {
	case s.atEntry:
		s.atEntry, s.title = false, new(titleConfig(s.Machine))
		if o.SnapshotAt.Addr != 0 {
			s.Space.SetBreakpoint(o.SnapshotAt.Addr, true)
		}
		return true
	case s.monitor.end.due:
		s.monitor.end.due, s.limit = false, s.Kernel.Counts().Instructions
		return true
	case stop.Kind == kernel.Breakpoint && slices.Contains(o.Probes, stop.PC):
		o.OnProbe(s.Machine, stop.Thread)
		return true
	}
	return stop.Kind == kernel.Watchpoint && slices.Contains(o.Watches, stop.Watch)
}

func (s *Session) snapshotDue(stop kernel.Stop) bool {
	switch at := s.options.SnapshotAt; {
	case s.title == nil:
		return false
	case !at.Call.IsZero():
		return s.monitor.snapshot.due
	case at.Addr != 0:
		return stop.Kind == kernel.Breakpoint && stop.PC == at.Addr
	default:
		return at.Count == 0 || stop.Kind == kernel.Budget && s.Kernel.Counts().Instructions == at.Count
	}
}

func (s *Session) takeSnapshot(t *kernel.Thread) (err error) {
	o, config := s.options, *s.title
	s.title = nil
	if o.SnapshotAt != (Moment{}) { // at entry it is 0, whatever DLLs have run
		config.Instruction = s.Kernel.Counts().Instructions
	}
	if addr := o.SnapshotAt.Addr; addr != 0 {
		s.Space.SetBreakpoint(addr, slices.Contains(o.Probes, addr))
	}
	config.Cvars = map[string]any{"phase_b_snapshot_and_exit": o.ExitAfterSnapshot, "phase_b_dump_section_content": o.DumpSections}
	if s.Guest.Medium.IsDisc() {
		config.DiscSHA256 = new(snapshot.Hash)
		if *config.DiscSHA256, err = o.HashDisc(); err != nil {
			return err
		}
	}
	state := snapshot.Snapshot{
		Engine: o.label(), Config: config, CPU: cpuState(t),
		Memory: memoryState(s.Machine, t, o.DumpSections), Kernel: s.recorder.kernelState(s.Machine),
	}
	if o.SnapshotAt != (Moment{}) {
		addPages(&state, s.Machine, o.DumpSections)
	}
	if state.VFS, err = fileState(s.Files); err != nil {
		return err
	}
	if s.Snapshot, err = state.Encode(time.Now()); err != nil || o.SnapshotDir == "" {
		return err
	}
	return s.Snapshot.Write(o.SnapshotFolder(), o.Durability)
}

// Close frees the machine and closes the log.
func (s *Session) Close() error {
	s.Machine.Close()
	return s.log.close()
}
