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
	"strings"
	"time"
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
	// Log is the file in which it logs. If that is "", its output is the log, and goes to the job's.
	Log string
}

const (
	// pollInterval is how often a running engine's files are looked at.
	pollInterval = 10 * time.Millisecond
)

// Run starts the process, and stops it at the job's bounds. Nothing that it has started outlives the call.
func (p Process) Run(ctx context.Context, job Job) (*Outcome, error) {
	program, err := p.lookPath(p.Words[0])
	if err != nil {
		return nil, err
	}
	o, outputPath := &Outcome{Log: p.Log}, filepath.Join(job.Scratch, "output")
	if p.Log == "" {
		o.Log, outputPath = job.Log, job.Log
	}
	// With a pipe, a child that kept it open would hold up the end of the run.
	output, err := os.Create(outputPath)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd := &exec.Cmd{Path: program, Args: p.Words, Dir: p.Dir, Env: p.Env, Stdout: output, Stderr: output}
	runtime.LockOSThread() // on Linux the engine dies with the thread that started it
	defer runtime.UnlockOSThread()
	tree, err := startTree(cmd)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", job.Label, err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState tells all
		close(exited)
	}()
	counter := countCalls(o.Log, job.Until)
	o.watch(ctx, job, exited, counter.reached, outputPath)
	tree.end(exited)
	<-exited
	calls, readErr := counter.finish()

	o.output = lastLines(output)
	switch state := cmd.ProcessState; {
	case !job.Until.IsZero() && calls >= job.Until.Count: // whatever became of it after that
		o.Stopped, o.Failure, o.Cut = "reached "+job.Until.String(), "", true
	case o.Cut:
	case !state.Success():
		o.Stopped, o.Failure = state.String(), "failed with "+state.String()
	default:
		o.Stopped = state.String()
	}
	if !job.Until.IsZero() && calls < job.Until.Count && ctx.Err() == nil {
		o.Failure = strings.TrimPrefix(o.Failure+", and "+job.Until.Shortfall(calls), ", and ")
	}
	if fileSize(o.Log) == 0 {
		return nil, cmp.Or(ctx.Err(), o.nothingWritten(job, "event log"))
	}
	if o.Failure != "" {
		o.LastOutput = o.output
	}
	return o, readErr
}

// watch returns when the process has exited, or is to be stopped.
func (o *Outcome) watch(ctx context.Context, job Job, exited, reached <-chan struct{}, outputPath string) {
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
			o.Failure = job.exceeded(start, max(fileSize(o.Log), fileSize(outputPath)))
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
	const mostBytes, mostLines = 4096, 15
	text, _ := io.ReadAll(io.NewSectionReader(f, max(fileSize(f.Name())-mostBytes, 0), mostBytes))
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(text), "\r\n", "\n")), "\n")
	return strings.Join(lines[max(len(lines)-mostLines, 0):], "\n")
}
