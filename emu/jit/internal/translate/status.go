package translate

import (
	"unsafe"

	"github.com/xeparity/xeparity/emu/internal/fpu"
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/jit/internal/native"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Native arithmetic runs with the host's exceptions unmasked. Whatever would set
// a sticky bit of FPSCR, or meets a denormal, traps and is repeated by the
// interpreter. What remains of FPSCR is FR, FI and FPRF, which only the last
// operation decides, so that is replayed when native code stops.

// readiness is what MXCSR is known to be fit for.
type readiness uint8

const (
	trapping readiness = 1 << iota // NaNs and denormals trap
	scalarReady
	vectorReady
	tolerating // nothing traps
)

// The modes in native.Frame.
const (
	scalarMode = iota
	vectorMode
	tolerantMode
)

// setModes chooses one setting for both kinds of arithmetic, if it can. Vectors
// always round to nearest and ignore inexact results, while scalars must trap on
// the first of those, to set XX.
func setModes(modes *[3]native.Mode, s *ppc.State) {
	const maskInexact, roundingShift, flushDenormals = 1 << 12, 13, 1<<15 | 1<<6
	modes[tolerantMode] = native.Mode{Control: goControl, Ready: uint8(tolerating)}
	if s.VSCR&ppc.NonJava != 0 {
		modes[tolerantMode].Control |= flushDenormals
	}
	fpscr := s.FPSCR
	control := [...]uint32{0, 3, 2, 1}[fpscr&fpu.RN] << roundingShift
	if fpscr&fpu.XX != 0 {
		control |= maskInexact
	}
	scalar, vector := trapping|scalarReady, trapping|vectorReady
	switch {
	case fpscr&fpu.Enables != 0:
		scalar = trapping // an enabled exception can withhold a result
	case control == maskInexact:
		scalar, vector = scalar|vector, scalar|vector
	}
	modes[scalarMode] = native.Mode{Control: control, Ready: uint8(scalar)}
	modes[vectorMode] = native.Mode{Control: maskInexact, Ready: uint8(vector)}
}

// require sets MXCSR, unless it is already fit. It keeps rdx.
func (c *compiler) require(kind readiness) {
	if c.ready&kind != 0 {
		return
	}
	which := [...]int32{trapping: vectorMode, scalarReady: scalarMode, vectorReady: vectorMode, tolerating: tolerantMode}[kind]
	mode := frameModes.Plus(which * int32(unsafe.Sizeof(native.Mode{})))
	c.Test(b8, frameReady, imm(uint8(kind)))
	c.aside(amd64.Equal, func(resume *fragment) {
		c.On(amd64.Ldmxcsr, b32, mode)
		c.Mov(b8, rax, mode.Plus(int32(unsafe.Offsetof(native.Mode{}.Ready))))
		c.Mov(b8, frameReady, rax)
		if kind == scalarReady {
			c.Test(b8, rax, imm(uint8(kind)))
			c.exitIf(amd64.Equal, Unusual)
		}
		c.current.next = resume
	})
	c.ready = kind
	if kind != tolerating {
		c.ready |= trapping
	}
}

// postponeStatus notes an operation that is about to write its result. If it
// then traps, the interpreter overwrites all that the note gives.
func (c *compiler) postponeStatus(i *instr) {
	f := lastConversion
	if i.sets == statusFlags {
		f = lastArithmetic
	}
	c.drop(i.sets)
	c.postponeOnInputs(i, f, recipe{method: replay, in: [...]reg{i.a, i.b, i.c}, possible: anyOutcome, imm: int32(i.op)})
}

// operationNote packs an operation with a bit for each operand that was saved as a single.
func operationNote(op int32, singles uint16) uint16 { return uint16(op)<<3 | singles }

// noteOperation settles a replay: it leaves the operation and its operands in the frame.
func (c *compiler) noteOperation(f flag) {
	r, singles := &c.of[f], uint16(0)
	for n, in := range r.in {
		if in != noReg && in < saved {
			c.save(f, n)
		}
		if r.in[n] == savedSingle {
			singles |= 1 << n
		}
	}
	size := b16
	if f == lastArithmetic {
		size = b64
	}
	c.Mov(size, f.home(), imm(int(operationNote(r.imm, singles))))
}

// applyStatus brings FPSCR up to date with the notes in the frame.
func (t *Translator) applyStatus(s *ppc.State) {
	status := &t.arena.Frame.Status
	if *status == [4]uint16{} {
		return
	}
	t.replay(s, lastArithmetic, fpu.FR|fpu.FI|fpu.FPRF)
	t.replay(s, lastConversion, fpu.FR|fpu.FI)
	if order := uint32(status[lastComparison-lastArithmetic]); order != 0 {
		s.FPSCR = s.FPSCR&^fpu.FPCC | order*(fpu.FPCC/15)
	}
	clear(status[:])
}

func (t *Translator) replay(s *ppc.State, f flag, mask uint32) {
	note := t.arena.Frame.Status[f-lastArithmetic]
	if note == 0 {
		return
	}
	run := &t.replays[note>>3]
	if *run == nil {
		*run = newReplayer(ppc.Op(note >> 3))
	}
	for n, value := range &t.arena.Frame.Saved[f-lastArithmetic] {
		if note>>n&1 != 0 {
			value = fpu.Widen(uint32(value))
		}
		t.scratch.FPR[n] = value
	}
	t.scratch.FPSCR = s.FPSCR
	(*run)(&t.scratch)
	s.FPSCR = s.FPSCR&^mask | t.scratch.FPSCR&mask
}

// replayer runs an operation on the first FPRs.
type replayer func(*ppc.State)

func newReplayer(op ppc.Op) replayer {
	word := op.Bits()
	for n, o := range op.Operands()[1:] {
		word = o.Set(word, int64(n))
	}
	return interp.Prepare(word)
}
