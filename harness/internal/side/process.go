package side

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/xeparity/xeparity/harness/internal/event/selflog"
)

// Host is the surroundings in which a program starts.
type Host struct {
	// Dir is the working folder, or "" for our own.
	Dir string
	// Env holds the variables as NAME=value, or is nil for our own. Path is the value of PATH among them.
	Env  []string
	Path string
}

func (h Host) lookPath(program string) (string, error) {
	switch {
	case filepath.IsAbs(program):
		return exec.LookPath(program)
	case filepath.Base(program) != program:
		return exec.LookPath(absolute(filepath.Join(h.Dir, program)))
	}
	for _, dir := range filepath.SplitList(h.Path) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", fmt.Errorf("there is no program %q on the PATH", program)
}

// Process is one run of another engine.
type Process struct {
	Host
	Words []string
	// Log is the file in which it logs.
	Log string
	// Offline takes the network from it, where the host can.
	Offline bool
	// Batch has Linux schedule it as a batch job.
	Batch bool
}

// moveTo gives the process another working folder. A word or a flag's value that names a file in the former one still does.
func (p *Process) moveTo(dir string) (err error) {
	if p.Words[0], err = p.lookPath(p.Words[0]); err != nil {
		return err
	}
	for i, word := range p.Words {
		start := strings.Index(word, "=") + 1
		path := absolute(filepath.Join(p.Dir, word[start:]))
		if _, err := os.Stat(path); err == nil && word[start:] != "" && !filepath.IsAbs(word[start:]) {
			p.Words[i] = word[:start] + path
		}
	}
	p.Dir = dir
	return nil
}

const (
	// pollInterval is how often a running engine's files are looked at.
	pollInterval = 10 * time.Millisecond
)

// Run starts an engine that writes an event log, and stops it at the job's bounds.
func (p Process) Run(ctx context.Context, job Job) (*Outcome, error) {
	counter := countCalls(p.Log, job.Until)
	o, err := p.supervise(ctx, job, counter.reached)
	calls, readErr := counter.finish()
	if err != nil {
		return nil, err
	}
	if calls.Reached() { // whatever became of it after that
		o.Stopped, o.Failure, o.Cut = "reached "+job.Until.String(), "", true
	}
	if !isDone(ctx) {
		o.fallShort(calls)
	}
	if fileSize(o.Log) == 0 {
		return nil, cmp.Or(ctx.Err(), o.nothingWritten(job, "event log"))
	}
	if o.Failure != "" {
		o.LastOutput = o.output
	}
	return o, readErr
}

// outputPath is where an engine's output goes. With a pipe, a child that kept it open would hold up the end of the run.
func outputPath(job Job) string { return filepath.Join(job.Scratch, "output") }

// supervise runs the process until it exits, passes a bound, or stop is closed. Nothing that it has started outlives the call.
func (p Process) supervise(ctx context.Context, job Job, stop <-chan struct{}) (*Outcome, error) {
	output, err := os.Create(outputPath(job))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	runtime.LockOSThread() // on Linux the engine dies with the thread that started it
	defer runtime.UnlockOSThread()
	cmd, tree, err := p.start(output)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", job.Label, err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState tells all
		close(exited)
	}()
	o := &Outcome{Log: p.Log}
	o.watch(ctx, job, exited, stop)
	tree.end(exited)
	<-exited
	o.output = lastLines(output)
	if !o.Cut {
		o.Stopped = cmd.ProcessState.String()
	}
	if !o.Cut && !cmd.ProcessState.Success() {
		o.Failure = "failed with " + o.Stopped
	}
	return o, nil
}

func (p Process) start(output *os.File) (cmd *exec.Cmd, t *tree, err error) {
	program, err := p.lookPath(p.Words[0])
	if err != nil {
		return nil, nil, err
	}
	if p.Batch {
		defer startAsBatch()()
	}
	ways := []syscall.SysProcAttr{{}}
	if p.Offline {
		ways = append(offline(), ways...)
	}
	for i := 0; i < len(ways) && t == nil; i++ {
		cmd = &exec.Cmd{Path: program, Args: p.Words, Dir: p.Dir, Env: p.Env, Stdout: output, Stderr: output, SysProcAttr: &ways[i]}
		t, err = startTree(cmd)
	}
	return cmd, t, err
}

// watch returns when the process has exited, or is to be stopped.
func (o *Outcome) watch(ctx context.Context, job Job, exited, reached <-chan struct{}) {
	ticks := time.NewTicker(pollInterval)
	defer ticks.Stop()
	for start := time.Now(); o.Failure == ""; {
		select {
		case <-exited:
			return
		case <-reached:
			o.Stopped, o.Cut = "its log could not be read", true // unless it is at the point
			return
		case <-ctx.Done():
			o.Stopped, o.Cut = "interrupted", true
			return
		case <-ticks.C:
			o.Failure = job.exceeded(start, max(fileSize(o.Log), fileSize(outputPath(job))))
		}
	}
	o.Stopped, o.Cut = "at a limit", true
}

func (o *Outcome) nothingWritten(job Job, what string) error {
	text := fmt.Sprintf("%s wrote no %s (%s)", job.Label, what, cmp.Or(o.Failure, o.Stopped))
	if o.output != "" {
		text += ". Its last output:\n" + o.output
	}
	return errors.New(text)
}

// lastLines returns the end of a file of text.
func lastLines(f *os.File) string {
	const mostBytes, mostLines = 16 << 10, 15
	text, _ := io.ReadAll(io.NewSectionReader(f, max(fileSize(f.Name())-mostBytes, 0), mostBytes))
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(text), "\r\n", "\n")), "\n")
	if len(text) == mostBytes && len(lines) > 1 {
		lines = lines[1:] // it is cut
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, selflog.Marker) })
	return strings.Join(lines[max(len(lines)-mostLines, 0):], "\n")
}
