package gpu

import "github.com/xeparity/xeparity/emu/mem"

// The kinds of PM4 packet, in a header's top two bits.
const (
	registerRun = iota
	registerPair
	filler
	command
)

// The commands whose effect a title can observe. All others, drawing among them, are skipped.
const (
	opModifyRegister   = 0x21
	opVisibilityQuery  = 0x23
	opSetConstant      = 0x2D
	opLoadConstants    = 0x2F
	opCallPipelined    = 0x37
	opWait             = 0x3C
	opWriteMemory      = 0x3D
	opRegisterToMemory = 0x3E
	opCall             = 0x3F
	opWriteIf          = 0x45
	opWriteCounter     = 0x4F
	opBinMask          = 0x50
	opBinSelect        = 0x51
	opInterrupt        = 0x54
	opSetRegisters     = 0x55
	opSetShaderState   = 0x56
	opFence            = 0x58
	opFlushFence       = 0x59
	opExtentQuery      = 0x5A
	opOcclusionQuery   = 0x5B
	opBinMaskLow       = 0x60
	opBinMaskHigh      = 0x61
	opBinSelectLow     = 0x62
	opBinSelectHigh    = 0x63
)

// packet is a header and the arguments after it.
type packet struct {
	g      *GPU
	at     stream
	header uint32
}

// size counts the packet's words, with its header.
func (p *packet) size() uint32 {
	switch kind := p.header >> 30; {
	case kind == filler || p.header == 0:
		return 1
	case kind == registerPair:
		return 3
	}
	return p.header>>16&0x3FFF + 2
}

// arg returns 0 for an argument that the packet is too short to have.
func (p *packet) arg(i uint32) uint32 {
	if i+1 >= p.size() {
		return 0
	}
	return p.g.word(p.at, i+1)
}

func (p *packet) run() outcome {
	const oneRegister, predicated = 1 << 15, 1
	g := p.g
	switch p.header >> 30 {
	case registerRun:
		stride := uint32(1)
		if p.header&oneRegister != 0 {
			stride = 0
		}
		p.writeRegisters(p.header&0x7FFF, stride, 0)
	case registerPair:
		g.write(p.header&0x7FF, p.arg(0))
		g.write(p.header>>11&0x7FF, p.arg(1))
	case command:
		if p.header&predicated == 0 || g.binMask&g.binSelect != 0 {
			return p.command(p.header >> 8 & 0x7F)
		}
	}
	return outcome{}
}

func (p *packet) command(opcode uint32) (r outcome) {
	g := p.g
	switch opcode {
	case opCall, opCallPipelined:
		r.call = indirectBuffer(p.arg(0), p.arg(1))
	case opInterrupt:
		r.interrupts = p.arg(0)
	case opWait:
		r.stalled = !p.holds()
	case opWriteIf:
		p.writeIf()

	case opWriteMemory:
		for i := uint32(1); i < p.size()-1; i++ {
			g.store(p.arg(0)+4*(i-1), p.arg(i))
		}
	case opRegisterToMemory:
		g.store(p.arg(1), g.read(p.arg(0)))
	case opWriteCounter:
		g.store(p.arg(0), g.blanks)
	case opFence, opFlushFence:
		p.fence()

	case opModifyRegister:
		p.modifyRegister()
	case opSetRegisters, opSetShaderState:
		p.writeRegisters(p.arg(0)&0xFFFF, 1, 1)
	case opSetConstant:
		p.writeRegisters(constantRegister(p.arg(0)), 1, 1)
	case opLoadConstants:
		r.work = p.arg(2) & 0xFFF
		g.loadRegisters(constantRegister(p.arg(1)), 1, p.arg(0), r.work)

	case opVisibilityQuery:
		g.visibilityQuery(p.arg(0))
	case opExtentQuery:
		g.extentQuery(p.arg(1))
	case opOcclusionQuery:
		g.occlusionQuery()

	case opBinMask:
		g.binMask = uint64(p.arg(0))<<32 | uint64(p.arg(1))
	case opBinSelect:
		g.binSelect = uint64(p.arg(0))<<32 | uint64(p.arg(1))
	case opBinMaskLow, opBinMaskHigh:
		setHalf(&g.binMask, opcode-opBinMaskLow, p.arg(0))
	case opBinSelectLow, opBinSelectHigh:
		setHalf(&g.binSelect, opcode-opBinSelectLow, p.arg(0))
	}
	return r
}

func setHalf(bins *uint64, half, value uint32) {
	*bins = *bins&^(0xFFFFFFFF<<(32*half)) | uint64(value)<<(32*half)
}

// writeRegisters writes the arguments from the given one on.
func (p *packet) writeRegisters(index, stride, from uint32) {
	s := p.at
	s.skip(1 + from)
	count := p.size() - 1 - from
	beforeWrap := uint32(min(uint64(count), uint64(s.wrap-s.next)+1))
	p.g.loadRegisters(index, stride, s.base+4*s.next, beforeWrap)
	p.g.loadRegisters(index+beforeWrap*stride, stride, s.base, count-beforeWrap)
}

// constantRegister finds a constant from its bank and its place there.
func constantRegister(where uint32) uint32 {
	banks := [...]uint32{0x4000, 0x4800, 0x4900, 0x4908, 0x2000} // ALU, fetch, Boolean, loop, state
	if bank := where >> 16 & 0xFF; int(bank) < len(banks) {
		return banks[bank] + where&0x7FF
	}
	return registerCount
}

// holds evaluates the condition with which a wait and a conditional write start.
func (p *packet) holds() bool {
	const inMemory = 0x10
	how, where, reference := p.arg(0), p.arg(1), p.arg(2)
	value := p.g.read(where)
	if how&inMemory != 0 {
		value = p.g.load(where)
	}
	value &= p.arg(3)
	return [...]bool{
		false, value < reference, value <= reference, value == reference,
		value != reference, value >= reference, value > reference, true,
	}[how&7]
}

func (p *packet) writeIf() {
	const toMemory = 0x100
	switch {
	case !p.holds():
	case p.arg(0)&toMemory != 0:
		p.g.store(p.arg(4), p.arg(5))
	default:
		p.g.write(p.arg(4), p.arg(5))
	}
}

func (p *packet) fence() {
	const timestamp = 1 << 31
	value := p.arg(2)
	if p.arg(0)&timestamp != 0 {
		value = p.g.blanks
	}
	// An address in the write-back window, which lies above memory, stands for one at its start.
	addr := p.arg(1)
	if start := p.g.read(regWriteBackStart); addr >= mem.PhysicalSize && start != 0 && addr-start < p.g.read(regWriteBackSize) {
		addr -= start
	}
	p.g.store(addr, value)
}

func (p *packet) modifyRegister() {
	const indexMask, andIsRegister, orIsRegister = 0x1FFF, 1 << 31, 1 << 30
	g, how, and, or := p.g, p.arg(0), p.arg(1), p.arg(2)
	if how&andIsRegister != 0 {
		and = g.read(and & indexMask)
	}
	if how&orIsRegister != 0 {
		or = g.read(or & indexMask)
	}
	g.write(how&indexMask, g.read(how&indexMask)&and|or)
}
