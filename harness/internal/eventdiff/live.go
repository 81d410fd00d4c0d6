package eventdiff

import (
	"context"
	"errors"
	"io"

	"github.com/xeparity/xeparity/harness/internal/event/logfile"
	"github.com/xeparity/xeparity/harness/internal/eventdiff/store"
	"github.com/xeparity/xeparity/harness/internal/parallel"
)

// Live writes a run's log while it is being read, so that it takes no room on a disk.
// It returns what Run.Cut would say. Those of all runs are called at once.
type Live func(ctx context.Context, log io.Writer) (cut bool, err error)

// ErrLeaveOut is for a Live to return, if its run has turned out not to be one to compare. One must remain.
var ErrLeaveOut = errors.New("the run is left out")

func (l *log) readLive(ctx context.Context, name string, write Live) error {
	r, w := io.Pipe()
	var cut bool
	// The reader comes first, since its failure also fails the writer.
	halves := []func() error{
		func() error {
			defer r.Close()
			file, err := logfile.Read(name, r, func() { _ = r.Close() }) // which cannot fail
			if err != nil {
				return err
			}
			defer file.Close()
			err = l.read(file.Reader)
			if err != nil {
				return err
			}
			_, err = io.Copy(io.Discard, r) // what follows Options.Until
			return err
		},
		func() (err error) {
			defer w.Close()
			cut, err = write(ctx, w)
			return err
		},
	}
	err := parallel.Each(len(halves), len(halves), func(i int) error { return store.Guarded(halves[i]) })
	if errors.Is(err, ErrLeaveOut) {
		l.leftOut = true
		return nil
	}
	l.cut = l.cut || cut
	return err
}

// withoutLeftOut returns the other logs, numbered afresh.
func withoutLeftOut(logs []*log) (kept []*log) {
	var runs both[int]
	for _, l := range logs {
		if !l.leftOut {
			l.run, l.number, kept = runs[l.side], len(kept), append(kept, l)
			runs[l.side]++
		}
	}
	return kept
}
