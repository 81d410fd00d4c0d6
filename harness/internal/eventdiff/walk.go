package eventdiff

import (
	"context"

	"github.com/xeparity/xeparity/harness/internal/event/scan"
)

// cursor reads the events of a thread that do not float.
type cursor struct {
	differ *differ
	side   Side
	thread *thread
	blocks blocks
	block  []byte
	offset int64 // of block

	read          uint64 // events of any sort
	contended     uint64 // of those, the ones that may float
	floatingWaits uint64

	// history holds the last events given out; given counts them all.
	history [historySize]mark
	given   uint64
}

// mark is where to find a record again.
type mark struct {
	offset int64
	size   int
	index  uint64
}

// placed is a record with its tid_event_idx.
type placed struct {
	record record
	index  uint64
}

// contextBefore is how many matched events are shown before a divergence.
// The history also holds the divergence and one event after.
const contextBefore, historySize = 5, 8

// open moves a side's one cursor to the start of a thread.
func (d *differ) open(side Side, t *thread) *cursor {
	c := &d.cursors[side]
	*c = cursor{differ: d, side: side, thread: t, blocks: c.blocks}
	c.blocks.open(&d.logs[side].store, &t.records)
	return c
}

// next returns a record that is valid until it is called again, or nil at the end.
func (c *cursor) next() record {
	for {
		if len(c.block) == 0 {
			if c.block, c.offset = c.blocks.next(); c.block == nil {
				return nil
			}
		}
		size := record(c.block).size()
		r := record(c.block[:size])
		c.block, c.offset = c.block[size:], c.offset+int64(size)
		c.read++
		if size == tagSize || r.mayFloat() && c.floats(r) {
			continue
		}
		c.history[c.given%historySize] = mark{c.offset - int64(size), size, c.read - 1}
		c.given++
		return r
	}
}

// at returns the event at a position that is still in the history, or that is
// past the end, in which case its record is nil.
func (c *cursor) at(position uint64) placed {
	if position >= c.given {
		return placed{}
	}
	m := c.history[position%historySize]
	return placed{c.blocks.store.read(m.offset, m.size, new([]byte)), m.index}
}

// floats decides on a wait inside enterLock, and counts it.
func (c *cursor) floats(r record) bool {
	c.contended++
	f := c.differ.form(c.side, r)
	if f.waited == nil {
		f.waited = waitedSlots(f.payload)
	}
	for _, slot := range f.waited {
		if id, ok := asObject(r.value(slot)); !ok || !c.differ.identify(c.side, id).is(isShared) {
			return false
		}
	}
	c.floatingWaits++
	return true
}

// countWaits returns the floating waits of the whole thread, wherever the walk stopped.
func (c *cursor) countWaits() uint64 {
	for c.contended < c.thread.contended && c.next() != nil { //nolint:revive // next does the counting
	}
	return c.floatingWaits
}

// isActive reports whether a thread has any event that does not float.
func (d *differ) isActive(side Side, t *thread) bool {
	return t.kept > t.contended || t.contended > 0 && d.open(side, t).next() != nil
}

// checkEvery is how many events are compared between looks at the context.
const checkEvery = 1 << 16

// walk compares a pair of threads up to their first divergence.
func (d *differ) walk(ctx context.Context, p pair) Thread {
	cursors := both[*cursor]{d.open(Canary, p.threads[Canary]), d.open(Ours, p.threads[Ours])}
	row := Thread{
		CanaryTID: p.threads[Canary].tid, OursTID: p.threads[Ours].tid, PairedBy: p.basis,
		CanaryTotal: p.threads[Canary].total, OursTotal: p.threads[Ours].total,
		FloatingCreate: Sides[uint64]{p.threads[Canary].floatingCreates, p.threads[Ours].floatingCreates},
	}
	for creates := uint64(0); row.Matched%checkEvery != 0 || ctx.Err() == nil; row.Matched++ {
		canary, ours := cursors[Canary].next(), cursors[Ours].next()
		if canary == nil || ours == nil {
			if canary != nil || ours != nil {
				d.endEarly(&row, cursors)
			}
			break
		}
		plan := d.plan(canary, ours)
		if plan.creates {
			d.foresee(cursors[Canary], canary, plan, creates)
			d.foresee(cursors[Ours], ours, plan, creates)
			creates++
		}
		if failed := d.compare(plan, canary, ours); failed != nil {
			d.diverge(&row, cursors, plan, failed)
			break
		}
	}
	row.FloatingWait = Sides[uint64]{cursors[Canary].countWaits(), cursors[Ours].countWaits()}
	return row
}

func (d *differ) foresee(c *cursor, r record, p *plan, ordinal uint64) {
	if slot := p.object[c.side]; slot != noSlot && r.value(slot).Type == scan.TypeSID {
		id, _ := asObject(r.value(slot))
		d.logs[c.side].objects.foresee(id, createdObject(c.thread.number, ordinal))
	}
}

func (d *differ) form(side Side, r record) *form {
	f := d.forms[side][r.form()]
	if f == nil {
		var size int
		f, size = d.logs[side].store.readForm(r.form())
		d.remember(size)
		d.forms[side][r.form()] = f
	}
	return f
}

func (d *differ) plan(canary, ours record) *plan {
	key := both[int64]{canary.form(), ours.form()}
	recent := &d.recent[recentPlace(uint64(key[Canary]+key[Ours]<<20))]
	if recent.key != key {
		p := d.plans[key]
		if p == nil {
			p = d.newPlan(both[*form]{d.form(Canary, canary), d.form(Ours, ours)})
			d.remember(p.size())
			d.plans[key] = p
		}
		recent.key, recent.plan = key, p
	}
	return recent.plan
}

func (p *plan) size() int {
	size := 8 * len(p.always)
	for i := range p.steps {
		size += cacheOverhead + 2*len(p.steps[i].field)
	}
	return size
}

func (d *differ) remember(size int) {
	if d.cached += cacheOverhead + 2*size; d.cached > 4*maxCached {
		clear(d.forms[Canary])
		clear(d.forms[Ours])
		clear(d.plans)
		clear(d.recent[:])
		d.cached = 0
	}
}
