package side

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/event/selflog"
)

// xeniaWatch reads Xenia's own lines for the ways in which it stands still for ever.
type xeniaWatch struct {
	log      *selflog.Decoder
	patience time.Duration

	// On Linux, the call that lets a new thread run can be lost. unstarted holds
	// the threads that have not run, and held counts those that the title keeps suspended.
	unstarted map[uint64]bool
	held      int
	resumed   map[uint64]bool
	// anyStarted shows that this build tells of threads as we expect.
	anyStarted bool
	lateSince  time.Time
	lost       bool

	// A guest crash may deadlock it before it says so. It is given up after so long with no record.
	longestSilence time.Duration
	heard          time.Time
	calls, counted uint64

	// fatal says how it has crashed or given up, if it has.
	fatal    string
	crashing bool
	// errors are its last few.
	errors []string
}

func watchXenia(log *selflog.Decoder, patience, longestSilence time.Duration) *xeniaWatch {
	w := &xeniaWatch{log: log, patience: patience, longestSilence: longestSilence, unstarted: map[uint64]bool{}, resumed: map[uint64]bool{}}
	next := log.OnCall
	log.OnText = w.line
	log.OnCall = func(c *selflog.Call) {
		w.call(c)
		if next != nil {
			next(c)
		}
	}
	return w
}

var (
	threadMade    = regexp.MustCompile(`^i> \w{8} XThread\w{8} \((\w+)\) Stack:`)
	threadStarted = regexp.MustCompile(`^K> \w{8} XThread::Execute thid (\d+)`)
)

func (w *xeniaWatch) line(line []byte) {
	const prefix, mostErrors = len("i> 00000000 "), 8
	line = bytes.TrimSpace(line)
	switch made, started := threadMade.FindSubmatch(line), threadStarted.FindSubmatch(line); {
	case started != nil:
		id, _ := strconv.ParseUint(string(started[1]), 10, 32)
		delete(w.unstarted, id)
		w.anyStarted, w.lateSince = true, time.Time{}
	case w.log.Over():
	case made != nil:
		id, _ := strconv.ParseUint(string(made[1]), 16, 32)
		w.unstarted[id] = true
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
	w.calls++
	switch {
	case c.Returned:
	case c.Name == "ExCreateThread" && c.Values[flagsArgument]&abi.CreateSuspended != 0, c.Name == "NtSuspendThread", c.Name == "KeSuspendThread":
		w.held++
		clear(w.resumed) // a handle may be used again
	case (c.Name == "NtResumeThread" || c.Name == "KeResumeThread") && w.held > 0 && !w.resumed[c.Values[0]]:
		w.held--
		w.resumed[c.Values[0]] = true
	}
}

// done reports whether there is no more to wait for. A run is not over until its threads have been seen to start.
func (w *xeniaWatch) done() bool {
	switch {
	case w.log.Start == nil || w.log.Over() || w.calls != w.counted || w.heard.IsZero():
		w.heard, w.counted = time.Now(), w.calls
	case time.Since(w.heard) > w.longestSilence:
		w.fatal = fmt.Sprintf("logged no call for %v, a fifth of the --timeout: the title has crashed, hangs or spins", w.longestSilence)
	}
	if w.fatal != "" {
		return true
	}
	if len(w.unstarted) <= w.held || !w.anyStarted {
		w.lateSince = time.Time{}
		return w.log.Over()
	}
	if w.lateSince.IsZero() {
		w.lateSince = time.Now()
	}
	w.lost = time.Since(w.lateSince) > w.patience
	return w.lost
}
