package asm

// operator is a binary operator. The unary ones are written in terms of these.
type operator struct {
	text       string
	precedence int
	compute    func(x, y int64) int64
}

// GNU as ranks operators unlike C: shifts bind as products do, and bitwise
// operators tighter than sums. A comparison that holds gives -1.
const (
	precedenceOr = iota + 1
	precedenceAnd
	precedenceCompare
	precedenceSum
	precedenceBitwise
	precedenceProduct
)

func truth(b bool, ifTrue int64) int64 {
	if b {
		return ifTrue
	}
	return 0
}

var (
	opAdd       = &operator{"+", precedenceSum, func(x, y int64) int64 { return x + y }}
	opSubtract  = &operator{"-", precedenceSum, func(x, y int64) int64 { return x - y }}
	opDivide    = &operator{"/", precedenceProduct, func(x, y int64) int64 { return x / y }}
	opRemainder = &operator{"%", precedenceProduct, func(x, y int64) int64 { return x % y }}
	opXor       = &operator{"^", precedenceBitwise, func(x, y int64) int64 { return x ^ y }}
	opNot       = &operator{compute: func(x, _ int64) int64 { return truth(x == 0, 1) }}
	// opWord passes on a value that must fit in 32 bits.
	opWord = &operator{compute: func(x, _ int64) int64 { return x }}
	// opHalf takes the 16 bits of x from bit y.
	opHalf = &operator{compute: func(x, y int64) int64 { return x >> y & 0xFFFF }}
)

// operators has the longer spellings first.
var operators = []*operator{
	{"||", precedenceOr, func(x, y int64) int64 { return truth(x != 0 || y != 0, 1) }},
	{"&&", precedenceAnd, func(x, y int64) int64 { return truth(x != 0 && y != 0, 1) }},
	{"==", precedenceCompare, func(x, y int64) int64 { return truth(x == y, -1) }},
	{"!=", precedenceCompare, func(x, y int64) int64 { return truth(x != y, -1) }},
	{"<>", precedenceCompare, func(x, y int64) int64 { return truth(x != y, -1) }},
	{"<=", precedenceCompare, func(x, y int64) int64 { return truth(x <= y, -1) }},
	{">=", precedenceCompare, func(x, y int64) int64 { return truth(x >= y, -1) }},
	{"<<", precedenceProduct, func(x, y int64) int64 { return x << uint64(y) }},
	{">>", precedenceProduct, func(x, y int64) int64 { return int64(uint64(x) >> uint64(y)) }},
	{"<", precedenceCompare, func(x, y int64) int64 { return truth(x < y, -1) }},
	{">", precedenceCompare, func(x, y int64) int64 { return truth(x > y, -1) }},
	{"|", precedenceBitwise, func(x, y int64) int64 { return x | y }},
	{"&", precedenceBitwise, func(x, y int64) int64 { return x & y }},
	{"!", precedenceBitwise, func(x, y int64) int64 { return x | ^y }},
	{"*", precedenceProduct, func(x, y int64) int64 { return x * y }},
	opAdd, opSubtract, opDivide, opRemainder, opXor,
}

// apply computes what it can now, and leaves the rest pending.
func (a *assembler) apply(op *operator, x, y value) value {
	switch {
	case op == opAdd && x.base == nil:
		return value{y.base, x.n + y.n}
	case (op == opAdd || op == opSubtract) && y.base == nil:
		return value{x.base, op.compute(x.n, y.n)}
	case (op == opDivide || op == opRemainder) && y == value{}:
		a.fail("division by zero")
		return value{}
	case op == opWord && x.base == nil && x.n>>32 != 0 && x.n>>31 != -1:
		a.fail("%#x is wider than 32 bits: only load, call and assert64 take such a number, defined before its use", x.n)
		return value{}
	case x.base == y.base && (x.base == nil || op == opSubtract || op.precedence == precedenceCompare):
		return value{n: op.compute(x.n, y.n)}
	}
	a.hold()
	return value{base: &symbol{pending: &operation{op, x, y}}}
}

// half is a suffix such as @ha, which picks 16 bits of a value.
type half struct {
	shift int64
	// carry makes up for the sign of the low half, when that is added later.
	carry int64
}

var (
	lowHalf  = half{0, 0}
	highHalf = half{16, 0}
	halves   = map[string]half{
		"l": lowHalf, "h": highHalf, "high": highHalf, "ha": {16, 0x8000}, "higha": {16, 0x8000},
		"higher": {32, 0}, "highera": {32, 0x8000}, "highest": {48, 0}, "highesta": {48, 0x8000},
	}
)

func (a *assembler) halfOf(v value, h half) value {
	return a.apply(opHalf, value{v.base, v.n + h.carry}, value{n: h.shift})
}
