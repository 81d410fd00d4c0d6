package asm

import (
	"fmt"
	"math"
	"strings"
	"sync"
)

// directive handles a statement that has from least to most operands.
type directive struct {
	least, most int
	run         func(a *assembler, args []string)
}

const many = math.MaxInt

// directives holds every directive that does not steer which statements run,
// and the built-in macros.
var directives = sync.OnceValue(func() map[string]directive {
	table := map[string]directive{}
	add := func(names string, d directive) {
		for name := range strings.FieldsSeq(names) {
			table[name] = d
		}
	}
	addLayout(add)
	addData(add)
	addSymbols(add)
	addModule(add)
	addBuiltins(add)
	add(".machine", directive{1, 1, (*assembler).machine})
	add(".error .err .abort", directive{0, 1, func(a *assembler, args []string) {
		if len(args) > 0 {
			a.fail("%s", brief(a.quoted(args[0])))
		}
		a.fail("the source asks to stop here")
	}})
	// These speak to debuggers, dynamic linkers and listings.
	add(`.file .ident .loc .loc_mark_labels .type .hidden .protected .internal .extern .gnu_attribute .abiversion
		.stabs .stabn .stabd .addrsig .addrsig_sym .list .nolist .title .sbttl .eject .psize .print .warning .func .endfunc`,
		directive{0, many, func(*assembler, []string) {}})
	return table
})

func addLayout(add func(string, directive)) {
	for name, c := range map[string]class{".text": classText, ".data": classData, ".bss": classZeros, ".rodata": classReadOnly, ".rdata": classReadOnly} {
		add(name, directive{0, 0, func(a *assembler, _ []string) { a.enter(a.section(name, c)) }})
	}
	add(".section", directive{1, many, (*assembler).namedSection})
	add(".pushsection", directive{1, many, (*assembler).pushSection})
	add(".popsection", directive{0, 0, (*assembler).popSection})
	add(".previous", directive{0, 0, (*assembler).previousSection})
	add(".address", directive{1, 1, (*assembler).address})
	add(".org", directive{1, 2, func(a *assembler, args []string) { a.advanceTo(a.value(args[0]), byte(a.optional(args, 1))) }})
	add(".align .p2align", directive{1, 3, func(a *assembler, args []string) { a.align(1<<a.bounded(args[0], maxAlignBits), args[1:]) }})
	add(".balign", directive{1, 3, func(a *assembler, args []string) { a.align(a.bounded(args[0], 1<<maxAlignBits), args[1:]) }})
}

func addData(add func(string, directive)) {
	add(".byte", integers(1))
	add(".short .hword .word .2byte", integers(2))
	add(".long .int .4byte", integers(4))
	add(".quad .llong .8byte", integers(8))
	add(".float .single", floats(4))
	add(".double", floats(8))
	add(".ascii", texts(bare))
	add(".asciz .string .string8", texts(terminated))
	add(".string16", texts(wide))
	add(".uleb128", leb128(false))
	add(".sleb128", leb128(true))
	add(".space .skip .zero", data(1, 2, (*assembler).space))
	add(".fill", data(1, 3, (*assembler).fill))
	add(".incbin", data(1, 3, (*assembler).incbin))
	add(".comm", reserve(true))
	add(".lcomm", reserve(false))
}

// data makes a directive that is passed over in debug information, whose
// values depend on tables that only GNU as builds.
func data(least, most int, run func(*assembler, []string)) directive {
	return directive{least, most, func(a *assembler, args []string) {
		if a.current.class != classUnloaded {
			run(a, args)
		}
	}}
}

func addSymbols(add func(string, directive)) {
	for names, b := range map[string]binding{".globl .global": global, ".weak": weak, ".local": local} {
		add(names, directive{1, many, func(a *assembler, args []string) {
			for _, name := range args {
				if s := a.symbol(name); b != global || !s.replaceable() {
					s.binding = b
				}
			}
		}})
	}
	add(".set .equ", directive{2, 2, func(a *assembler, args []string) { a.set(args[0], a.value(args[1])) }})
	add(".equiv .eqv", directive{2, 2, func(a *assembler, args []string) { a.fresh(args[0]).define(a.value(args[1])) }})
	add(".size", directive{2, 2, func(a *assembler, args []string) { a.symbol(args[0]).size = a.value(args[1]) }})
}

func (a *assembler) directive(name string, d directive, text string) {
	args := operands(nil, text)
	if len(args) >= d.least && len(args) <= d.most {
		d.run(a, args)
		return
	}
	want := fmt.Sprint(d.least)
	if d.most == many {
		want += " or more"
	} else if d.most > d.least {
		want += fmt.Sprint(" to ", d.most)
	}
	a.failOperands(name, want, len(args))
}

func (a *assembler) failOperands(name, want string, got int) {
	if want == "1" {
		a.fail("%s takes 1 operand, not %d", name, got)
	}
	a.fail("%s takes %s operands, not %d", name, want, got)
}

// optional reads an operand that is 0 when it is empty or left out.
func (a *assembler) optional(args []string, i int) int64 {
	if i >= len(args) || args[i] == "" {
		return 0
	}
	return a.constant(args[i])
}
