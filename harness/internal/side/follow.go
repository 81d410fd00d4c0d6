package side

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/event/logfile"
	"github.com/xeparity/xeparity/harness/internal/until"
)

// callCounter reads a log while an engine writes it, up to a point.
type callCounter struct {
	// reached is closed at the point, or where the log cannot be read. It is nil without a point.
	reached chan struct{}
	log     *growingFile
	calls   until.Counter
	err     error
}

func countCalls(path string, point until.Point) *callCounter {
	c := &callCounter{log: newGrowingFile(path), calls: until.Counter{Point: point}}
	if point.IsZero() {
		return c
	}
	c.reached = make(chan struct{})
	go func() {
		defer close(c.reached)
		defer c.log.close()
		log, err := logfile.Read(path, c.log, c.log.stopWaiting)
		if err != nil {
			c.err = err
			return
		}
		defer log.Close()
		c.calls, c.err = readCalls(log.Reader, point)
	}()
	return c
}

// finish reads the rest, once the engine has ended, and returns the count.
func (c *callCounter) finish() (until.Counter, error) {
	c.log.stopWaiting()
	if c.reached != nil {
		<-c.reached
	}
	return c.calls, c.err
}

// readCalls counts the calls to a point's export, and stops at the point.
func readCalls(log *event.Reader, point until.Point) (until.Counter, error) {
	calls := until.Counter{Point: point}
	for !calls.Reached() {
		e, err := log.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return calls, err
		}
		if name, _ := e.Call(); e.Role == event.RoleCall {
			calls.Add(string(name))
		}
	}
	return calls, nil
}

// growingFile reads a file that may not exist yet, and waits for more until it is whole.
type growingFile struct {
	path        string
	whole       chan struct{}
	stopWaiting func() // closes whole
	file        *os.File
}

func newGrowingFile(path string) *growingFile {
	g := &growingFile{path: path, whole: make(chan struct{})}
	g.stopWaiting = sync.OnceFunc(func() { close(g.whole) })
	return g
}

func (g *growingFile) isWhole() bool {
	select {
	case <-g.whole:
		return true
	default:
		return false
	}
}

func (g *growingFile) Read(p []byte) (int, error) {
	for last := false; ; {
		n, err := g.readSome(p)
		if n > 0 || last || !errors.Is(err, io.EOF) {
			return n, err
		}
		select {
		case <-g.whole:
			last = true
		case <-time.After(pollInterval):
		}
	}
}

func (g *growingFile) readSome(p []byte) (n int, err error) {
	if g.file == nil {
		g.file, err = os.Open(g.path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return 0, io.EOF
	case err != nil:
		return 0, err
	}
	return g.file.Read(p)
}

func (g *growingFile) close() { _ = g.file.Close() } // it was only read
