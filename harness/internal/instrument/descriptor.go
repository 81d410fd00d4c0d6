package instrument

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/event/selflog"
)

const (
	// MaxArguments is how many arguments the shim passes on to a variadic or unknown export.
	MaxArguments = 32
	// MaxPrinted is how much is logged of what one call has formatted and printed.
	MaxPrinted = 1024
)

// Places in the shim's frame, by which a descriptor names values.
const (
	inRegisters = 8
	argsPlace   = 0x10
	floatsPlace = argsPlace + 8*MaxArguments
	resultPlace = floatsPlace + 8*13
	lowWord     = 4
)

// The flags of a descriptor.
const (
	flushes = 1 << iota
	jumps
	keepsFloats
	formats
	resolves
	onlyTries
	hasResult
	timed
)

// The results with which a capture applies.
const (
	whenZero = 1 << iota
	whenPositive
	whenNegative
)

// Two forms of capture beside abi's.
const (
	asCounted = 0x10
	endOfPlan = 0xFF
)

// stubSize is that of the code before a descriptor.
const stubSize = 24

// descriptorLayout gives the shim the offsets of what descriptor writes: D_ in its
// fixed part, A_ in a value, C_ in a capture and O_ in one of that's operands.
var descriptorLayout = map[string]int64{
	"D_EXPORT": 0, "D_TARGET": 4, "D_FLAGS": 8, "D_LOCK": 10, "D_NEW_THREAD": 12, "D_ARGS": 14, "D_STACK_ARGS": 15, "D_RESULT": 16, "D_SIZE": 20,
	"A_PLACE": 0, "A_UNUSED_BITS": 2, "A_SIZE": 4,
	"C_FORM": 0, "C_WHEN": 1, "C_VIA": 2, "C_IF": 4, "C_ADDRESS": 6, "C_IF_VALUE": 8, "C_AT": 12, "C_SIZE": 16, "C_MAX": 28, "C_LENGTH": 40,
	"O_PLACE": 0, "O_INDIRECT": 2, "O_OFFSET": 4, "O_SCALE": 8,

	"FLOATS": floatsPlace, "RESULT": resultPlace, "STUB_SIZE": stubSize, "PRINTED_SIZE": MaxPrinted,
	"FLUSHES": flushes, "JUMPS": jumps, "KEEPS_FLOATS": keepsFloats, "FORMATS": formats, "RESOLVES": resolves,
	"ONLY_TRIES": onlyTries, "HAS_RESULT": hasResult, "TIMED": timed,
	"WHEN_ZERO": whenZero, "WHEN_POSITIVE": whenPositive, "WHEN_NEGATIVE": whenNegative,
	"AS_BUFFER": int64(abi.AsBuffer), "AS_TEXT": int64(abi.AsText), "AS_COUNTED": asCounted, "END_OF_PLAN": endOfPlan, "NONE": abi.None,
}

// source is assembly text in the making.
type source struct{ strings.Builder }

func (s *source) line(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

func (s *source) set(constants map[string]int64) {
	for name, value := range constants {
		s.line("%s = %d", name, value)
	}
}

// wordOf returns the place of an argument's low word.
func wordOf(arg int) int { return argsPlace + 8*arg + lowWord }

// stub writes the way into the shim for one export, and its descriptor. target
// is the address of the word that holds the export's.
func (s *source) stub(label string, e *selflog.Export, target string, flush bool) {
	s.line("%s: lis r11, 1f@ha; addi r11, r11, 1f@l; lis r12, shim@h; ori r12, r12, shim@l; mtctr r12; bctr", label)
	lock, newThread, count := 0, 0, len(e.Args)
	if e.Locks.Place == abi.InArgument {
		lock = wordOf(e.Locks.Index)
	}
	if i := e.NewThread(); i >= 0 {
		newThread = wordOf(int(e.Out[i].Arg))
	}
	if !e.Known || e.Traits&abi.Variadic != 0 {
		count = MaxArguments
	}
	s.line("1: .long %d, %s", e.Code(), target)
	s.line(".short %d, %d, %d", flagsOf(e, flush), lock, newThread)
	s.line(".byte %d, %d", len(e.Args), max(count-inRegisters, 0))
	floats := floatsPlace
	s.value(e.Result, resultPlace, new(floats))
	for i, arg := range e.Args {
		s.value(arg.Type, argsPlace+8*i, &floats)
	}
	for _, plan := range [][]abi.Capture{e.In, e.Out} {
		for i := range plan {
			s.capture(&plan[i])
		}
		s.line(".byte %d, 0, 0, 0", endOfPlan)
	}
}

func flagsOf(e *selflog.Export, flush bool) (flags int) {
	locks, blocks := e.Locks.Place == abi.InArgument, e.Traits&abi.Blocks != 0
	isFloat := func(a abi.Arg) bool { return a.Kind == abi.KindFloat }
	for flag, set := range map[int]bool{
		flushes:     flush || !e.Known || blocks && !locks || e.Start.Place != abi.Absent || e.Traits&(abi.NoReturn|abi.Frames|abi.Prints) != 0,
		jumps:       e.Traits&abi.Frames != 0,
		keepsFloats: !e.Known || e.Result.Kind == abi.KindFloat || slices.ContainsFunc(e.Args, isFloat),
		formats:     e.Formats(),
		resolves:    e.Traits&abi.Resolves != 0,
		onlyTries:   locks && !blocks,
		hasResult:   e.Result.Kind != abi.KindUnused,
		timed:       e.Timed(),
	} {
		if set {
			flags |= flag
		}
	}
	return flags
}

// value says where an argument or a result is, and how many of its bits count.
func (s *source) value(t abi.Type, place int, nextFloat *int) {
	if t.Kind == abi.KindFloat {
		place = *nextFloat
		*nextFloat += 8
	}
	s.line(".short %d, %d", place, 64-t.Bits)
}

func (s *source) capture(c *abi.Capture) {
	form, when, condition := int(c.Form), 0, 0
	if c.Counted {
		form = asCounted
	}
	for bit, result := range map[int]uint64{whenZero: 0, whenPositive: 1, whenNegative: 1 << 31} {
		if c.When.Passes(result) {
			when |= bit
		}
	}
	if c.IfArg != abi.None {
		condition = wordOf(int(c.IfArg))
	}
	s.line(".byte %d, %d, %d, 0; .short %d, %d; .long %d, %d", form, when, c.Via, condition, wordOf(int(c.Arg)), c.IfValue, c.At)
	for _, o := range []abi.Operand{c.Size, c.Max} {
		place := wordOf(int(o.Arg))
		switch o.Source {
		case abi.FromConstant:
			place = 0
		case abi.FromResult:
			place = resultPlace + lowWord
		}
		s.line(".short %d, %d; .long %d, %d", place, abi.Bit(o.Source == abi.FromMemory), o.Offset, o.Scale)
	}
}
