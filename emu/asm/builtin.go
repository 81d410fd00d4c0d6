package asm

import (
	"math"
	"slices"
	"strings"
)

// The console's calling convention.
const (
	stackPointer      = 1
	firstArgument     = 3
	registerArguments = 8
	stackArguments    = 0x50 // from r1, a doubleword each
	maxArguments      = 16
	firstKept         = 14 // of the registers that a function must preserve
	lastRegister      = 31
	savedLR           = -8 // from the caller's r1, with the kept registers below it

	// The macros may change these two.
	scratch, scratch2 = 12, 11

	// frameSize leaves r1+0x90 to r1+0x160 free for a function's own use.
	frameSize = 0x200
	// threadReturn is the return address that a thread starts with.
	threadReturn = 0xBCBCBCBC
)

func addBuiltins(add func(string, directive)) {
	load := func(a *assembler, args []string) { a.load(a.gpr(args[0]), a.argument(args[1]), "lwz") }
	add("load", directive{2, 2, load})
	add("la", directive{2, 2, func(a *assembler, args []string) {
		// With a base register it is the architecture's own mnemonic.
		if open := strings.LastIndexByte(args[1], '('); open > 0 && strings.HasSuffix(args[1], ")") && endsValue(args[1][open-1]) {
			a.instruction("la", strings.Join(args, ","))
			return
		}
		load(a, args)
	}})
	add("store", directive{2, 2, (*assembler).store})
	add("call", directive{1, 1 + maxArguments, func(a *assembler, args []string) { a.call(args[0], args[1:]...) }})
	add("print", directive{1, maxArguments, func(a *assembler, args []string) { a.call("DbgPrint", args...) }})
	add("function", directive{1, 2, (*assembler).function})
	add("return", directive{0, 1, (*assembler).leave})
	add("exit", directive{0, 1, (*assembler).exit})
	add("thread", directive{2, 4, func(a *assembler, args []string) {
		args = append(args, "0", "0")
		a.call("ExCreateThread", args[0], "0", "0", "0", args[1], args[2], args[3])
	}})
	add("join", directive{1, 1, func(a *assembler, args []string) { a.call("NtWaitForSingleObjectEx", "["+args[0]+"]", "1", "0", "0") }})
	add("ansi_string", directive{1, 1, (*assembler).ansiString})
	for name, r := range relations {
		add(name, directive{2, 2, func(a *assembler, args []string) { a.assert(r, args) }})
	}
}

// inRegisters returns registers that hold two arguments, loading the scratch ones as needed.
func (a *assembler) inRegisters(x, y argument, read string) (rx, ry int64) {
	rx, ry = scratch2, scratch
	if x.register == ry || y.register == rx {
		rx, ry = ry, rx
	}
	if x.isRegister() {
		rx = x.register
	}
	if y.isRegister() {
		ry = y.register
	}
	if !x.isRegister() && y.register == rx || !y.isRegister() && ry == rx {
		a.fail("the macro needs r11 and r12: use another register")
	}
	a.load(rx, x, read)
	a.load(ry, y, read)
	return rx, ry
}

func (a *assembler) store(args []string) {
	from, to := a.argument(args[0]), a.argument(args[1])
	if !to.indirect {
		a.fail("store needs a memory operand, such as [%s]", args[1])
	}
	to.indirect = false
	data, addr := a.inRegisters(from, to, "lwz")
	a.op("stwx", data, 0, addr)
}

func (a *assembler) call(function string, texts ...string) {
	target := a.argument(function)
	args := make([]argument, len(texts))
	for i, text := range texts {
		args[i] = a.argument(text)
	}
	// spare returns a register that holds g, and spoils no argument.
	spare := func(g argument) int64 {
		if g.isRegister() {
			return g.register
		}
		for _, r := range []int64{scratch, scratch2} {
			if !slices.ContainsFunc(args, func(g argument) bool { return g.register == r }) {
				a.load(r, g, "lwz")
				return r
			}
		}
		a.fail("the macro needs r11 or r12: use another register")
		return scratch
	}
	direct := target.register == noRegister && !target.indirect
	if !direct {
		a.op("mtctr", spare(target))
	}
	for i := registerArguments; i < len(args); i++ {
		a.op("std", spare(args[i]), stackArguments+8*int64(i-registerArguments), stackPointer)
	}
	a.loadArguments(args[:min(len(args), registerArguments)])
	if direct {
		a.opWith("bl", 0, target.offset)
	} else {
		a.op("bctrl")
	}
}

// loadArguments fills r3 onwards as if all at once: a register is written only
// when no other argument still reads it.
func (a *assembler) loadArguments(args []argument) {
	var waiting []int
	for i := range args {
		waiting = append(waiting, i)
	}
	for len(waiting) > 0 {
		next := slices.IndexFunc(waiting, func(i int) bool {
			return !slices.ContainsFunc(waiting, func(j int) bool { return j != i && args[j].register == int64(firstArgument+i) })
		})
		if next < 0 {
			// Only cycles are left, so nothing reads the scratch register.
			g := &args[waiting[0]]
			a.op("mr", scratch, g.register)
			g.register = scratch
			continue
		}
		a.load(int64(firstArgument+waiting[next]), args[waiting[next]], "lwz")
		waiting = slices.Delete(waiting, next, next+1)
	}
}

// keptRegisters saves or restores what the latest function macro keeps.
func (a *assembler) keptRegisters(name string) {
	for r := a.firstSaved; r <= lastRegister; r++ {
		a.op(name, r, savedLR-8*(lastRegister+1-r), stackPointer)
	}
}

func (a *assembler) function(args []string) {
	a.align(wordSize, nil)
	a.label(args[0])
	a.firstSaved = firstKept
	if len(args) > 1 {
		a.firstSaved = max(a.gpr(args[1]), firstKept)
	}
	a.op("mflr", scratch)
	a.op("stw", scratch, savedLR, stackPointer)
	a.keptRegisters("std")
	a.op("stwu", stackPointer, -frameSize, stackPointer)
}

func (a *assembler) result(args []string) {
	if len(args) > 0 {
		a.load(firstArgument, a.argument(args[0]), "lwz")
	}
}

func (a *assembler) leave(args []string) {
	if a.firstSaved == 0 {
		a.fail("return needs a function before it: code with no frame ends with blr")
		return
	}
	a.result(args)
	a.op("addi", stackPointer, stackPointer, frameSize)
	a.keptRegisters("ld")
	a.op("lwz", scratch, savedLR, stackPointer)
	a.op("mtlr", scratch)
	a.op("blr")
}

// exit returns from the thread's first function, whatever became of lr.
func (a *assembler) exit(args []string) {
	a.result(args)
	a.loadValue(scratch, value{n: threadReturn - 1<<32})
	a.op("mtlr", scratch)
	a.opWith("b", 0, a.use(exitRoutine))
}

// ansiString emits the kernel's counted string: a length, a capacity and a pointer.
func (a *assembler) ansiString(args []string) {
	text := a.quoted(args[0])
	if len(text) >= math.MaxUint16 {
		a.fail("the string is too long to count in 16 bits")
	}
	a.emitInteger(value{n: int64(len(text))}, 2)
	a.emitInteger(value{n: int64(len(text) + 1)}, 2)
	a.emitInteger(a.literal(terminated(text)), wordSize)
}
