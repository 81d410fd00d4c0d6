package eventdiff

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// A program is what a title does, with everything that an engine may choose
// left open. Its threads are numbered from 0, and its payloads hold these
// stand-ins besides plain values.
type (
	created  struct{ thread, ordinal int } // a per-thread object
	global   uint32                        // a shared-global semaphore, by its address
	foreign  struct{}                      // an object that no log creates
	child    int                           // a thread's tid
	anything struct{}                      // a handle, an address, a time: never 0
	status   uint32                        // may be sign-extended
	optional struct{ value any }           // may be left out
)

const (
	firstGlobal = global(0x828a3230)
	globals     = 3
	lockAddress = 0x828f0000
	enterLock   = "RtlEnterCriticalSection"
)

type author struct {
	t       *rapid.T
	program plainLog
	thread  int
	objects []any // that the thread may use
	creates int
}

func drawProgram(t *rapid.T) plainLog {
	a := author{t: t, program: plainLog{}, objects: []any{foreign{}}}
	for i := range global(globals) {
		a.objects = append(a.objects, firstGlobal+0x20*i)
	}
	parents := make([]int, rapid.IntRange(1, 6).Draw(t, "threads"))
	for i := range parents {
		parents[i] = i - 1 - rapid.IntRange(0, i).Draw(t, "parent") // -1 for a root
	}
	for a.thread = range parents {
		if a.creates = 0; parents[a.thread] < 0 {
			a.call(fmt.Sprint("Root", a.thread), fields{}, uint64(0))
		}
		for i, parent := range parents {
			if parent == a.thread {
				a.call("ExCreateThread", fields{}, uint64(0), plainEvent{event.KindThreadCreate, fields{keyChild: child(i), "entry_pc": a.number()}})
			}
		}
		for range rapid.IntRange(3, 10).Draw(t, "calls") {
			a.drawCall()
		}
	}
	return a.program
}

// number is scrambled, because rapid favours small ones.
func (a *author) number() uint64 { return scatter(rapid.Uint64().Draw(a.t, "number")) }

func (a *author) object() any {
	return a.objects[len(a.objects)-1-rapid.IntRange(0, len(a.objects)-1).Draw(a.t, "object")]
}

func (a *author) call(name string, resolved fields, result any, inside ...plainEvent) {
	tid := uint32(a.thread)
	a.program[tid] = slices.Concat(a.program[tid], []plainEvent{
		{event.KindImportCall, fields{"name": name, "ord": uint64(len(name))}},
		{event.KindKernelCall, fields{"name": name, keyResolved: resolved}},
	}, inside, []plainEvent{
		{event.KindKernelReturn, fields{"name": name, keyReturnValue: result}},
	})
}

func (a *author) drawCall() {
	switch a.number() >> 32 % 9 {
	case 0, 1:
		o := created{a.thread, a.creates}
		a.objects, a.creates = append(a.objects, o), a.creates+1
		a.call("NtCreateEvent", fields{}, uint64(0), plainEvent{event.KindHandleCreate, fields{
			keyObject: o, keyObjectType: uint64(sid.Event), keyRawHandle: anything{}, "object_name": nil,
		}})
	case 2:
		objects := []any{a.object(), a.object()}[:1+a.number()%2]
		a.call("NtWaitForMultipleObjectsEx", fields{}, a.number(), plainEvent{event.KindWaitBegin, fields{
			keyObjects: objects, "timeout_ns": a.number(), "alertable": a.number()%2 == 0,
		}})
	case 3:
		o := a.object()
		a.call("NtClose", fields{"handle_sid": o}, uint64(0), plainEvent{event.KindHandleDestroy, fields{keyObject: o, keyRawHandle: anything{}}})
	case 4:
		a.call(enterLock, fields{}, uint64(0))
	case 5:
		a.call("ExAllocatePool", fields{"size": a.number()}, []any{anything{}, uint64(0)}[a.number()%2])
	case 6:
		a.call("KeQuerySystemTime", fields{}, anything{})
	case 7:
		path := rapid.String().Draw(a.t, "path")
		a.call("NtOpenFile", fields{"path": path, "hint": optional{a.number()}}, status(0xc0000000|a.number()&0xff))
	default:
		a.call("XamUnheardOf", fields{}, uint64(0), plainEvent{"vfs.read", fields{"ranges": []any{fields{"at": a.number()}}, "ok": true}})
	}
}

// run returns the log that some engine would write, and its tid for each thread.
func (l plainLog) run(r *rand.Rand) (plainLog, map[uint32]uint32) {
	tids, threads := map[uint32]uint32{}, sortedKeys(l)
	for i, tid := range r.Perm(20)[:8] {
		tids[uint32(i)] = uint32(tid)
	}
	for i := range global(globals) {
		tid := threads[r.IntN(len(threads))]
		at := r.IntN(len(l[tid]) + 1)
		l = l.edited(tid, at, at, wrap(uint32(firstGlobal+0x20*i), sid.Semaphore))
	}
	l = l.contended(r)

	ids := map[created]sid.ID{}
	for tid, events := range l {
		for i, e := range events {
			if o, ok := e.payload[keyObject].(created); ok && e.kind == event.KindHandleCreate {
				ids[o] = sid.PerThread(tids[tid], uint64(i), sid.Event)
			}
		}
	}
	log := plainLog{}
	for _, tid := range threads {
		for _, e := range l[tid] {
			e = e.with(func(_ string, v any) any { return choose(r, v, tids, ids) })
			if resolved, ok := e.payload[keyResolved].(fields); ok && r.IntN(2) == 0 {
				delete(resolved, "hint")
			}
			log[tids[tid]] = append(log[tids[tid]], e)
		}
	}
	return log, tids
}

func wrap(pointer uint32, t sid.Type) plainEvent {
	return plainEvent{event.KindHandleCreate, fields{keyObject: sid.SharedGlobal(pointer, t), keyObjectType: uint64(t), keyRawHandle: uint64(pointer)}}
}

// contended makes some entries to the critical section wait, and the first wrap it.
func (l plainLog) contended(r *rand.Rand) plainLog {
	inserted := []plainEvent{wrap(lockAddress, sid.Event), {event.KindWaitBegin, fields{keyObjects: []any{sid.SharedGlobal(lockAddress, sid.Event)}}}}
	for _, tid := range sortedKeys(l) {
		for i, e := range slices.Backward(l[tid]) {
			if e.kind == event.KindKernelCall && e.payload["name"] == enterLock && r.IntN(2) == 0 {
				l, inserted = l.edited(tid, i+1, i+1, inserted...), inserted[len(inserted)-1:]
			}
		}
	}
	return l
}

func choose(r *rand.Rand, v any, tids map[uint32]uint32, ids map[created]sid.ID) any {
	switch v := v.(type) {
	case created:
		return ids[v]
	case global:
		return sid.SharedGlobal(uint32(v), sid.Semaphore)
	case foreign:
		return sid.BeforeEntry(0xf8000000+r.Uint32N(4), sid.Thread)
	case child:
		return uint64(tids[uint32(v)])
	case anything:
		return 1 + r.Uint64N(1<<31)
	case status:
		return []uint64{uint64(v), uint64(int32(v))}[r.IntN(2)]
	case optional:
		return v.value
	}
	return v
}

// damaged returns the log or program with up to three arbitrary faults.
func (l plainLog) damaged(t *rapid.T) plainLog {
	r := drawRand(t)
	for range rapid.IntRange(0, 3).Draw(t, "faults") {
		pick := func() (uint32, int) {
			tid := sortedKeys(l)[r.IntN(len(l))]
			return tid, r.IntN(len(l[tid]))
		}
		tid, at := pick()
		e := l[tid][at].with(func(_ string, v any) any { return v })
		key := sortedKeys(e.payload)[r.IntN(len(e.payload))]
		switch otherTID, otherAt := pick(); r.IntN(6) {
		case 0, 1:
			// One event is dropped, or all from there on, but never the whole log.
			if dropped := l.edited(tid, at, []int{at + 1, len(l[tid])}[r.IntN(2)]); len(dropped) > 0 {
				l = dropped
			}
		case 2:
			l = l.edited(tid, at, at, l[otherTID][otherAt])
		case 3:
			delete(e.payload, key)
			e.payload["extra"] = true
			l = l.edited(tid, at, at+1, e)
		default:
			// A value from another event is the likeliest to be mistaken for the right one.
			e.payload[key] = uint64(r.IntN(2))
			for range 20 {
				if from, i := pick(); l[from][i].payload[key] != nil {
					e.payload[key] = l[from][i].payload[key]
				}
			}
			l = l.edited(tid, at, at+1, e)
		}
	}
	return l
}
