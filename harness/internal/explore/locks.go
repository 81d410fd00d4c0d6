package explore

import (
	"slices"
	"strings"
)

const (
	maxHeld     = 8 // by one thread; an event that it has waited for is never released
	maxNestings = 1 << 12
	maxCycle    = 6
	maxCycles   = 256
	// maxCycleSteps bounds the search for cycles, which can take exponential time.
	maxCycleSteps = 1 << 20
)

// heldLock is a lock, by its address or handle, and the point just before a thread took it.
type heldLock struct {
	lock   uint32
	before point
}

// nesting is a thread taking one lock while it holds another.
type nesting struct{ outer, inner heldLock }

func (n nesting) thread() uint32 { return n.inner.before.thread }

// lockGraph has the orders in which threads take locks. A deadlock among them
// can need two preemptions in each thread, which chance would not line up.
type lockGraph struct {
	nestings []nesting
	known    map[nesting]bool // without the points' counts
}

// called follows what a call does to its first argument, by its name, and
// returns the locks that the thread now holds. A wrong guess only wastes schedules.
func (g *lockGraph) called(held []heldLock, name string, l heldLock) []heldLock {
	has := func(verbs ...string) bool {
		return slices.ContainsFunc(verbs, func(verb string) bool { return strings.Contains(name, verb) })
	}
	i := slices.IndexFunc(held, func(h heldLock) bool { return h.lock == l.lock })
	switch {
	case i >= 0 && has("Leave", "Release", "SetEvent"):
		return slices.Delete(held, i, i+1)
	case i >= 0 || !has("EnterCriticalSection", "Acquire", "WaitForSingle"):
		return held
	}
	for _, outer := range held {
		g.add(nesting{outer, l})
	}
	return append(held[max(0, len(held)+1-maxHeld):], l)
}

func (g *lockGraph) add(n nesting) {
	key := n
	key.outer.before.nth, key.inner.before.nth = 0, 0
	if g.known == nil {
		g.known = map[nesting]bool{}
	}
	if !g.known[key] && len(g.nestings) < maxNestings {
		g.known[key], g.nestings = true, append(g.nestings, n)
	}
}

// cycles returns, shortest first, nestings of different threads in which each wants the lock that the next holds.
func (g *lockGraph) cycles() (cycles [][]nesting) {
	byOuter := map[uint32][]nesting{}
	for _, n := range g.nestings {
		byOuter[n.outer.lock] = append(byOuter[n.outer.lock], n)
	}
	steps := 0
	var extend func(path []nesting, length int)
	extend = func(path []nesting, length int) {
		wanted := path[len(path)-1].inner.lock
		if len(path) == length {
			if wanted == path[0].outer.lock && len(cycles) < maxCycles {
				cycles = append(cycles, slices.Clone(path))
			}
			return
		}
		for _, n := range byOuter[wanted] {
			// Each cycle is found once, from its lowest thread.
			steps++
			if steps < maxCycleSteps && n.thread() > path[0].thread() && !slices.ContainsFunc(path, func(p nesting) bool { return p.thread() == n.thread() }) {
				extend(append(path, n), length)
			}
		}
	}
	for length := 2; length <= maxCycle; length++ {
		for _, n := range g.nestings {
			extend([]nesting{n}, length)
		}
	}
	return cycles
}
