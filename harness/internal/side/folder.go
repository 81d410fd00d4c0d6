package side

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/digest"
	"github.com/xeparity/xeparity/harness/internal/event/logfile"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// Folder is a side whose results are already there, in the Layout of an earlier
// comparison or as one log and perhaps a snapshot.
type Folder struct{ Layout }

// Layout is a folder in which a comparison keeps the files of its runs.
type Layout string

const logExtension = ".jsonl"

// Log returns the path of a run's event log.
func (l Layout) Log(label string, repeat int) string {
	if repeat == 0 {
		return filepath.Join(string(l), label+logExtension)
	}
	return filepath.Join(l.FurtherRuns(), fmt.Sprintf("%s.%d%s", label, repeat+1, logExtension))
}

// FurtherRuns returns the folder for the logs of all but each side's first run.
func (l Layout) FurtherRuns() string { return filepath.Join(string(l), "runs") }

// Snapshot returns the folder of a side's snapshot.
func (l Layout) Snapshot(label string) string { return filepath.Join(string(l), label) }

// Digest returns the path of a side's digest.
func (l Layout) Digest(label string) string { return filepath.Join(string(l), label+".digest.json") }

// Run implements Side.
func (f Folder) Run(ctx context.Context, job Job) (*Outcome, error) {
	log, label, err := f.findLog(job.Label)
	if err != nil {
		return nil, err
	}
	o := &Outcome{Stopped: "at the end of " + filepath.Base(log), Log: log}
	if job.Repeat > 0 {
		o.Log = f.Log(label, job.Repeat)
		if fileSize(o.Log) == 0 {
			return nil, ErrNoMoreRuns
		}
	}
	o.Digest, err = digest.Load(f.Digest(label))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	o.Cut = o.Digest != nil && o.Digest.Stop == string(kernel.Budget)
	if err := o.findPoint(ctx, job); err != nil || job.Repeat > 0 {
		return o, err
	}
	if found := cmp.Or(findSnapshot(string(f.Layout), label), findSnapshot(f.Snapshot("snapshot"), label)); found != "" {
		o.Snapshot, err = snapshot.Read(found)
		return o, err
	}
	return o, nil
}

// findLog returns the label's own log, or else the only one, with its name less the extensions.
func (f Folder) findLog(label string) (path, stem string, err error) {
	entries, err := os.ReadDir(string(f.Layout))
	if err != nil {
		return "", "", err
	}
	var names, stems []string
	for _, entry := range entries {
		stem, compression, ok := strings.Cut(entry.Name(), logExtension)
		if ok && slices.Contains([]string{"", ".gz", ".zst"}, compression) {
			names, stems = append(names, entry.Name()), append(stems, stem)
		}
	}
	i := slices.Index(stems, label)
	switch {
	case len(names) == 0:
		return "", "", fmt.Errorf("%s holds no %s event log", f.Layout, logExtension)
	case len(names) == 1:
		i = 0
	case i < 0:
		return "", "", fmt.Errorf("%s holds no %s%s, and several other logs: %s", f.Layout, label, logExtension, strings.Join(names, ", "))
	}
	return filepath.Join(string(f.Layout), names[i]), stems[i], nil
}

// findPoint looks in a stored log for the job's point.
func (o *Outcome) findPoint(ctx context.Context, job Job) error {
	if job.Until.IsZero() {
		return nil
	}
	log, err := logfile.Open(ctx, o.Log, nil)
	if err != nil {
		return err
	}
	defer log.Close()
	calls, err := readCalls(log.Reader, job.Until)
	if !calls.Reached() {
		o.Failure = calls.Shortfall()
	} else {
		o.Stopped, o.Cut, o.Digest = "reached "+job.Until.String(), true, nil
	}
	return err
}
