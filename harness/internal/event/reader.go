package event

import (
	"errors"
	"io"
	"maps"
	"math"

	"github.com/xeparity/xeparity/harness/internal/event/scan"
)

// Reader reads the events of a log as they arrive, checking that every line is
// well formed and that no thread has lost events.
type Reader struct {
	lines    *scan.Scanner
	event    Event
	header   map[string]any
	sequence sequence
}

// NewReader reads a log that is not compressed. name is for error messages.
func NewReader(name string, in io.Reader) *Reader {
	r := &Reader{header: map[string]any{}}
	r.lines = scan.New(name, in, &r.event.Line, func(kind string) uint8 { return uint8(RoleOf(kind)) })
	return r
}

// Name returns the name by which errors call the log.
func (r *Reader) Name() string { return r.lines.Name() }

// CutLine returns the number of the last line if it was cut short and so left
// out, or else 0.
func (r *Reader) CutLine() int64 { return r.lines.CutLine() }

// Header returns the payload of the headers that have been read.
func (r *Reader) Header() map[string]any { return r.header }

// Next returns the next event, or io.EOF. Headers are checked and left out.
func (r *Reader) Next() (*Event, error) {
	e := &r.event
	for {
		err := r.lines.Scan()
		if err != nil {
			return nil, err
		}
		e.Role = Role(e.Shape.Class)
		if e.Role == roleHeader {
			err = r.readHeader()
		} else {
			err = r.place()
		}
		if err != nil {
			return nil, r.lines.AtLine(err)
		}
		if e.Role != roleHeader {
			return e, nil
		}
	}
}

// place gives the event its thread and its index.
func (r *Reader) place() (err error) {
	e := &r.event
	tid, ok := e.Number(scan.KeyTID)
	if !ok || tid > math.MaxUint32 {
		return errors.New("tid must be a whole number that fits in 32 bits, and not negative")
	}
	e.Index, ok = e.Number(scan.KeyIndex)
	if !ok {
		return errors.New("tid_event_idx must be a whole number, and not negative")
	}
	e.TID = uint32(tid)
	e.Thread, err = r.sequence.admit(e.TID, e.Index)
	return err
}

func (r *Reader) readHeader() error {
	r.sequence.hasHeader = true
	payload, _ := r.event.Any(r.event.Shape.Layout.Tree()).(map[string]any)
	if len(r.header) < scan.MaxValues {
		maps.Copy(r.header, payload)
	}
	if version, ok := payload["version"]; ok {
		return scan.CheckVersion(version)
	}
	return nil
}
