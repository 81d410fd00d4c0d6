package capture

import (
	"math/rand/v2"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/functions"
)

// The search's bounds. Work is counted in instructions, so that no clock decides what a file holds.
const (
	callCost    = 100   // of starting one
	workPerEdge = 1_000 // for each unit of effort
	maxEdgeWork = 5_000 // likewise
	spareEdges  = 8     // what a function is worth beyond its edges
	maxRepairs  = 24
	maxTries    = 6 // at one edge, before the search starts afresh
	maxSettings = 512
)

// A search makes up calls of one function. It mends each that goes wrong, and
// from each that returns it derives others that take the turns which no case has.
type search struct {
	*sandbox
	function *functions.Function
	random   *rand.Rand
	queue    []plan
	tries    map[edge]int // in this round
	spent    map[edge]int // work, in all
	// good are the attempts that covered something new.
	good []*attempt
	work int
}

// A plan is an attempt with one more setting, which should take an edge.
type plan struct {
	attempt *attempt
	setting setting
	edge    edge
}

func newSearch(b *sandbox, f *functions.Function) *search {
	clear(b.arguments[:])
	return &search{sandbox: b, function: f, random: rand.New(rand.NewPCG(uint64(f.Start), 0)), tries: map[edge]int{}, spent: map[edge]int{}}
}

func (a *attempt) with(s setting) *attempt {
	b := *a
	b.settings = append(slices.DeleteFunc(slices.Clone(a.settings), func(old setting) bool { return old.key == s.key }), s)
	return &b
}

func (s *search) run(effort int) {
	start := s.function.Start
	edges := s.edgesOf(s.function)
	budget := effort * workPerEdge * (spareEdges + edges.Total - edges.Covered)
	patience := budget / 3
	if from := s.seeds[start]; from != nil {
		s.pursue(&attempt{function: start, from: from}, false)
	}
	for round, lastGain := 0, 0; s.work < budget && s.work-lastGain < patience; round++ {
		good := len(s.good)
		s.pursue(s.fresh(round), false)
		for len(s.queue) > 0 && s.work < budget {
			p := s.queue[0]
			if s.queue = s.queue[1:]; s.isNew(p.edge) && s.spent[p.edge] < effort*maxEdgeWork {
				before := s.work
				s.pursue(p.attempt.with(p.setting), true)
				s.spent[p.edge] += s.work - before
			}
		}
		if len(s.good) > good {
			lastGain, edges = s.work, s.edgesOf(s.function)
		}
		if edges.Covered == edges.Total && s.at(start).kept == fewCases || round >= fewCases && edges.Covered == edges.Total && s.at(start).kept > 0 {
			return
		}
		clear(s.tries)
	}
}

// fresh returns where a round starts: from zeros, and later from other values, alone or under a good attempt's settings.
func (s *search) fresh(round int) *attempt {
	a := attempt{function: s.function.Start}
	if len(s.good) > 0 && round%2 == 0 && round > 0 {
		a = *s.good[s.random.IntN(len(s.good))]
	}
	if round%4 != 0 {
		a.style = s.random.Uint32()
	}
	return &a
}

// pursue makes an attempt, and mends it until it returns. One that was planned is given up if it takes no new edge.
func (s *search) pursue(a *attempt, planned bool) {
	var lessons []input
	for range maxRepairs {
		began, gains := s.clock, s.gains
		end := s.call(a)
		s.work += callCost + int(s.clock-began)
		if end.ending == returned {
			if s.gains > gains {
				s.good = append(s.good, a)
			}
			s.learn(lessons)
			s.plan(a)
			return
		}
		if planned && !s.novel {
			return
		}
		mend, ok := s.mend(end)
		if !ok || len(a.settings) == maxSettings {
			return
		}
		a = a.with(mend)
		if i := slices.IndexFunc(s.inputs, func(in input) bool { return in.key == mend.key }); end.ending == tooLong || end.ending == badOther {
			lessons = append(lessons, input{key: mend.key, value: mend.value, site: s.inputs[i].site})
		}
	}
}

// learn keeps the values that have brought a callee to its return, so that its other callers need not find them again.
func (s *search) learn(lessons []input) {
	for _, in := range lessons {
		if h := s.hintAt(in.site, in.key); in.site != 0 && !s.function.Contains(in.site) && !h.pointer && h.value != s.standIn {
			h.value = in.value
		}
	}
}

// plan queues a way to each turn that the last call did not take.
func (s *search) plan(a *attempt) {
	planned := map[edge]bool{}
	for _, t := range s.turns {
		tries := s.tries[t.edge]
		if tries >= maxTries || planned[t.edge] || !s.isNew(t.edge) {
			continue
		}
		planned[t.edge] = true
		s.tries[t.edge]++
		if t.setting != nil {
			s.queue = append(s.queue, plan{a, *t.setting, t.edge})
			continue
		}
		// A branch on no input may follow from an earlier one, such as in the function whose result it tests.
		back := 0
		if tries > 0 {
			back = s.recent()
		}
		if set, ok := s.flipAt(t.decisions - 1 - back); ok {
			s.queue = append(s.queue, plan{a, set, t.edge})
		}
	}
}

// recent draws how many decisions to go back: mostly few.
func (s *search) recent() int { return int(2 * s.random.ExpFloat64()) }

func (s *search) flipAt(i int) (setting, bool) {
	if i < 0 {
		return setting{}, false
	}
	return s.decisions[i].flip(s.inputs, s.random)
}

// mend returns a setting with which the last call may get further.
func (s *search) mend(end outcome) (setting, bool) {
	if end.taint.mask != 0 {
		if set, ok := s.mendAddress(end); ok {
			return set, true
		}
	}
	// Turn off the way that went wrong, but after the new edge that made the call worth mending.
	open := s.decisions[s.settled:]
	for range 4 {
		if len(open) == 0 {
			break
		}
		i := len(open) - 1 - s.recent()%len(open)
		if end.ending == tooLong { // leave the loop in its first turn
			i = slices.IndexFunc(open, func(d decision) bool { return d.site == open[i].site })
		}
		if set, ok := s.flipAt(s.settled + i); ok {
			return set, true
		}
	}
	return setting{}, false
}

// mendAddress makes a pointer of what was used as one, and a zero of a wild index.
func (s *search) mendAddress(end outcome) (setting, bool) {
	in := s.inputs[end.taint.input]
	set := setting{key: in.key}
	// What is added to a pointer is small, and what is added to an index is a pointer.
	isPointer := end.taint.rotate == 0 && end.taint.mask >= 0xFFFFFF00 && end.value-in.value+objectSize < 4*objectSize
	switch {
	case in.ends && s.random.IntN(4) != 0:
		return set, false
	case isPointer && end.ending == badCode:
		set.value, *s.hintAt(in.site, in.key) = s.standIn, hint{value: s.standIn}
	case isPointer:
		set.value, *s.hintAt(in.site, in.key) = s.pointerFor(in.key), hint{pointer: true}
	}
	return set, set.value != in.value
}
