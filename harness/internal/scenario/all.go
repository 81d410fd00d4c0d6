package scenario

import (
	"sync"
	"sync/atomic"
)

// RunAll calls run for every path, on that many workers, and gives each result
// to show in the order of paths. It stops at the first error of either.
func RunAll(paths []string, workers int, run func(path string) (Result, error), show func(path string, r Result) error) error {
	type outcome struct {
		Result
		err error
	}
	outcomes := make([]chan outcome, len(paths))
	for i := range outcomes {
		outcomes[i] = make(chan outcome, 1)
	}
	var next atomic.Int64
	var running sync.WaitGroup
	defer running.Wait()
	defer next.Store(int64(len(paths)))
	for range workers {
		running.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(paths)); i = next.Add(1) - 1 {
				result, err := run(paths[i])
				outcomes[i] <- outcome{result, err}
			}
		})
	}
	for i, path := range paths {
		o := <-outcomes[i]
		if o.err != nil {
			return o.err
		}
		if err := show(path, o.Result); err != nil {
			return err
		}
	}
	return nil
}
