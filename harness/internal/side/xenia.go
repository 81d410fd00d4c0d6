package side

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/exports/console"
	"github.com/xeparity/xeparity/emu/vfs"
)

// Xenia is an unmodified xenia-canary as a side. It runs the instrumented title.
type Xenia struct {
	Command
	// Patience is how long a thread of Xenia's may take to start.
	Patience time.Duration
}

const defaultPatience = 5 * time.Second

// xeniaFlags keep it quiet and to itself. Each is one that any canary knows, since it refuses others.
var xeniaFlags = []string{"--apu=nop", "--hid=nop", "--headless=true", "--discord=false", "--log_to_stdout=false"}

// NewXenia takes the path of its executable, or a command that starts it, perhaps with flags.
func NewXenia(text string, host Host) (*Xenia, error) {
	if _, err := host.lookPath(text); err == nil {
		return &Xenia{Command{words: []string{text}, host: host}, defaultPatience}, nil
	}
	c, err := NewCommand(text, host)
	if err != nil {
		return nil, err
	}
	x := &Xenia{*c, defaultPatience}
	if x.flag("log_file") != "" || c.has(guestMark) || c.has(logMark) || c.has(snapshotMark) {
		return nil, errors.New("give no --log_file and no {mark}: the title and the log are added to the command")
	}
	return x, nil
}

// flag returns the value that the user has given to one of Xenia's flags, or "".
func (x *Xenia) flag(name string) (value string) {
	for _, word := range x.words {
		if key, rest, _ := strings.Cut(word, "="); key == "--"+name {
			value = cmp.Or(rest, "true")
		}
	}
	return value
}

// Match takes from our console what Xenia's lacks, given its flags.
func (x *Xenia) Match(s *console.Settings) {
	is := func(name, value string) bool { return cmp.Or(x.flag(name), value) == value }
	s.NoPad = s.NoPad || is("hid", "nop")
	s.NoAudio = s.NoAudio || is("apu", "nop")
	s.NoUser = s.NoUser || is("logged_profile_slot_0_xuid", "")
	s.ReadOnlyGame = s.ReadOnlyGame || is("allow_game_relative_writes", "false")
}

// IsInstrumented implements Program.
func (*Xenia) IsInstrumented() bool { return true }

// maxTries bounds the runs that are made for one in which all threads start.
const maxTries = 12

// Run implements Side.
func (x *Xenia) Run(ctx context.Context, job Job) (*Outcome, error) {
	for try := 1; ; try++ {
		o, err := x.try(ctx, job, filepath.Join(job.Scratch, fmt.Sprint("xenia", try)))
		if !errors.Is(err, errThreadLost) {
			return o, err
		}
		if try == maxTries {
			return nil, fmt.Errorf("%s: in each of %d runs %w", job.Label, try, err)
		}
	}
}

var errThreadLost = errors.New("a thread that Xenia had made never started")

func (x *Xenia) try(ctx context.Context, job Job, dir string) (_ *Outcome, err error) {
	if err := os.Mkdir(dir, 0o777); err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	p := Process{Host: x.host, Words: slices.Clone(x.words), Log: absolute(filepath.Join(dir, "xenia.log")), Offline: true}
	if err := p.moveTo(dir); err != nil { // a title can make it write to its working folder
		return nil, err
	}
	p.Batch = true // it mostly loses a new thread that its creator has preempted
	for _, flag := range append([]string{"--log_file=" + p.Log, "--storage_root=" + absolute(filepath.Join(dir, "storage"))}, xeniaFlags...) {
		name, _, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
		if x.flag(name) == "" {
			p.Words = append(p.Words, flag)
		}
	}
	flags, err := x.install(ctx, job.Instrumented.Guest, absolute(filepath.Join(dir, "content")))
	if err != nil {
		return nil, err
	}
	p.Words = append(append(p.Words, flags...), absolute(job.Instrumented.Guest.Path))
	log, err := newTitleLog(job)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, log.close()) }()
	w := watchXenia(log.Decoder, x.Patience, job.Timeout/5)
	o, err := p.runInstrumented(ctx, job, log, w.done)
	switch {
	case err != nil:
		return nil, err
	case w.lost:
		return nil, errThreadLost
	case w.fatal != "":
		o.Stopped, o.Failure, o.Cut = "it stood still", w.fatal, true
	}
	o.output = strings.TrimSpace(o.output + "\n" + strings.Join(w.errors, "\n"))
	return o, log.conclude(o, isDone(ctx))
}

// install writes the guest's content and update to dir, and returns the flags with which Xenia has those and no other update.
func (x *Xenia) install(ctx context.Context, guest *emu.Guest, dir string) ([]string, error) {
	files, err := guest.XeniaContent()
	switch ownRoot := x.flag("content_root") != ""; {
	case err != nil:
		return nil, err
	case len(files) > 0 && ownRoot:
		return nil, errors.New("give Xenia no --content_root: it gets what --content and --title-update give")
	case len(files) > 0:
		return []string{"--content_root=" + dir}, vfs.Extract(ctx, dir, files, nil)
	case ownRoot || x.flag("storage_root") != "":
		return []string{"--apply_title_update=false"}, nil // one that is installed there is not for the instrumented title
	}
	return nil, nil
}
