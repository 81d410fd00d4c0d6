package asm

// relation is what an assert macro checks.
type relation struct {
	trap    string // taken when it fails
	holds   string // the branch that is taken when it holds, by the sign of the difference
	ordered bool
	wide    bool // all 64 bits count
}

var relations = map[string]relation{
	"assert":    {trap: "twne", holds: "beq"},
	"assert_eq": {trap: "twne", holds: "beq"},
	"assert_ne": {trap: "tweq", holds: "bne"},
	"assert64":  {trap: "tdne", holds: "beq", wide: true},
	"assert_lt": {trap: "twlge", holds: "blt", ordered: true},
	"assert_le": {trap: "twlgt", holds: "ble", ordered: true},
	"assert_gt": {trap: "twlle", holds: "bgt", ordered: true},
	"assert_ge": {trap: "twllt", holds: "bge", ordered: true},
}

// assert emits a trap whose two registers hold what was found and what was wanted.
// Xenia ignores traps by default, so the same check follows as a branch.
func (a *assembler) assert(r relation, args []string) {
	read := "lwz"
	if r.wide {
		read = "ld"
	}
	got, want := a.argument(args[0]), a.argument(args[1])
	for _, g := range []argument{got, want} {
		if !r.wide && g.offset.base == nil {
			a.apply(opWord, g.offset, value{})
		}
	}
	rx, ry := a.inRegisters(got, want, read)
	a.op(r.trap, rx, ry)

	compare := a.difference(r, rx, ry)
	a.op("mfcr", scratch2)
	a.op(compare, scratch, 0)
	past := a.current.here()
	past.n += 2 * wordSize
	a.opWith(r.holds, 0, past)
	a.opWith("bl", 0, a.use(failRoutine))
	a.op("mtcr", scratch2)
}

// difference folds two registers into the scratch one, which frees the other to
// keep the condition register. It returns the instruction that compares that with 0.
func (a *assembler) difference(r relation, rx, ry int64) (compare string) {
	if r.ordered {
		x, y := int64(scratch2), int64(scratch)
		if rx == y || ry == x {
			x, y = y, x
		}
		a.op("clrldi", x, rx, 32)
		a.op("clrldi", y, ry, 32)
		a.op("subf", scratch, y, x)
	} else {
		a.op("xor", scratch, rx, ry)
	}
	if r.ordered || r.wide {
		return "cmpdi"
	}
	return "cmpwi"
}
