package capture

import (
	"fmt"
	"math"

	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/cases"
	"github.com/xeparity/xeparity/harness/internal/flow"
)

// A sandbox makes calls that the title never made. They see the memory that the
// run left, and an arena whose words are made up as they are first read. No import
// runs: its result is made up too. Each call's writes are undone after it.
type sandbox struct {
	trace
	world
	start ppc.State // the registers of a call, but for its arguments
	// standIn is where made-up pointers to functions lead: an import, so that its result is an input.
	standIn uint32

	// The call under way, or the last.
	attempt   *attempt
	state     ppc.State
	taints    [flow.Registers]taint
	compared  [8]comparison // by CR field
	decisions []decision
	// turns are the ways not taken in the function itself that no case covers.
	turns []turn
	// settled counts the decisions that led to its last new edge, if novel says that it took one.
	settled int
	novel   bool
	answers int
	touched int // the inputs that it had when last looked at
}

// stretch is how many instructions a call runs between looks at whether it should go on.
const stretch = 1 << 10

// An attempt is all that decides a made-up call.
type attempt struct {
	function uint32
	from     *cases.Case // the real call that it varies, or nil
	style    uint32      // 0 makes up zeros where it can, and any other a mix of its own
	settings []setting   // a later one outranks an earlier
}

// A setting gives an input a value.
type setting struct{ key, value uint32 }

type turn struct {
	edge
	decisions int      // made up to it
	setting   *setting // that takes it, for a jump table
}

// An outcome is how a call ended.
type outcome struct {
	ending ending
	// For a bad address: the value at fault, and where it is from.
	value uint32
	taint taint
}

type ending uint8

const (
	returned ending = iota
	tooLong
	badData
	badCode
	badOther
)

func newSandbox(r *recorder, main *ppc.State) (*sandbox, error) {
	b := &sandbox{trace: trace{recorder: r}}
	var err error
	if b.arena, err = r.space.Alloc(mem.Request{Heap: mem.Virtual64K, Size: arenaSize, Protection: mem.ReadWrite}); err != nil {
		return nil, fmt.Errorf("the guest has left no room for made-up calls: %w", err)
	}
	s := &b.start
	for n := range uint32(32) {
		s.GPR[n], s.FPR[n] = 0x0BAD_0000_0000_0000+uint64(n)<<32, math.Float64bits(float64(madeUpFloat(n)))
	}
	for n := range uint32(4 * len(s.VR)) {
		s.VR[n/4][n%4] = math.Float32bits(madeUpFloat(32 + n))
	}
	s.GPR[1], s.GPR[2], s.GPR[13] = uint64(b.arena+arenaSize-mem.PageSize), main.GPR[2], main.GPR[13]
	s.LR, s.MSR, s.VSCR = kernel.ReturnAddress, main.MSR, main.VSCR&ppc.NonJava
	b.standIn = r.standIn()
	return b, nil
}

// standIn returns the first import that returns and takes the fewest arguments but none, or 0.
// A replay then compares the object of a virtual call, and few registers that may be scratch.
func (c *code) standIn() (thunk uint32) {
	fewest := math.MaxInt
	for _, f := range c.Functions {
		if s := c.imports[f.Start]; s != nil && c.at(f.Start).kind != flow.Invalid && len(s.Args) > 0 && len(s.Args) < fewest {
			thunk, fewest = f.Start, len(s.Args)
		}
	}
	return thunk
}

// call makes an attempt. The calls in it that return may become cases.
func (b *sandbox) call(a *attempt) outcome {
	b.begin(a)
	defer b.undo()
	s, own := &b.state, b.at(a.function).function
	returns := uint32(s.LR)
	for began := b.clock; (b.clock-began)%stretch != 0 || b.mayGoOn(b.clock-began); {
		if len(b.inputs) >= maxInputs {
			break
		}
		site, in := s.PC, b.at(s.PC)
		if in == nil || in.kind == flow.Invalid {
			return outcome{ending: badOther}
		}
		access, result, failure := b.prepare(in, s)
		if failure.ending != returned {
			return failure
		}
		switch b.step(s, in, access).Kind {
		case ppc.Budget:
		case ppc.Syscall:
			if !b.makeUpAnswer(s) {
				return outcome{ending: badOther}
			}
		default:
			return outcome{ending: badOther}
		}
		b.assign(in, s, result)
		if in.function == own && in.kind.Branches() {
			b.noteTurns(in, edge{site, s.PC})
		}
		if len(b.frames) == 0 && s.PC == returns {
			return outcome{}
		} else if len(b.frames) == 0 {
			return outcome{ending: badOther}
		}
	}
	return outcome{ending: tooLong}
}

// mayGoOn gives more time to a call that has something to show, unless it has stopped
// touching new words or keeps testing inputs, as in a loop that a setting can end.
func (b *sandbox) mayGoOn(length uint64) bool {
	const long, maxDecisions = 30 * stretch, 400
	promising := b.novel || b.at(b.attempt.function).kept == 0
	advances := len(b.inputs) > b.touched
	b.touched = len(b.inputs)
	return length == 0 || advances && (length < 2*stretch || promising && length < long && len(b.decisions)-b.settled < maxDecisions)
}

func (b *sandbox) begin(a *attempt) {
	b.attempt, b.state, b.answers, b.settled, b.novel = a, b.start, 0, 0, false
	b.decisions, b.turns = b.decisions[:0], b.turns[:0]
	clear(b.taints[:])
	clear(b.compared[:])
	s := &b.state
	if a.from != nil {
		*s = a.from.Before
	} else if a.style != 0 {
		for n := range uint32(4) {
			s.FPR[1+n] = math.Float64bits(float64(madeUpFloat(a.style + n)))
		}
	}
	b.reset(a)
	for r := flow.Register(3); r <= 10; r++ {
		if a.from == nil {
			s.GPR[r] = uint64(b.madeUp(uint32(r), b.hintOf(0, uint32(r))))
		}
		s.GPR[r], b.taints[r] = b.register(uint32(r), s.GPR[r], 0)
	}
	s.PC = a.function
	b.restart(s)
}

// prepare comes before each instruction. It supplies the memory that it needs, and works out its result's taint.
func (b *sandbox) prepare(in *instruction, s *ppc.State) (a ppc.Access, result taint, failure outcome) {
	switch {
	case in.accesses:
		a = ppc.AccessOf(in.word, s)
		if !b.allows(a) {
			return a, result, b.blame(in, s)
		}
		result = b.access(in, a, s)
	case in.kind.Branches():
		if in.conditional {
			b.test(in.word, s)
		}
		if in.op == ppc.Bcctr && !in.conditional && !b.leadsSomewhere(s) {
			failure = outcome{badCode, uint32(s.CTR), b.taints[flow.CTR]}
		}
	case in.data.Result != flow.None:
		result = b.propagate(in, s)
	case flow.Compares(in.op):
		b.compare(in, s)
	case in.op == ppc.Fcmpu, in.op == ppc.Fcmpo:
		b.compared[in.word.BF()] = comparison{}
	case in.op == ppc.Twi:
		b.decide(b.against(flow.Register(in.word.RA()), s, uint32(in.word.SI())), ppc.EQ, s.PC)
	}
	return a, result, failure
}

// leadsSomewhere reports whether CTR holds a function, or a label in the table at PC.
func (b *sandbox) leadsSomewhere(s *ppc.State) bool {
	target := uint32(s.CTR)
	_, inTable := b.jumps[edge{s.PC, target}]
	_, isImport := b.imports[target]
	return inTable || target%wordSize == 0 && b.at(target) != nil && (isImport || b.at(target).begins)
}

// blame picks the register that made a bad address: the index, if the base is good.
func (b *sandbox) blame(in *instruction, s *ppc.State) outcome {
	base, index := in.data.Inputs[0], in.data.Inputs[1]
	if index != flow.None && (base == flow.None || b.space.Allows(uint32(base.Get(s)), 1, mem.Read) || b.taints[index].whole() && !b.taints[base].whole()) {
		base = index
	}
	if base == flow.None {
		return outcome{ending: badData}
	}
	return outcome{badData, uint32(base.Get(s)), b.taints[base]}
}

func (b *sandbox) assign(in *instruction, s *ppc.State, result taint) {
	if r := in.data.Result; r != flow.None {
		b.taints[r] = result
		if in.records {
			b.compared[0] = b.against(r, s, 0)
		}
	}
}

func (b *sandbox) makeUpAnswer(s *ppc.State) bool {
	if _, isImport := b.imports[s.PC-wordSize]; !isImport {
		return false
	}
	key, site := firstAnswer+uint32(b.answers), uint32(s.LR)-wordSize
	result := uint64(b.madeUp(key, b.hintOf(site, key)))
	if from := b.attempt.from; from != nil && b.answers < len(from.Calls) {
		result = from.Calls[b.answers].Result
	}
	s.GPR[3], b.taints[3] = b.register(key, result, site)
	b.answers++
	b.answer(s)
	return true
}

// noteTurns comes after a branch of the function itself.
func (b *sandbox) noteTurns(in *instruction, taken edge) {
	if b.isNew(taken) {
		b.settled, b.novel = len(b.decisions), true
	}
	if in.conditional && !in.covered[1-taken.side()] {
		// Any address but the next stands for the branch being taken.
		b.turns = append(b.turns, turn{edge: edge{taken.site, taken.site + wordSize*uint32(taken.side())}, decisions: len(b.decisions)})
	}
	if in.kind != flow.IndirectJump {
		return
	}
	table := b.TableAt(taken.site)
	if table == nil || b.taints[table.Index].mask == 0 {
		return
	}
	t := b.taints[table.Index]
	from := b.inputs[t.input]
	for index, target := range table.Targets {
		if e := (edge{taken.site, target}); b.isNew(e) {
			b.turns = append(b.turns, turn{e, len(b.decisions), &setting{from.key, t.solve(from.value, uint32(table.Index.Get(&b.state)), uint32(index))}})
		}
	}
}
