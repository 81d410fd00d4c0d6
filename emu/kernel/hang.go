package kernel

import (
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
)

// Activity is what a thread is doing.
type Activity string

// The activities.
const (
	Running   Activity = "running"
	Ready     Activity = "ready"
	Suspended Activity = "suspended"
	Sleeping  Activity = "sleeping"
	Waiting   Activity = "waiting"
	Spinning  Activity = "spinning" // inside a call that acquires a spin lock
	Idle      Activity = "idle"     // one of the kernel's own, with no work
)

// Activity says what t is doing.
func (t *Thread) Activity() Activity {
	switch {
	case t.suspensions > 0:
		return Suspended
	case t.wait != nil && len(t.wait.Objects) == 0:
		return Sleeping
	case t.wait != nil:
		return Waiting
	case t.blocked:
		return Idle
	case t.acquiring(SpinLock) && t.k.Peek32(abi.Ptr(t.GPR[3])) != 0:
		return Spinning
	case t == t.k.current:
		return Running
	}
	return Ready
}

func (t *Thread) acquiring(lock Lock) bool { return t.inside != nil && t.inside.Acquires == lock }

// Lock is a kind of lock that the guest keeps in its own memory.
type Lock string

// The locks.
const (
	CriticalSection Lock = "critical section"
	SpinLock        Lock = "spin lock"
	ReadWriteLock   Lock = "read-write lock"
)

// Obstacle is one thing that a thread waits for.
type Obstacle struct {
	// Object is what it waits on, or nil at a spin lock.
	Object Object
	// Lock and Addr are set when that is part of a lock.
	Lock Lock
	Addr uint32
	// Holder owns the lock or mutant, or is the thread that is being joined.
	Holder *Thread
	// Orphaned is set for a lock whose owner has exited, or was never a thread.
	Orphaned bool
	// Signalled is set for one of a wait for all objects that is not in the way.
	Signalled bool
}

// Obstacles returns what t waits for, if it is Waiting or Spinning.
func (t *Thread) Obstacles() []Obstacle {
	k, first := t.k, abi.Ptr(t.GPR[3])
	switch activity := t.Activity(); {
	case activity == Spinning:
		return []Obstacle{k.heldLock(nil, SpinLock, first, func(o *Thread) bool { return o.PCR == k.Peek32(first) })}
	case activity != Waiting:
		return nil
	case t.acquiring(CriticalSection):
		return []Obstacle{k.heldLock(t.wait.Objects[0], CriticalSection, first, func(o *Thread) bool { return o.Pointer == k.Peek32(first+abi.CriticalOwner) })}
	case t.acquiring(ReadWriteLock):
		return []Obstacle{{Object: t.wait.Objects[0], Lock: ReadWriteLock, Addr: uint32(first)}}
	}
	obstacles := make([]Obstacle, len(t.wait.Objects))
	for i, o := range t.wait.Objects {
		obstacles[i] = Obstacle{Object: o, Holder: Owner(o), Signalled: o.signalled(t)}
		if joined, ok := o.(*Thread); ok && !joined.exited {
			obstacles[i].Holder = joined
		}
	}
	return obstacles
}

func (k *Kernel) heldLock(o Object, lock Lock, addr abi.Ptr, holds func(*Thread) bool) Obstacle {
	obstacle := Obstacle{Object: o, Lock: lock, Addr: uint32(addr), Orphaned: true}
	if i := slices.IndexFunc(k.threads, holds); i >= 0 {
		obstacle.Holder, obstacle.Orphaned = k.threads[i], false
	}
	return obstacle
}

// Cycles returns rings of threads, each of which waits for the next. It gives
// one ring for each wait that closes one, so every knot shows in at least one.
func (k *Kernel) Cycles() [][]*Thread {
	var cycles [][]*Thread
	var path []*Thread
	done := map[*Thread]bool{}
	var visit func(t *Thread)
	visit = func(t *Thread) {
		if i := slices.Index(path, t); i >= 0 {
			cycles = append(cycles, slices.Clone(path[i:]))
			return
		} else if done[t] {
			return
		}
		path = append(path, t)
		var holders []*Thread
		for _, o := range t.Obstacles() {
			if o.Holder != nil && !o.Signalled && !slices.Contains(holders, o.Holder) {
				holders = append(holders, o.Holder)
				visit(o.Holder)
			}
		}
		path, done[t] = path[:len(path)-1], true
	}
	for _, t := range k.threads {
		visit(t)
	}
	return cycles
}
