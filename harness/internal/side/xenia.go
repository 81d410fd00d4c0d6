package side

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/console"
	"github.com/xeparity/xeparity/emu/vfs"
	"github.com/xeparity/xeparity/harness/internal/event/selflog"
)

// Xenia is an unmodified xenia-canary as a side. It runs the instrumented title.
type Xenia struct{ Command }

// xeniaFlags keep it quiet and to itself. Each is one that any canary knows, since it refuses others.
var xeniaFlags = []string{"--apu=nop", "--hid=nop", "--headless=true", "--discord=false", "--log_to_stdout=false"}

// NewXenia takes the path of its executable, or a command that starts it, perhaps with flags.
func NewXenia(text string, host Host) (*Xenia, error) {
	if _, err := host.lookPath(text); err == nil {
		return &Xenia{Command{words: []string{text}, host: host}}, nil
	}
	c, err := NewCommand(text, host)
	if err != nil {
		return nil, err
	}
	x := &Xenia{*c}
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

// match takes from our console what Xenia's lacks, given its flags.
func (x *Xenia) match(s *console.Settings) {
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
	w := watchXenia(log.Decoder, x.host.patience())
	o, err := p.runInstrumented(ctx, job, log, w.done)
	switch {
	case err != nil:
		return nil, err
	case w.lost:
		return nil, errThreadLost
	case w.fatal != "":
		o.Stopped, o.Failure, o.Cut = w.fatal, w.fatal, true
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

// patience is how long a thread of Xenia's may take to start.
func (h Host) patience() time.Duration {
	for _, variable := range h.Env {
		text, ok := strings.CutPrefix(variable, "XEPARITY_THREAD_START=")
		if d, err := time.ParseDuration(text); ok && err == nil {
			return d
		}
	}
	return 5 * time.Second
}

// xeniaWatch reads Xenia's own lines for the ways in which it stands still for ever.
type xeniaWatch struct {
	log      *selflog.Decoder
	patience time.Duration

	// On Linux, the call that lets a new thread run can be lost. unstarted counts the threads that
	// have not run, and held those of them that the title has made suspended and not resumed.
	unstarted, held int
	resumed         map[uint64]bool
	lateSince       time.Time
	lost            bool

	// fatal says how it has crashed or given up, if it has.
	fatal    string
	crashing bool
	// errors are its last few.
	errors []string
}

func watchXenia(log *selflog.Decoder, patience time.Duration) *xeniaWatch {
	w := &xeniaWatch{log: log, patience: patience, resumed: map[uint64]bool{}}
	log.OnText = w.line
	next := log.OnCall
	log.OnCall = func(c *selflog.Call) {
		if w.call(c); next != nil {
			next(c)
		}
	}
	return w
}

var (
	threadMade    = regexp.MustCompile(`^i> \w{8} XThread\w{8} \(\w+\) Stack:`)
	threadStarted = regexp.MustCompile(`^K> \w{8} XThread::Execute thid`)
)

func (w *xeniaWatch) line(line []byte) {
	const prefix, mostErrors = len("i> 00000000 "), 8
	line = bytes.TrimSpace(line)
	switch {
	case threadMade.Match(line):
		w.unstarted++
	case threadStarted.Match(line):
		w.unstarted--
		w.lateSince = time.Time{}
	case w.log.Over():
	case w.crashing && bytes.HasPrefix(line, []byte("PC: ")):
		w.fatal = "crashed at " + strings.ToLower(string(line[len("PC: "):]))
	case len(line) < prefix:
	case bytes.HasPrefix(line, []byte("x> ")):
		w.fatal = "gave up: " + string(line[prefix:])
	case bytes.HasPrefix(line, []byte("!> ")):
		w.crashing = w.crashing || bytes.Contains(line, []byte("== CRASH DUMP =="))
		w.errors = append(w.errors[max(len(w.errors)-mostErrors+1, 0):], string(line))
	}
}

func (w *xeniaWatch) call(c *selflog.Call) {
	const flagsArgument = 6
	switch {
	case c.Returned:
	case c.Name == "ExCreateThread" && c.Values[flagsArgument]&abi.CreateSuspended != 0:
		w.held++
		clear(w.resumed) // a handle may be used again
	case (c.Name == "NtResumeThread" || c.Name == "KeResumeThread") && w.held > 0 && !w.resumed[c.Values[0]]:
		w.held--
		w.resumed[c.Values[0]] = true
	}
}

// done reports whether there is no more to wait for. A run is not over until its threads have been seen to start.
func (w *xeniaWatch) done() bool {
	if w.fatal != "" {
		return true
	}
	if w.unstarted <= w.held {
		w.lateSince = time.Time{}
		return w.log.Over()
	}
	if w.lateSince.IsZero() {
		w.lateSince = time.Now()
	}
	w.lost = time.Since(w.lateSince) > w.patience
	return w.lost
}
