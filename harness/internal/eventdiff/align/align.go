// Package align finds where two sequences of calls meet again after they part.
//
// Threads mostly run in loops, so there are many such places. The best is not the
// nearest, but the one that blames the fewest call sites: a thousand more turns of
// a poll are one difference, while a skipped frame is dozens.
package align

// Source gives the keys of a sequence, from the first that differs.
type Source interface {
	NextKey() (key uint64, ok bool)
}

const (
	// Reach is how many calls of a side one search may look at.
	Reach = 1 << 16
	// maxSites is how many different keys it may pass.
	maxSites = 1 << 10

	// A meeting is sure once so many keys have matched after it. If the sequences
	// part again sooner, it takes weakMatch and costs weakCost more.
	sureMatch, weakMatch, weakCost = 8, 3, 2

	// All searches together take at most firstCredit steps, plus leastSteps each,
	// plus what Earn grants. So logs that never meet take linear time.
	firstCredit, leastSteps, stepsPerEvent = 1 << 22, 16, 4
)

// Aligner makes one search after another.
type Aligner struct {
	// Free reports whether a key is known to differ, so that passing it costs nothing.
	Free func(key uint64) bool

	windows [2]window
	spent   int64 // less what was earned
	limit   int64
}

// window is what a search has seen of one sequence.
type window struct {
	source Source
	ended  bool
	keys   []uint64
	// costs[i] is the number of different keys that are not free among the first i.
	costs []int
	// first has the place of each key that the search has passed.
	first table
}

// meeting is a number of keys to pass on each side.
type meeting struct {
	skip [2]int
	cost int
	run  int // keys that then match one for one
}

func (m meeting) betterThan(other meeting) bool {
	if m.cost != other.cost {
		return m.cost < other.cost
	}
	return m.run > other.run
}

// Earn grants the steps that some events pay for.
func (a *Aligner) Earn(events int) { a.spent -= int64(events) * stepsPerEvent }

// Find returns how many keys to pass on each side: one of each, if the sequences
// do not meet. It passes at most maxCost different keys that are not free.
func (a *Aligner) Find(first, second Source, maxCost int) [2]int {
	a.windows[0].reset(first)
	a.windows[1].reset(second)
	a.limit = max(firstCredit, a.spent+leastSteps)
	best := meeting{skip: [2]int{1, 1}, cost: maxCost + 1, run: sureMatch}
	var nearest [2]int
	for n, open := 0, [2]bool{true, true}; (open[0] || open[1]) && a.spent < a.limit; n++ {
		for side := range a.windows {
			w := &a.windows[side]
			key, ok := a.key(w, n)
			open[side] = open[side] && ok && w.first.size < maxSites && best.mayLose(w.costs[n], n)
			if !open[side] {
				continue
			}
			if at, seen := a.windows[1-side].first.find(key); seen && n+at > 0 {
				var m meeting
				m.skip[side], m.skip[1-side] = n, at
				if a.holds(&m, best.cost) && m.cost <= maxCost && m.betterThan(best) {
					best = m
				}
				if nearest == [2]int{} {
					nearest = m.skip
				}
			}
			w.pass(key, n, a.Free)
		}
	}
	// A few differences close together leave no sure meeting between them.
	if skip := best.skip; nearest != [2]int{} && nearest[0] <= skip[0] && nearest[1] <= skip[1] && skip[0]+skip[1] <= 2*sureMatch {
		return nearest
	}
	return best.skip
}

// mayLose reports whether a meeting n keys on, which costs at least so much, is worth looking for.
func (m meeting) mayLose(cost, n int) bool {
	return cost < m.cost || cost == m.cost && m.run < sureMatch && n < 2*(m.skip[0]+m.skip[1])+sureMatch
}

// holds checks what follows a meeting, and completes it. The keys that it passes
// may differ again there.
func (a *Aligner) holds(m *meeting, maxCost int) bool {
	w := &a.windows
	m.cost = w[0].costs[m.skip[0]] + w[1].costs[m.skip[1]]
	if m.cost > maxCost {
		return false
	}
	at, exact := m.skip, true
	for matched := 0; matched < sureMatch && a.spent < a.limit; {
		x, hasX := a.key(&w[0], at[0])
		y, hasY := a.key(&w[1], at[1])
		switch {
		case !hasX || !hasY:
			if exact && !hasX && !hasY {
				m.run = sureMatch
			}
			return true
		case x == y:
			at[0], at[1], matched = at[0]+1, at[1]+1, matched+1
			if exact {
				m.run = matched
			}
		case a.blames(m, x):
			at[0], exact = at[0]+1, false
		case a.blames(m, y):
			at[1], exact = at[1]+1, false
		default:
			m.cost += weakCost
			return matched >= weakMatch
		}
	}
	return true
}

func (a *Aligner) blames(m *meeting, key uint64) bool {
	for side := range a.windows {
		if at, seen := a.windows[side].first.find(key); seen && at < m.skip[side] {
			return true
		}
	}
	return a.Free(key)
}

// key takes a step. The keys before the i-th have been asked for.
func (a *Aligner) key(w *window, i int) (uint64, bool) {
	a.spent++
	if i == len(w.keys) && !w.ended {
		key, ok := w.source.NextKey()
		w.ended = !ok || i == Reach
		if !w.ended {
			w.keys = append(w.keys, key)
		}
	}
	if i >= len(w.keys) {
		return 0, false
	}
	return w.keys[i], true
}

func (w *window) reset(source Source) {
	w.source, w.ended, w.keys, w.costs = source, false, w.keys[:0], append(w.costs[:0], 0)
	w.first.clear()
}

func (w *window) pass(key uint64, at int, free func(uint64) bool) {
	cost := w.costs[at]
	if w.first.add(key, at) && !free(key) {
		cost++
	}
	w.costs = append(w.costs, cost)
}

// table maps keys, which are hashes, to places. Unlike a map, it is emptied in constant time.
type table struct {
	slots [2 * maxSites]struct {
		key, age uint64
		at       int
	}
	age  uint64
	size int
}

func (t *table) clear() { t.age, t.size = t.age+1, 0 }

func (t *table) slot(key uint64) int {
	i := int(key >> 32 % uint64(len(t.slots)))
	for t.slots[i].age == t.age && t.slots[i].key != key {
		i = (i + 1) % len(t.slots)
	}
	return i
}

func (t *table) find(key uint64) (at int, ok bool) {
	s := &t.slots[t.slot(key)]
	return s.at, s.age == t.age
}

// add reports whether the key is new.
func (t *table) add(key uint64, at int) bool {
	s := &t.slots[t.slot(key)]
	if s.age == t.age {
		return false
	}
	s.key, s.age, s.at = key, t.age, at
	t.size++
	return true
}
