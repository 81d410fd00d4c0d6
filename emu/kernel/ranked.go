package kernel

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
)

// Schedule spells out who runs when. The threads are ranked, and the first that
// is ready runs until it blocks, yields, spins or is preempted. The last three
// drop it to the bottom. Drawn at random, these are the schedules of PCT (Burckhardt et al., 2010).
//
// Ranks stand for the relative speed of processors, so a schedule never runs a
// thread ahead of one of higher priority on the same processor, unless it starves.
type Schedule struct {
	// Order ranks threads by id. The kernel's own come before, and those left out after.
	Order []uint32
	// Preemptions are in order of count.
	Preemptions []Preemption
	// Patience is the instruction count at which the longest waiting thread goes
	// to the top, since the first may be waiting for it unnoticed. That happens again after
	// half as long, and so on. 0 stands for DefaultPatience.
	Patience uint64
}

// Preemption drops a thread to the bottom once Count instructions have retired in all.
type Preemption struct {
	Thread uint32
	Count  uint64
}

// DefaultPatience is a tenth of a second.
const DefaultPatience = 10_000_000

// maxPreemption is the longest that a preempted thread stays away for sleepers to wake.
const maxPreemption = 20 * Millisecond

const patienceKey = "patience="

// String gives a form such as 3,1,2@1500,patience=90000, which no shell alters.
func (s Schedule) String() string {
	var words []string
	for _, id := range s.Order {
		words = append(words, fmt.Sprint(id))
	}
	for _, p := range s.Preemptions {
		words = append(words, fmt.Sprintf("%d@%d", p.Thread, p.Count))
	}
	if s.Patience != 0 {
		words = append(words, fmt.Sprint(patienceKey, s.Patience))
	}
	return cmp.Or(strings.Join(words, ","), "1")
}

// UnmarshalText reads what String writes.
func (s *Schedule) UnmarshalText(text []byte) error {
	*s = Schedule{}
	for word := range strings.SplitSeq(string(text), ",") {
		if !s.add(strings.TrimSpace(word)) {
			return fmt.Errorf("%.40q is none of THREAD, THREAD@COUNT and %sCOUNT", word, patienceKey)
		}
	}
	slices.SortStableFunc(s.Preemptions, func(a, b Preemption) int { return cmp.Compare(a.Count, b.Count) })
	return nil
}

func (s *Schedule) add(word string) bool {
	var err error
	if count, ok := strings.CutPrefix(word, patienceKey); ok {
		s.Patience, err = strconv.ParseUint(count, 10, 64)
		return err == nil && s.Patience > 0
	}
	thread, count, preempts := strings.Cut(word, "@")
	id, err := strconv.ParseUint(thread, 10, 32)
	if err != nil || id == 0 {
		return false
	}
	if !preempts {
		s.Order = append(s.Order, uint32(id))
		return true
	}
	n, err := strconv.ParseUint(count, 10, 64)
	s.Preemptions = append(s.Preemptions, Preemption{uint32(id), n})
	return err == nil
}

// Policy returns a policy that follows the schedule, for one machine.
func (s Schedule) Policy() *Ranked {
	p := &Ranked{ranks: map[uint32]int64{}, pending: slices.Clone(s.Preemptions), top: -1, bottom: math.MaxUint32}
	for i, id := range slices.Backward(s.Order) {
		p.ranks[id] = int64(i - len(s.Order))
	}
	p.top -= int64(len(s.Order))
	p.kernelRank = p.top
	p.patience = cmp.Or(s.Patience, DefaultPatience)
	p.relief = p.patience
	return p
}

// Ranked is the policy of a Schedule.
type Ranked struct {
	// Reliefs counts the times that patience has run out.
	Reliefs int

	// ranks are lowest first. A guest thread with none has its id.
	ranks                   map[uint32]int64
	top, kernelRank, bottom int64

	pending          []Preemption
	patience, relief uint64 // relief is the count at which patience runs out
	last             *Thread
	sample           sample // of last, as its turn began
	away             uint32 // the thread last preempted, until it runs again
	awayUntil        uint64 // a time
}

// spinCheck is how many instructions lie between two looks at a running thread.
// A short loop's length divides it, so one that only polls is caught in the same state twice.
const spinCheck = 16 * 9 * 5 * 7 * 11

type sample struct {
	count, ctr uint64
	pc         uint32
	gpr        [32]uint64
}

func sampleOf(t *Thread, count uint64) sample { return sample{count, t.CTR, t.PC, t.GPR} }

// Add appends a preemption that is still to come, and no earlier than any
// other. The run is then the one that the longer schedule gives from the start.
func (p *Ranked) Add(k *Kernel, preemption Preemption) {
	p.pending = append(p.pending, preemption)
	k.EndTurnAt(preemption.Count)
}

// Pick implements Policy.
func (p *Ranked) Pick(threads []*Thread, now uint64) (*Thread, uint64) {
	k := threads[0].k
	for ; len(p.pending) > 0 && p.pending[0].Count <= now; p.pending = p.pending[1:] {
		p.away, p.awayUntil = p.pending[0].Thread, k.clock+maxPreemption
		p.demote(p.away)
	}
	if t := p.last; t != nil && t.runnable() && (!slices.Contains(threads, t) || sampleOf(t, now-spinCheck) == p.sample) {
		p.demote(t.ID) // it has yielded, or is getting nowhere
	}
	// A preemption would do nothing while the others sleep, if time did not pass.
	for threads[0].alone() && threads[0].ID == p.away && k.timers.next() <= p.awayUntil {
		k.clock = max(k.clock, k.timers.next())
		k.fireTimers()
		threads = k.eligibleThreads(nil)
	}
	first, oldest := p.choose(threads, now)
	if now >= p.relief && len(threads) > 1 {
		p.top--
		p.Reliefs++
		first, p.ranks[oldest.ID] = oldest, p.top
		p.patience = max(p.patience/2, minSlice)
		p.relief = saturatingAdd(now, p.patience)
	}
	p.last, p.sample = first, sampleOf(first, now)
	if first.ID == p.away {
		p.away = 0
	}
	return first, p.nextChange(first, now) - now
}

// nextChange returns the count at which Pick may next give another answer, if no thread wakes.
func (p *Ranked) nextChange(running *Thread, now uint64) uint64 {
	end := min(p.relief, now+spinCheck)
	if running.alone() {
		end = math.MaxUint64
	} else if end <= now {
		end = now + minSlice
	}
	if len(p.pending) > 0 {
		end = min(end, p.pending[0].Count)
	}
	return end
}

// choose returns, of the threads that their processors would run, the first and the longest waiting.
func (p *Ranked) choose(threads []*Thread, now uint64) (first, oldest *Thread) {
	var highest [abi.CPUCount]*Thread
	for _, t := range threads {
		if h := highest[t.CPU]; h == nil || t.Priority > h.Priority {
			highest[t.CPU] = t
		}
	}
	for _, t := range threads {
		if t.Priority < highest[t.CPU].Priority && now-t.ReadySince < starvation {
			continue
		}
		if first == nil || p.rank(t) < p.rank(first) {
			first = t
		}
		if oldest == nil || t.ReadySince < oldest.ReadySince {
			oldest = t
		}
	}
	return first, oldest
}

func (p *Ranked) rank(t *Thread) int64 {
	rank, ok := p.ranks[t.ID]
	switch {
	case ok:
		return rank
	case t.Role != "":
		return p.kernelRank
	}
	return int64(t.ID)
}

func (p *Ranked) demote(id uint32) {
	p.bottom++
	p.ranks[id] = p.bottom
}

// Woken implements Policy.
func (*Ranked) Woken(_, _ *Thread, _ uint64) uint64 { return 0 }
