package explore

import (
	"context"
	"maps"
	"strings"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/until"
)

// MaxTracedPages bounds the memory outside the image whose sharing a profile looks for.
const MaxTracedPages = 2048

const wordsPerPage = mem.PageSize / 4

// paged has a T for each word of some pages.
type paged[T any] struct {
	pages  map[uint32]*[wordsPerPage]T
	recent [256]recentPage[T]
}

type recentPage[T any] struct {
	number uint32
	words  *[wordsPerPage]T
}

// near returns nil unless the page is among those last used.
func (p *paged[T]) near(addr uint32) *T {
	if r := &p.recent[int(addr/mem.PageSize)%len(p.recent)]; r.number == addr/mem.PageSize && r.words != nil {
		return &r.words[addr/4%wordsPerPage]
	}
	return nil
}

// at returns nil for a page that is new, unless it may add one.
func (p *paged[T]) at(addr uint32, mayAdd bool) *T {
	number := addr / mem.PageSize
	page := p.pages[number]
	if page == nil && !mayAdd {
		return nil
	} else if page == nil {
		page = new([wordsPerPage]T)
		if p.pages == nil {
			p.pages = map[uint32]*[wordsPerPage]T{}
		}
		p.pages[number] = page
	}
	p.recent[int(number)%len(p.recent)] = recentPage[T]{number, page}
	return p.near(addr)
}

// traced is what the tracer knows of a thread.
type traced struct {
	hits           paged[uint32]
	previous, last point
	// lastCall stands for its latest call and that call's object.
	lastCall uint32
	held     []heldLock
	guards   uint32 // of held, as in a use
	// epoch counts the threads that it has started. known has, for each other
	// thread, the first epoch that is not wholly before this one's present.
	epoch   uint32
	known   map[uint32]uint32
	joining []*kernel.Thread
}

// use is a read or write of a word.
type use struct {
	point
	epoch uint32
	// guards has a bit for each lock held, by its hash, and one for a reservation.
	guards uint32
}

// history is a word's.
type history struct {
	write, read use
	sharing     sharing
}

// sharing is the worst that has been seen of a word.
type sharing uint8

const (
	private sharing = iota
	guarded
	unguarded
)

// reserved is the guard of a reservation.
const reserved = 1

// tracer is an observer that fills in a profile. It finds the
// accesses to words that two threads use, and one writes, unless starting or
// joining a thread has put them in order. Locks only make a site less likely
// to be drawn, since an update can be lost between two locked halves.
type tracer struct {
	kernel.NoObserver
	*profile
	machine *emu.Machine
	threads map[uint32]*traced
	words   paged[history]
	end     until.Counter

	running   *traced
	runningID uint32
}

func trace(ctx context.Context, guest *emu.Guest, config emu.Config, limit uint64, end until.Point) (_ *profile, err error) {
	tr := &tracer{profile: newProfile(0), threads: map[uint32]*traced{}, end: until.Counter{Point: end}}
	config.Observer, config.Engine = tr, func(space *mem.Space) (ppc.Engine, error) {
		return tracingEngine{interp.NewTraced(space, tr), tr}, nil
	}
	if tr.machine, err = guest.Boot(config); err != nil {
		return nil, err
	}
	defer tr.machine.Close()
	_, err = tr.machine.Run(ctx, limit)
	return tr.profile, err
}

func (tr *tracer) thread(t *kernel.Thread) *traced {
	if tr.threads[t.ID] == nil {
		tr.threads[t.ID] = &traced{known: map[uint32]uint32{}}
		if t.Role == "" {
			tr.profile.threads = append(tr.profile.threads, t.ID)
		}
	}
	return tr.threads[t.ID]
}

// tracingEngine tells the tracer whose turn it is.
type tracingEngine struct {
	ppc.Engine
	tracer *tracer
}

func (e tracingEngine) Run(s *ppc.State, budget uint64) ppc.Stop {
	tr := e.tracer
	current := tr.machine.Kernel.Current()
	tr.running, tr.runningID = tr.thread(current), current.ID
	return e.Engine.Run(s, budget)
}

// hit counts runs of an instruction by the running thread, and returns how many there have been.
func (t *traced) hit(pc, times uint32) uint32 {
	hits := t.hits.near(pc)
	if hits == nil {
		hits = t.hits.at(pc, true)
	}
	*hits += times
	return *hits
}

// Repeated implements interp.Tracer.
func (tr *tracer) Repeated(pc uint32, times uint64) { tr.running.hit(pc, uint32(times)) }

// Retired implements interp.Tracer.
func (tr *tracer) Retired(instructions []interp.Traced) {
	t := tr.running
	for _, i := range instructions {
		now := use{point{tr.runningID, i.PC, t.hit(i.PC, 1)}, t.epoch, t.guards}
		t.previous, t.last = t.last, now.point
		if i.Op == ppc.Lwarx || i.Op == ppc.Ldarx || i.Op == ppc.Stwcx || i.Op == ppc.Stdcx {
			now.guards |= reserved
		}
		for addr := range (ppc.Access{Addr: i.Addr, Size: uint32(i.Size)}).Words {
			tr.accessed(t, now, addr, i.Op.Shape().Store)
		}
	}
}

// Call implements kernel.Observer. The thread's last instruction is the sc.
func (tr *tracer) Call(thread *kernel.Thread, e *kernel.Export, _ kernel.Args) {
	t, object, site := tr.thread(thread), uint32(thread.GPR[3]), uint32(thread.LR)
	call := t.last.pc*31 + object
	context := uint64(t.lastCall)<<32 | uint64(call)
	t.lastCall = call
	if tr.end.Add(e.Name) {
		thread.Pause()
	}
	if len(tr.machine.Kernel.Threads()) > 1 && t.previous.nth > 0 {
		before := beforeCall
		if strings.Contains(e.Name, "Wait") {
			before = beforeWait
		}
		tr.add(tr.site(siteKey{before, site}), t.previous, context)
		tr.add(tr.site(siteKey{afterCall, site}), t.last, context)
		t.held = tr.locks.called(t.held, e.Name, heldLock{object, t.previous})
		t.guards = 0
		for _, h := range t.held {
			t.guards |= 2 << (h.lock / 4 % 31)
		}
	}
}

func (tr *tracer) accessed(t *traced, now use, addr uint32, store bool) {
	h := tr.words.near(addr)
	if h == nil {
		h = tr.words.at(addr, len(tr.words.pages) < MaxTracedPages || tr.machine.Guest.Image.Bytes(addr, 1) != nil)
	}
	if h == nil {
		return
	}
	former := h.sharing
	if h.write.thread != now.thread && h.write.thread != 0 {
		h.meet(t, &h.write, now.guards)
	}
	if store && h.read.thread != now.thread && h.read.thread != 0 {
		h.meet(t, &h.read, now.guards)
	}
	if h.sharing != former {
		tr.note(h, addr, h.write, h.read)
	}
	if store {
		h.write = now
	} else {
		h.read = now
	}
	if h.sharing != private && len(tr.machine.Kernel.Threads()) > 1 {
		tr.note(h, addr, now)
	}
}

// meet takes account of another thread's earlier use, which conflicts with t's under some guards.
func (h *history) meet(t *traced, earlier *use, guards uint32) {
	if h.sharing == unguarded || earlier.epoch < t.known[earlier.thread] {
		return
	}
	h.sharing = guarded
	if earlier.guards&guards == 0 {
		h.sharing = unguarded
	}
}

// note adds uses of a shared word to the profile.
func (tr *tracer) note(h *history, addr uint32, uses ...use) {
	kind := guardedAccess
	if h.sharing == unguarded {
		kind = unguardedAccess
	}
	for _, u := range uses {
		if u.thread == 0 {
			continue
		}
		tr.add(tr.site(siteKey{kind, u.pc}), u.point, uint64(addr))
		if r := h.read; kind == unguardedAccess && u == h.write && r.thread == u.thread && r.guards&reserved == 0 {
			tr.add(tr.site(siteKey{update, r.pc}), r.point, uint64(addr))
		}
	}
}

// ThreadCreate implements kernel.Observer.
func (tr *tracer) ThreadCreate(parent, child *kernel.Thread) {
	p, c := tr.thread(parent), tr.thread(child)
	p.epoch++
	maps.Copy(c.known, p.known)
	c.known[parent.ID] = p.epoch
}

// ThreadExit implements kernel.Observer. The next thread to get this stack does not share it.
func (tr *tracer) ThreadExit(t *kernel.Thread, _ uint32) {
	clear(tr.words.recent[:])
	maps.DeleteFunc(tr.words.pages, func(number uint32, _ *[wordsPerPage]history) bool {
		return number*mem.PageSize-t.StackLimit < t.StackBase-t.StackLimit
	})
}

// Wait implements kernel.Observer.
func (tr *tracer) Wait(t *kernel.Thread, w *kernel.Wait) {
	for _, o := range w.Objects {
		if joined, ok := o.(*kernel.Thread); ok && !w.Timeout.Set && (w.All || len(w.Objects) == 1) {
			tr.thread(t).joining = append(tr.thread(t).joining, joined)
		}
	}
}

// Return implements kernel.Observer.
func (tr *tracer) Return(thread *kernel.Thread, _ *kernel.Export, result uint64) {
	t := tr.thread(thread)
	for _, joined := range t.joining {
		if j := tr.thread(joined); result == 0 {
			for id, epoch := range j.known {
				t.known[id] = max(t.known[id], epoch)
			}
			t.known[joined.ID] = j.epoch + 1
		}
	}
	t.joining = t.joining[:0]
}
