// Package side runs a guest on anything that can leave a log of it: our machine,
// a command, or a folder that holds the results of an earlier run.
package side

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/xeparity/xeparity/harness/internal/digest"
	"github.com/xeparity/xeparity/harness/internal/ending"
	"github.com/xeparity/xeparity/harness/internal/event/selflog"
	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
	"github.com/xeparity/xeparity/harness/internal/until"
)

// Side is one party to a comparison.
type Side interface {
	// Run does a job. An engine that crashes or hangs has an Outcome, with a
	// Failure; an error means that there is nothing to compare. When the context
	// ends, Run returns what there is so far.
	Run(context.Context, Job) (*Outcome, error)
}

// Labels names the two sides of a comparison, in the order in which they are kept.
var Labels = [2]string{"canary", "ours"}

// ErrNoMoreRuns is from a side that cannot give the further run that a Job asks for.
var ErrNoMoreRuns = errors.New("there is no further run")

// Job is one run of a guest.
type Job struct {
	// Stage is the same for both sides.
	*Stage
	Label string
	// Repeat is 0 for a side's first run. Further runs should differ from it in timing alone.
	Repeat int
	// First is the digest of the side's first run, if that was our machine's and this is a further one.
	First digest.Digest
	// Log is where the event log goes. No file is there yet.
	Log string
	// Snapshot is the folder for the entry snapshot's files, or "" if none are to be kept.
	Snapshot   string
	Durability outfile.Durability
	// Scratch is an empty folder for this run, which is deleted after the comparison.
	Scratch string
	// Watch, if set, may give hooks to the reader of an instrumented title. It is called anew if the run is made anew.
	Watch func(*selflog.Decoder)
	Bounds
}

// Bounds end a run.
type Bounds struct {
	Until until.Point
	// Timeout and MaxLog, in bytes, stop another engine, and our machine when it runs against one.
	Timeout time.Duration
	MaxLog  int64
}

// Outcome is what a run has left.
type Outcome struct {
	// Stopped says why the run ended, in a few words.
	Stopped string `json:"stopped"`
	// Failure, if set, makes the comparison fail whatever the logs hold.
	Failure string `json:"failure,omitempty"`
	// LastOutput is the end of what an engine printed before its Failure.
	LastOutput string `json:"last_output,omitempty"`
	// Digest is nil for another engine.
	Digest *digest.Digest `json:"digest,omitempty"`

	// Log is the event log's path.
	Log string `json:"-"`
	// Snapshot is nil if the side took none.
	Snapshot *snapshot.Tree `json:"-"`
	// Cut says that the run was stopped from outside, so its threads may have had more to do.
	Cut bool `json:"-"`
	// Exit is what an instrumented title has returned, if it has.
	Exit *uint32 `json:"-"`
	// End and Trace are our machine's alone. Trace is a hash of its calls.
	End   *ending.End `json:"-"`
	Trace uint64      `json:"-"`

	output string // the end of it
}

// fallShort fails a run that has made too few calls to get to its point.
func (o *Outcome) fallShort(calls until.Counter) {
	if shortfall := calls.Shortfall(); shortfall != "" {
		o.Failure = strings.TrimPrefix(o.Failure+", and "+shortfall, ", and ")
	}
}

// keepSnapshot takes a snapshot that we have made, and writes it where the job says.
func (o *Outcome) keepSnapshot(files snapshot.Encoded, job Job) (err error) {
	if o.Snapshot, err = files.Tree(); err != nil || job.Snapshot == "" {
		return err
	}
	return files.Write(job.Snapshot, job.Durability)
}
