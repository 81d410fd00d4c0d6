package locate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/explain"
	"github.com/xeparity/xeparity/harness/internal/gdb"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// Party is one side of a comparison with a stub: the stub, or one of our engines.
type Party struct {
	Name   string
	Stub   *gdb.Client
	Engine emu.Engine
}

// StubOptions adjust a comparison with a stub.
type StubOptions struct {
	Options
	// From, if not 0, is an address to let the stub run to first.
	From uint32
	// Ignore has the registers not to compare.
	Ignore []ppc.Register
}

// CodeError says that a stub is not running the guest.
type CodeError struct {
	Stub string
	Addr uint32
}

func (e CodeError) Error() string {
	return fmt.Sprintf("%s does not hold the guest's code at 0x%08x", e.Stub, e.Addr)
}

// lockstep steps one thread of a stub, and has the other party run each
// instruction from the same registers and memory. The stub's own kernel serves
// the guest, so the two need not agree on anything but the processor.
type lockstep struct {
	StubOptions
	image    *image.Image
	leader   *remote
	follower processor
	leads    int // the leader's side

	shared []ppc.Register // those that are compared
	state  ppc.State
	count  uint64
	lastPC uint32
	swept  uint64 // the count at which all registers were last read
	// lostReservation is set when a conditional store has failed for no reason.
	lostReservation bool
	thunks          map[uint32]bool
	// known has the lines of memory that both parties hold, by address.
	known map[uint32][]byte
	// threaded is set once the leader has had other threads, which may write anything.
	threaded bool
}

// AgainstStub compares two parties, of which at least one is a stub.
func AgainstStub(ctx context.Context, guest *emu.Guest, parties [2]Party, options StubOptions) (Result, error) {
	l := &lockstep{StubOptions: options, image: guest.Image, thunks: map[uint32]bool{}, known: map[uint32][]byte{}}
	l.Ignore = append(slices.Clip(l.Ignore), ppc.RegMSR) // it says how a processor is set up, not what a program did
	for _, imp := range guest.Image.Imports {
		l.thunks[imp.Thunk] = imp.Thunk != 0
	}
	if parties[Canary].Stub == nil {
		l.leads = Ours
	}
	var err error
	l.leader, err = l.attach(parties[l.leads])
	if err != nil {
		return Result{}, err
	}
	if other := parties[1-l.leads]; other.Stub != nil {
		l.follower, err = l.attach(other)
	} else if own, shadowErr := newShadow(other.Engine); shadowErr == nil {
		defer own.close()
		l.follower = own
	} else {
		err = shadowErr
	}
	if err != nil {
		return Result{}, err
	}
	result, err := l.run(ctx)
	if err != nil || result.Difference == nil {
		return result, cmp.Or(ctx.Err(), err)
	}
	m, err := guest.Boot(emu.Config{}) // for its names
	if err != nil {
		return result, err
	}
	defer m.Close()
	culprit := result.Difference.Culprit()
	culprit.Place = explain.New(m).Place(culprit.Before.PC)
	return result, nil
}

func (l *lockstep) attach(p Party) (*remote, error) {
	r := &remote{Client: p.Stub, name: p.Name}
	if err := l.checkCode(r); err != nil {
		return nil, err
	}
	if err := r.survey(); err != nil || l.From == 0 || r.state.PC == l.From {
		return r, err
	}
	other, err := r.runTo(true, l.From)
	if err == nil && other != nil {
		err = fmt.Errorf("%s: %s before it reached 0x%08x", r.name, describeHalt(other), l.From)
	}
	return r, err
}

// checkCode compares the stub's code with the guest's, but for what a loader patches.
func (l *lockstep) checkCode(r *remote) error {
	held := image.Image{Base: l.image.Base, Data: bytes.Clone(l.image.Data)}
	for _, s := range l.image.Sections {
		if want := held.Bytes(s.Addr, s.Size); s.Code && want != nil {
			got, err := r.read(s.Addr, s.Size)
			if err != nil || got == nil {
				return cmp.Or(err, error(CodeError{r.name, s.Addr}))
			}
			copy(want, got)
		}
	}
	got := l.image.Canonicalize(held.Data)
	for i, want := range l.image.Canonicalize(l.image.Data) {
		if got[i] != want {
			return CodeError{r.name, l.image.Base + uint32(i)&^3}
		}
	}
	return nil
}

func describeHalt(h *gdb.Halt) string {
	if h.Exited {
		return fmt.Sprintf("the guest ended with status %d", h.Code)
	}
	return fmt.Sprintf("the guest stopped with signal %d", h.Code)
}

func (l *lockstep) run(ctx context.Context) (result Result, err error) {
	l.shared = slices.DeleteFunc(slices.Collect(ppc.Registers()), func(r ppc.Register) bool {
		return l.leader.width(r) == 0 || l.follower.width(r) == 0 || slices.Contains(l.Ignore, r)
	})
	l.state = l.leader.state
	l.hasOtherThreads()
	for result.End == "" && !result.differs() && err == nil {
		result, err = l.next()
		err = cmp.Or(err, ctx.Err())
		if l.Progress != nil {
			l.Progress(1)
		}
	}
	result.End = fmt.Sprintf("%s, after %d instructions of thread %s", result.End, l.count, l.thread())
	if l.threaded {
		result.End += "; its other threads were not compared"
	}
	return result, err
}

// next deals with the next instruction.
func (l *lockstep) next() (result Result, err error) {
	word, err := l.fetch(l.state.PC)
	if err != nil {
		return result, err
	}
	const branchAlways = 20 // the BO of blr
	returns := ppc.Decode(word) == ppc.Bclr && word.BO() == branchAlways && uint32(l.state.LR) == kernel.ReturnAddress
	exits, err := l.exits(word)
	if err != nil {
		return result, err
	}
	if returns || len(exits) > 0 || l.Exhaustive || l.count >= min(l.Limit, l.swept+SweepEvery) {
		result.Unplaced, err = l.sweep()
		if err != nil || result.differs() {
			return result, err
		}
	}
	switch {
	case l.count >= l.Limit:
		result.End, result.Endless = "budget used up", true
	case returns:
		result.End = returned
	case len(exits) > 0:
		result.End, err = l.pass(exits)
	default:
		return l.compare(word)
	}
	return result, err
}

func (l *lockstep) thread() string {
	if id, err := strconv.ParseUint(l.leader.Thread, 16, 64); err == nil {
		return strconv.FormatUint(id, 10)
	}
	return term.Plain(cmp.Or(l.leader.Thread, "1"))
}

// fetch returns an instruction, which is illegal if there is none, and gives the follower its line.
func (l *lockstep) fetch(pc uint32) (_ ppc.Word, err error) {
	addr := pc &^ (lineSize - 1)
	line := l.known[addr]
	if line == nil {
		line, err = l.leader.read(addr, lineSize)
		if line == nil {
			return 0, err
		}
		l.known[addr], err = line, l.follower.write(addr, line)
	}
	return ppc.Word(binary.BigEndian.Uint32(line[pc%lineSize&^3:])), err
}

// compare has both parties run one instruction.
func (l *lockstep) compare(word ppc.Word) (Result, error) {
	t := &trial{lockstep: l, Step: Step{Word: word, Before: l.state, Access: ppc.AccessOf(word, &l.state)}, op: ppc.Decode(word)}
	if err := t.run(); err != nil {
		return Result{}, err
	}
	if d := t.difference(); d != nil {
		return Result{Difference: d}, nil
	}
	if t.led.Ending != "" {
		return Result{End: fmt.Sprintf("both fault at 0x%08x", l.state.PC)}, nil
	}
	// The follower may have more of the registers, and the leader has the last word on the rest.
	l.state, l.lastPC = t.followed.State, l.state.PC
	if t.trusted {
		l.leader.overlay(&l.state, allRegisters)
	} else {
		l.leader.overlay(&l.state, func(r ppc.Register) bool { return slices.Contains(l.Ignore, r) })
	}
	if unplaced := l.learn(t.lines, t.before); unplaced != "" {
		return Result{Unplaced: unplaced}, nil
	}
	l.remember(t.lines, t.led.Memory)
	l.count++
	return Result{}, nil
}
