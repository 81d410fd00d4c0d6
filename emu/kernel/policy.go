package kernel

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
)

// Policy chooses among the threads that may run. Its answers must depend only
// on what it has been asked; now is the count of instructions retired.
type Policy interface {
	// Pick returns one of threads, which are in order of id, and for how many
	// instructions it runs: at least one.
	Pick(threads []*Thread, now uint64) (*Thread, uint64)
	// Woken returns how many more instructions running may retire, at most,
	// now that woken is ready.
	Woken(woken, running *Thread, now uint64) uint64
}

const (
	minSlice = 1 << 12
	maxSlice = 1 << 16

	// starvation is how long a ready thread waits before it outranks all
	// others on its processor: 10 ms.
	starvation = 1_000_000
)

// Seeded returns the usual policy. The six processors take turns at random,
// and each runs its highest priority, longest waiting thread. Under seed 0
// every turn is long, as when a console's threads take a while to wake; other
// seeds also cut turns short, down to a single instruction.
func Seeded(seed uint64) Policy {
	return &seeded{random: *rand.NewPCG(seed, 0x58454E00), shortTurns: seed != 0}
}

type seeded struct {
	random     rand.PCG
	shortTurns bool
	// receiver has just been handed a lock, and goes next. Left waiting, it would
	// block every thread that wants the lock, and they would queue for ever after.
	receiver *Thread
}

func (p *seeded) Pick(threads []*Thread, now uint64) (*Thread, uint64) {
	receiver := p.receiver
	p.receiver = nil
	if len(threads) == 1 {
		t, slice := threads[0], p.slice(4)
		if t.alone() {
			slice = math.MaxUint64
		}
		return t, slice
	}
	var best [abi.CPUCount]*Thread
	for _, t := range threads {
		if b := best[t.CPU]; b == nil || outranks(t, b, now) {
			best[t.CPU] = t
		}
	}
	if slices.Contains(threads, receiver) && receiver.Priority >= best[receiver.CPU].Priority {
		return receiver, p.slice(4)
	}
	heads := best[:0]
	for _, t := range best {
		if t != nil {
			heads = append(heads, t)
		}
	}
	return heads[p.below(uint64(len(heads)))], p.slice(4)
}

func outranks(a, b *Thread, now uint64) bool {
	if a.Priority != b.Priority && now-min(a.ReadySince, b.ReadySince) < starvation {
		return a.Priority > b.Priority
	}
	return a.ReadySince < b.ReadySince
}

func (p *seeded) Woken(woken, running *Thread, _ uint64) uint64 {
	if running.k.handingOver && (woken.CPU != running.CPU || woken.Priority >= running.Priority) {
		p.receiver = woken
		return 0
	}
	if woken.CPU != running.CPU {
		return p.slice(2)
	}
	if woken.irql > running.irql || woken.Priority > running.Priority {
		return 0
	}
	return maxSlice
}

// slice draws a turn's length. With shortTurns, one in oneIn is short,
// and as likely to be about 10 instructions as about 1,000.
func (p *seeded) slice(oneIn uint64) uint64 {
	if p.shortTurns && p.below(oneIn) == 0 {
		return 1 + p.below(minSlice>>p.below(12))
	}
	return minSlice + p.below(maxSlice-minSlice)
}

// below reduces the generator's bits itself: PCG's stream is fixed, but how
// rand.Rand draws from it may change with Go, and goldens must not.
func (p *seeded) below(n uint64) uint64 { return p.random.Uint64() % n }
