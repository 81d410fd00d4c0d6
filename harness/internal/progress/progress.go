// Package progress draws a one-line progress bar on a terminal.
package progress

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	interval  = 250 * time.Millisecond
	width     = 30
	eraseLine = "\r\x1b[K"
)

// Bar shows how much of a job is done. A nil Bar shows nothing, and a job that
// ends before the first redraw shows nothing either.
type Bar struct {
	done atomic.Int64
	stop func()
}

// Start draws a bar on w until Close. With a total of 0 it shows only a count.
func Start(w io.Writer, label string, total int64) *Bar {
	quit, erased := make(chan struct{}), make(chan struct{})
	b := &Bar{stop: sync.OnceFunc(func() {
		close(quit)
		<-erased
	})}
	go func() {
		defer close(erased)
		for erase := ""; ; erase = eraseLine {
			select {
			case <-quit:
				fmt.Fprint(w, erase)
				return
			case <-time.After(interval):
				fmt.Fprint(w, eraseLine+line(label, b.done.Load(), total))
			}
		}
	}()
	return b
}

// Add counts n more units as done. Any goroutine may call it.
func (b *Bar) Add(n int64) {
	if b != nil {
		b.done.Add(n)
	}
}

// Close erases the bar. Calling it again does nothing.
func (b *Bar) Close() {
	if b != nil {
		b.stop()
	}
}

func line(label string, done, total int64) string {
	if total <= 0 {
		return fmt.Sprintf("%s %d", label, done)
	}
	part := min(float64(done)/float64(total), 1)
	return fmt.Sprintf("%s [%-*s] %3.0f%%", label, width, strings.Repeat("#", int(part*width)), 100*part)
}
