package command

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/harness/internal/explain"
	"github.com/xeparity/xeparity/harness/internal/functions"
	"github.com/xeparity/xeparity/harness/internal/record"
	"github.com/xeparity/xeparity/harness/internal/until"
)

// instrumentFlags look into a run, and change nothing in it.
type instrumentFlags struct {
	StopAtEvent *eventFlag `placeholder:"TID:INDEX" help:"Show the registers and call stack at this event of the log. exec stops there; check goes on."`
	SnapshotAt  string     `placeholder:"COUNT|SYMBOL|EXPORT:N" help:"Take the snapshot after so many instructions, when a thread first reaches a symbol or 0x address, or at the N-th call of an export."`
	Probe       []string   `sep:"none" placeholder:"ADDRESS" help:"Log each time that a thread reaches this address or symbol. May be repeated."`
	Watch       []string   `sep:"none" placeholder:"ADDRESS[:SIZE]" help:"Log each write to these bytes, 4 by default. May be repeated."`
	HangReport  bool       `help:"When -n is used up, list the threads as after a deadlock."`
}

type eventFlag record.EventID

// UnmarshalText parses TID:INDEX.
func (e *eventFlag) UnmarshalText(text []byte) error {
	thread, index, _ := strings.Cut(string(text), ":")
	id, err := strconv.ParseUint(thread, 10, 32)
	e.Thread = uint32(id)
	if err == nil {
		e.Index, err = strconv.ParseUint(index, 10, 64)
	}
	if err != nil {
		return fmt.Errorf("%q is not a thread and its event's index, such as 1:42", text)
	}
	return nil
}

// instrument adds the flags to a session's options. What they log goes to out.
func (f *instrumentFlags) instrument(o *record.Options, t *title, out *guestOutput) (err error) {
	o.Event = (*record.EventID)(f.StopAtEvent)
	if f.SnapshotAt == "" && len(f.Probe)+len(f.Watch) == 0 {
		return nil
	}
	names := functions.Names(t.Image)
	if f.SnapshotAt != "" && o.SnapshotDir == "" {
		return errors.New("--snapshot-at needs --snapshot-dir")
	} else if o.SnapshotAt, err = parseMoment(names, f.SnapshotAt); err != nil {
		return fmt.Errorf("--snapshot-at: %w", err)
	}
	for _, text := range f.Probe {
		addr, err := parseCodeAddress(names, text)
		if err != nil {
			return fmt.Errorf("--probe: %w", err)
		}
		o.Probes = append(o.Probes, addr)
	}
	for _, text := range f.Watch {
		w, err := parseWatch(names, text)
		if err != nil {
			return fmt.Errorf("--watch: %w", err)
		}
		o.Watches = append(o.Watches, w)
	}
	var x *explain.Explainer
	explainer := func(m *emu.Machine) *explain.Explainer {
		if x == nil {
			x = explain.New(m)
		}
		return x
	}
	o.OnProbe = func(m *emu.Machine, t *kernel.Thread) { out.note("probe: " + explainer(m).Hit(t)) }
	o.OnOverwrite = func(m *emu.Machine, w mem.Overwrite) { out.note("watch: " + explainer(m).Overwrite(w)) }
	return nil
}

// checkReached returns an error if a run has ended short of what the flags asked to see.
func (f *instrumentFlags) checkReached(s *record.Session, stop kernel.Stop) error {
	switch e := f.StopAtEvent; {
	case e != nil && s.Logged(e.Thread) <= e.Index:
		return fmt.Errorf("--stop-at-event: thread %d had logged only %d events when the run stopped: %s", e.Thread, s.Logged(e.Thread), describeStop(s.Machine, stop))
	case f.SnapshotAt != "" && s.Snapshot == nil:
		return fmt.Errorf("--snapshot-at: no snapshot was taken, since the run stopped before %s: %s", f.SnapshotAt, describeStop(s.Machine, stop))
	}
	return nil
}

func parseMoment(names *image.Names, text string) (record.Moment, error) {
	var count Count
	if text == "" || count.UnmarshalText([]byte(text)) == nil {
		return record.Moment{Count: uint64(count)}, nil
	}
	var call until.Point
	if call.UnmarshalText([]byte(text)) == nil {
		return record.Moment{Call: call}, checkExport(call)
	}
	addr, err := parseCodeAddress(names, text)
	return record.Moment{Addr: addr}, err
}

func parseCodeAddress(names *image.Names, text string) (uint32, error) {
	addr, err := names.Resolve(text)
	if err == nil && (addr%4 != 0 || addr == 0 || addr == kernel.ReturnAddress) {
		err = fmt.Errorf("no instruction can be at 0x%08x", addr)
	}
	return addr, err
}

func parseWatch(names *image.Names, text string) (w mem.Watch, err error) {
	w = mem.Watch{Size: 4, Access: mem.Write}
	if i := strings.LastIndexByte(text, ':'); i >= 0 {
		if size, err := strconv.ParseUint(text[i+1:], 0, 32); err == nil {
			text, w.Size = text[:i], uint32(size)
		}
	}
	w.Addr, err = names.Resolve(text)
	if err == nil && !w.Valid() {
		err = fmt.Errorf("%d bytes at 0x%08x are not within one heap", w.Size, w.Addr)
	}
	return w, err
}
