package record

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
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
	// HashDisc is called when a snapshot needs the hash of the guest's disc image.
	HashDisc func() (snapshot.Hash, error)
}

func (o Options) label() string { return cmp.Or(o.Label, "ours") }

func (o Options) snapshotFolder() string { return filepath.Join(o.SnapshotDir, o.label()) }

// Outputs lists the files that a session will write.
func (o Options) Outputs() []string {
	var paths []string
	if o.EventLog != "" {
		paths = append(paths, o.EventLog)
	}
	if o.SnapshotDir != "" {
		paths = append(paths, snapshot.Paths(o.snapshotFolder())...)
	}
	return paths
}

// Session is a machine and the recording of it.
type Session struct {
	*emu.Machine
	// Snapshot is nil until one has been taken.
	Snapshot snapshot.Encoded

	options  Options
	recorder *Recorder
	log      *os.File
	atEntry  bool
}

// Start boots a guest. It touches no output unless that succeeds.
func Start(guest *emu.Guest, config emu.Config, options Options) (*Session, error) {
	options.TakeSnapshot = options.TakeSnapshot || options.SnapshotDir != ""
	s := &Session{options: options}
	if options.TakeSnapshot || options.EventLog != "" {
		s.recorder = New(logWriter{s}, options.label())
		s.recorder.OnEntry = s.pauseAtEntry
		config.Observer = s.recorder
	}
	var err error
	if s.Machine, err = guest.Boot(config); err != nil {
		return nil, err
	}
	if options.SnapshotDir != "" {
		err = os.MkdirAll(options.SnapshotDir, 0o777) // the log may be meant to go there too
	}
	if err == nil && options.EventLog != "" {
		s.log, err = os.Create(options.EventLog)
	}
	if err != nil {
		s.Machine.Close()
		return nil, err
	}
	return s, nil
}

// logWriter writes to the session's log file, which is opened only after the boot.
type logWriter struct{ s *Session }

func (w logWriter) Write(lines []byte) (int, error) {
	if w.s.log == nil {
		return io.Discard.Write(lines)
	}
	return w.s.log.Write(lines)
}

func (s *Session) pauseAtEntry(t *kernel.Thread) {
	if s.atEntry = s.options.TakeSnapshot; s.atEntry {
		t.Pause()
	}
}

// Run is the machine's, and leaves the log whole up to where it stops. After a
// snapshot that is to end the run, the stop is kernel.Paused.
func (s *Session) Run(ctx context.Context, limit uint64) (kernel.Stop, error) {
	for {
		stop, err := s.Machine.Run(ctx, limit)
		if s.recorder != nil {
			err = cmp.Or(s.recorder.Flush(), err)
		}
		if err != nil || !s.atEntry {
			return stop, err
		}
		s.atEntry = false
		if err := s.takeSnapshot(stop.Thread, titleConfig(s.Machine)); err != nil || s.options.ExitAfterSnapshot {
			return stop, err
		}
	}
}

func (s *Session) takeSnapshot(t *kernel.Thread, config snapshot.Config) (err error) {
	o := s.options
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
	if state.VFS, err = fileState(s.Files); err != nil {
		return err
	}
	if s.Snapshot, err = state.Encode(time.Now()); err != nil || o.SnapshotDir == "" {
		return err
	}
	return s.Snapshot.Write(o.snapshotFolder())
}

// Close frees the machine and closes the log.
func (s *Session) Close() error {
	s.Machine.Close()
	if s.log == nil {
		return nil
	}
	return s.log.Close()
}
