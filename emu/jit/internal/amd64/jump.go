package amd64

// The longest and the shortest encoding of a jump.
const (
	LongJump  = 6
	ShortJump = 2
)

// Jump goes to an offset in the arena if the condition holds. Its last four
// bytes are the distance.
func (a *Assembler) Jump(c Cond, target int32) {
	if c == Always {
		a.put(0xE9)
	} else {
		a.put(0x0F, 0x80|byte(c))
	}
	a.distance(target, 0)
}

// Call calls an offset in the arena. Its last four bytes are the distance.
func (a *Assembler) Call(target int32) {
	a.put(0xE8)
	a.distance(target, 0)
}

// JumpVia goes to the address that an operand holds.
func (a *Assembler) JumpVia(rm Operand) { a.legacy(0xFF, L, 4, rm, 0) }

// CallVia calls the address that an operand holds.
func (a *Assembler) CallVia(rm Operand) { a.legacy(0xFF, L, 2, rm, 0) }

// Ret returns.
func (a *Assembler) Ret() { a.put(0xC3) }

// Hop is a short jump, by a distance from its own end.
func (a *Assembler) Hop(c Cond, distance int8) {
	if c == Always {
		a.put(0xEB, byte(distance))
	} else {
		a.put(0x70|byte(c), byte(distance))
	}
}

// Skip begins a short jump forward, which Land ends.
func (a *Assembler) Skip(c Cond) (from int32) {
	a.Hop(c, 0)
	return a.Len()
}

// Land makes a Skip arrive here.
func (a *Assembler) Land(from int32) {
	if !fitsByte(a.Len() - from) {
		panic("BUG: a short jump is out of range")
	}
	a.Code[from-1] = byte(a.Len() - from)
}

// nops are the recommended instructions of each length that do nothing.
var nops = [...]string{
	1: "\x90",
	2: "\x66\x90",
	3: "\x0F\x1F\x00",
	4: "\x0F\x1F\x40\x00",
	5: "\x0F\x1F\x44\x00\x00",
	6: "\x66\x0F\x1F\x44\x00\x00",
	7: "\x0F\x1F\x80\x00\x00\x00\x00",
	8: "\x0F\x1F\x84\x00\x00\x00\x00\x00",
}

// Pad appends size bytes that do nothing.
func (a *Assembler) Pad(size int32) {
	for size > 0 {
		n := min(size, int32(len(nops)-1))
		a.Code = append(a.Code, nops[n]...)
		size -= n
	}
}
