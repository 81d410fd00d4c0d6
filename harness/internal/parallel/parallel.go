// Package parallel runs pieces of a command side by side. A panic on a bare
// goroutine would kill the process; here it reaches the command, which reports
// it as an internal error.
package parallel

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Each calls f for 0 to n-1, with up to so many at once, and waits for all. It
// returns the error of the lowest that failed.
func Each(n, atOnce int, f func(i int) error) error {
	errs, panics := make([]error, n), make([]string, n)
	call := func(i int) {
		defer func() {
			if v := recover(); v != nil {
				panics[i] = fmt.Sprintf("%v\n\n%s", v, debug.Stack())
			}
		}()
		errs[i] = f(i)
	}
	var taken atomic.Int64
	work := func() {
		for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
			call(i)
		}
	}
	var others sync.WaitGroup
	for range min(n, atOnce) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	if p := cmp.Or(panics...); p != "" {
		panic(p)
	}
	return cmp.Or(errs...)
}
