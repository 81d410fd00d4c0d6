package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/vfs"
	"github.com/xeparity/xeparity/harness/internal/record"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// cvarFlags switch the instruments on. The aliases and variables are the ones that xenia-rs takes.
type cvarFlags struct {
	SnapshotDir        string `type:"output" aliases:"phase-b-snapshot-dir" env:"XENIA_PHASE_B_SNAPSHOT_DIR" placeholder:"DIR" help:"Write a snapshot at the entry point, to DIR/ours."`
	Label              string `enum:"ours,canary" default:"ours" placeholder:"ours|canary" help:"The snapshot's folder, and the engine's name in it and in the log."`
	SnapshotAndExit    bool   `aliases:"phase-b-snapshot-and-exit" env:"XENIA_PHASE_B_SNAPSHOT_AND_EXIT" help:"End the run once the snapshot is written."`
	DumpSectionContent bool   `aliases:"phase-b-dump-section-content" env:"XENIA_PHASE_B_DUMP_SECTION_CONTENT" help:"Put the image's bytes in the snapshot, and after entry those of all memory."`
	EventLog           string `type:"output" aliases:"phase-a-event-log" placeholder:"FILE" help:"Log kernel events to FILE, compressed if its name ends in .zst."`
}

func (f cvarFlags) options(t *title) record.Options {
	return record.Options{
		Label: f.Label, EventLog: f.EventLog, SnapshotDir: f.SnapshotDir,
		ExitAfterSnapshot: f.SnapshotAndExit, DumpSections: f.DumpSectionContent, HashDisc: t.hashDisc,
		Durability: t.env.durability(), Until: t.flags.Until,
	}
}

// sessionFlags are those of a command that runs one machine.
type sessionFlags struct {
	runFlags
	engineFlags
	cvarFlags
	instrumentFlags
	FilesOut string `type:"output" placeholder:"DIR" help:"Write what the guest saved to DIR, which must be new or empty."`

	// wrapPolicy, if set, stands between the machine and the flags' policy.
	wrapPolicy func(kernel.Policy) kernel.Policy
}

// withSession boots the guest, whose output goes to out, and lets use run it.
// outputs are the files that the command itself will write.
func (f *sessionFlags) withSession(env *Env, out *guestOutput, outputs []string, use func(*title, *record.Session) error) error {
	engine, err := f.engine(env)
	if err != nil {
		return err
	}
	t, err := f.openTitle(env)
	if err != nil {
		return err
	}
	defer t.Close()
	t.instruments = f.instrumentFlags
	options := f.options(t)
	if err := f.instrument(&options, t, out); err != nil {
		return err
	}
	if err := env.CheckOutputs(append(outputs, options.Outputs()...)...); err != nil {
		return err
	}
	if f.SnapshotDir != "" {
		t.hide(options.SnapshotFolder())
	}
	if err := f.expectFilesOut(t); err != nil {
		return err
	}
	if f.SnapshotAndExit && f.SnapshotDir == "" {
		fmt.Fprintf(env.Stderr, "%s: --snapshot-and-exit does nothing without --snapshot-dir\n", program)
	}
	config := t.config(engine, out)
	if f.wrapPolicy != nil {
		config.Policy = f.wrapPolicy(config.Policy)
	}
	s, err := record.Start(t.Guest, config, options)
	if err != nil {
		return err
	}
	err = use(t, s)
	for _, where := range s.UnplayedInput() {
		fmt.Fprintf(env.Stderr, "%s: %s: the run ended before the title took this line\n", program, term.Plain(where))
	}
	return cmp.Or(f.writeFilesOut(env, s.Machine), s.Close(), err)
}

// expectFilesOut refuses a folder in which an earlier run's files would pass for this one's.
func (f *sessionFlags) expectFilesOut(t *title) error {
	if f.FilesOut == "" {
		return nil
	}
	t.hide(f.FilesOut)
	listing, err := os.ReadDir(f.FilesOut)
	switch {
	case len(listing) > 0:
		return fmt.Errorf("will not write the guest's files to %s: it is not empty", f.FilesOut)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	}
	return err
}

func (f *sessionFlags) writeFilesOut(env *Env, m *emu.Machine) error {
	if f.FilesOut == "" {
		return nil
	}
	files, err := m.Written()
	if err != nil {
		return err
	}
	// Ctrl-C is how a title that never ends is stopped, and what it saved is still wanted.
	return vfs.Extract(context.WithoutCancel(env.Context), f.FilesOut, files, nil)
}

// run runs a session to the flags' limit, and leaves its output at the start of
// a line. It shows the event of --stop-at-event, and goes on.
func (t *title) run(s *record.Session, out *guestOutput) (kernel.Stop, error) {
	stop, err := t.runToEvent(s, out)
	if err != nil || !s.AtEvent {
		return stop, err
	}
	showEvent(out.to, "passing", s.Machine, stop)
	return t.runToEvent(s, out)
}

// runToEvent is run, but returns at the event of --stop-at-event.
func (t *title) runToEvent(s *record.Session, out *guestOutput) (kernel.Stop, error) {
	stop, err := s.Run(t.env.Context, t.limit())
	out.endLine()
	if err != nil || stop.Kind == kernel.Paused {
		return stop, err
	}
	return stop, cmp.Or(t.checkEnded(s, stop), t.instruments.checkReached(s, stop))
}
