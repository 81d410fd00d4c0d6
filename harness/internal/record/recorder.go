// Package record turns what a machine does and holds into the files that the
// diffs read: its event log, its snapshot and its digest. It only looks, so a
// run is the same with or without it.
package record

import (
	"io"

	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// Recorder is the observer of one machine.
type Recorder struct {
	// OnEntry, if set, is called when the title is about to run its first instruction.
	OnEntry func(t *kernel.Thread)
	// OnEvents, if set, is called each time that a thread has logged something.
	OnEvents func(t *kernel.Thread)

	log   *event.Writer
	label string
	ids   map[*kernel.Header]sid.ID
	calls

	waitIDs []sid.ID // scratch
}

// New returns a recorder that logs to out, which may be io.Discard. label names the engine in its files.
func New(out io.Writer, label string) *Recorder {
	r := &Recorder{log: event.NewWriter(out, label), label: label, ids: map[*kernel.Header]sid.ID{}}
	r.calls = calls{exports: map[*kernel.Export]*export{}, namer: r.name}
	return r
}

// Flush writes out the events so far, and returns the log's first error.
func (r *Recorder) Flush() error { return r.log.Flush() }

// Logged returns how many events a thread has logged.
func (r *Recorder) Logged(tid uint32) uint64 { return r.log.NextIndex(tid) }

// logged pauses the machine once the log has failed, so that a run whose
// events are being lost does not go on.
func (r *Recorder) logged(t *kernel.Thread) {
	if r.OnEvents != nil {
		r.OnEvents(t)
	}
	if r.log.Err() != nil {
		t.Pause()
	}
}

func origin(t *kernel.Thread) event.Origin {
	return event.Origin{TID: t.ID, LR: uint32(t.LR), Cycle: t.Now()}
}

// describe completes the header as the main thread is made.
func (r *Recorder) describe(main *kernel.Thread) {
	title := main.Kernel().Title().Image
	r.call.Memory = main.Kernel().Space()
	r.log.Describe(event.Text("holds", "args sites inputs outputs printed objects waits"),
		event.Word("image_start", title.Base), event.Word("image_end", title.Base+uint32(len(title.Data))),
		event.Word("stack_start", main.StackLimit), event.Word("stack_end", main.StackBase))
}

// Entry implements kernel.Observer.
func (r *Recorder) Entry(t *kernel.Thread) {
	if r.OnEntry != nil {
		r.OnEntry(t)
	}
}

// Create implements kernel.Observer.
func (r *Recorder) Create(t *kernel.Thread, o kernel.Object) {
	h, typ := o.Head(), sid.Type(o.Head().Type)
	thread, isThread := o.(*kernel.Thread)
	switch {
	case isThread && thread.Role != "":
		// The kernel starts its own threads when it first needs them, which is
		// no part of the call that it may be in. They keep no handle.
		r.ids[h] = sid.BeforeEntry(thread.ID, typ)
	case h.Wrapped:
		r.created(t, h, sid.SharedGlobal(h.Pointer, typ))
	case t == nil:
		r.ids[h] = sid.BeforeEntry(h.Handle, typ)
		if isThread {
			r.describe(thread)
		}
	default:
		r.created(t, h, sid.PerThread(t.ID, r.log.NextIndex(t.ID), typ))
	}
}

func (r *Recorder) created(t *kernel.Thread, h *kernel.Header, id sid.ID) {
	if r.ids[h] = id; t != nil {
		r.log.HandleCreate(origin(t), id, sid.Type(h.Type), rawHandle(h), h.Name)
		r.logged(t)
	}
}

func rawHandle(h *kernel.Header) uint32 {
	if h.Wrapped {
		return h.Pointer
	}
	return h.Handle
}

// Close implements kernel.Observer.
func (r *Recorder) Close(t *kernel.Thread, o kernel.Object, handle uint32) {
	r.log.HandleDestroy(origin(t), r.ids[o.Head()], handle)
	r.logged(t)
}

// Destroy implements kernel.Observer.
func (r *Recorder) Destroy(o kernel.Object) { delete(r.ids, o.Head()) }

// Wait implements kernel.Observer.
func (r *Recorder) Wait(t *kernel.Thread, w *kernel.Wait) {
	r.waitIDs = r.waitIDs[:0]
	for _, o := range w.Objects {
		r.waitIDs = append(r.waitIDs, r.ids[o.Head()])
	}
	logged := event.Wait{Objects: r.waitIDs, TimeoutNS: event.Forever, Alertable: w.Alertable, All: w.All}
	switch {
	case !w.Timeout.Set:
	case w.Timeout.Ticks > 0:
		logged.TimeoutNS = absoluteTimeout
	default:
		logged.TimeoutNS = w.Timeout.Nanoseconds()
	}
	r.log.WaitBegin(origin(t), logged)
	r.logged(t)
}

// absoluteTimeout stands for a time of day, whose value depends on the engine's clock.
const absoluteTimeout = -2

// ThreadExit implements kernel.Observer.
func (r *Recorder) ThreadExit(t *kernel.Thread, code uint32) {
	if int(t.ID) < len(r.kept) {
		r.kept[t.ID] = nil
	}
	r.log.ThreadExit(origin(t), code)
	r.logged(t)
}
