package interp

import (
	"encoding/binary"
	"math/bits"

	"github.com/xeparity/xeparity/emu/internal/fpu"
	"github.com/xeparity/xeparity/emu/ppc"
)

// access is a load or store's handler, and how it forms its address.
type access struct {
	run  handler
	mode addressing
	size uint8
}

type addressing uint8

const (
	indexed addressing = 1 << iota // RB in place of a displacement
	updating
	scaled // the displacement's low two bits are opcode
	based  // RA alone
)

var accesses = [ppc.NumOps]access{
	ppc.Lbz: {lbz, 0, 1}, ppc.Lbzu: {lbz, updating, 1}, ppc.Lbzx: {lbz, indexed, 1}, ppc.Lbzux: {lbz, indexed | updating, 1},
	ppc.Lhz: {lhz, 0, 2}, ppc.Lhzu: {lhz, updating, 2}, ppc.Lhzx: {lhz, indexed, 2}, ppc.Lhzux: {lhz, indexed | updating, 2},
	ppc.Lwz: {lwz, 0, 4}, ppc.Lwzu: {lwz, updating, 4}, ppc.Lwzx: {lwz, indexed, 4}, ppc.Lwzux: {lwz, indexed | updating, 4},
	ppc.Ld: {ld, scaled, 8}, ppc.Ldu: {ld, scaled | updating, 8}, ppc.Ldx: {ld, indexed, 8}, ppc.Ldux: {ld, indexed | updating, 8},
	ppc.Lha: {loadSigned, 0, 2}, ppc.Lhau: {loadSigned, updating, 2},
	ppc.Lhax: {loadSigned, indexed, 2}, ppc.Lhaux: {loadSigned, indexed | updating, 2},
	ppc.Lwa: {loadSigned, scaled, 4}, ppc.Lwax: {loadSigned, indexed, 4}, ppc.Lwaux: {loadSigned, indexed | updating, 4},

	ppc.Stb: {stb, 0, 1}, ppc.Stbu: {stb, updating, 1}, ppc.Stbx: {stb, indexed, 1}, ppc.Stbux: {stb, indexed | updating, 1},
	ppc.Sth: {sth, 0, 2}, ppc.Sthu: {sth, updating, 2}, ppc.Sthx: {sth, indexed, 2}, ppc.Sthux: {sth, indexed | updating, 2},
	ppc.Stw: {stw, 0, 4}, ppc.Stwu: {stw, updating, 4}, ppc.Stwx: {stw, indexed, 4}, ppc.Stwux: {stw, indexed | updating, 4},
	ppc.Std: {std, scaled, 8}, ppc.Stdu: {std, scaled | updating, 8},
	ppc.Stdx: {std, indexed, 8}, ppc.Stdux: {std, indexed | updating, 8},

	ppc.Lhbrx: {loadReversed, indexed, 2}, ppc.Lwbrx: {loadReversed, indexed, 4}, ppc.Ldbrx: {loadReversed, indexed, 8},
	ppc.Sthbrx: {storeReversed, indexed, 2}, ppc.Stwbrx: {storeReversed, indexed, 4}, ppc.Stdbrx: {storeReversed, indexed, 8},
	ppc.Lwarx: {loadReserve, indexed, 4}, ppc.Ldarx: {loadReserve, indexed, 8},
	ppc.Stwcx: {storeConditional, indexed, 4}, ppc.Stdcx: {storeConditional, indexed, 8},

	ppc.Lmw: {loadString, 0, 0}, ppc.Lswi: {loadString, based, 0}, ppc.Lswx: {loadString, indexed, 0},
	ppc.Stmw: {storeString, 0, 0}, ppc.Stswi: {storeString, based, 0}, ppc.Stswx: {storeString, indexed, 0},
	// Xenon's lines are 128 bytes, but it keeps dcbz at 32 for older code.
	ppc.Dcbz: {zeroBlock, indexed, 32}, ppc.Dcbz128: {zeroBlock, indexed, 128},

	ppc.Lfs: {lfs, 0, 4}, ppc.Lfsu: {lfs, updating, 4}, ppc.Lfsx: {lfs, indexed, 4}, ppc.Lfsux: {lfs, indexed | updating, 4},
	ppc.Lfd: {lfd, 0, 8}, ppc.Lfdu: {lfd, updating, 8}, ppc.Lfdx: {lfd, indexed, 8}, ppc.Lfdux: {lfd, indexed | updating, 8},
	ppc.Stfs: {stfs, 0, 4}, ppc.Stfsu: {stfs, updating, 4},
	ppc.Stfsx: {stfs, indexed, 4}, ppc.Stfsux: {stfs, indexed | updating, 4},
	ppc.Stfd: {stfd, 0, 8}, ppc.Stfdu: {stfd, updating, 8},
	ppc.Stfdx: {stfd, indexed, 8}, ppc.Stfdux: {stfd, indexed | updating, 8}, ppc.Stfiwx: {stfd, indexed, 4},
}

// decodeLoadStore makes imm the displacement, and c the size in bytes.
func (i *instr) decodeLoadStore(w ppc.Word) {
	how := accesses[i.op]
	if how.run == nil {
		i.decodeVector(w)
		return
	}
	i.run, i.c, i.update = how.run, how.size, how.mode&updating != 0
	i.keepA, i.keepB = -int8(bit(i.a != 0)), -int8(how.mode&indexed)
	switch {
	case how.mode&(indexed|based) != 0:
		i.imm = 0
	case how.mode&scaled != 0:
		i.imm = uint64(w.DS())
	default:
		i.imm = uint64(w.SI())
	}
}

func (i *instr) address(s *ppc.State) uint32 {
	return uint32(i.ra(s))&uint32(i.keepA) + uint32(i.rb(s))&uint32(i.keepB) + uint32(i.imm)
}

// accessed finishes a load or store that did not fault.
func (i *instr) accessed(s *ppc.State, addr uint32) *instr {
	if i.update {
		s.GPR[i.a&31] = uint64(addr)
	}
	return i.next()
}

// load is any scalar load: it puts what convert makes of the bytes in dest.
func (i *instr) load(s *ppc.State, e *Engine, dest *uint64, convert func(value uint64, size uint8) uint64) *instr {
	addr := i.address(s)
	value, ok := e.mem.Load(addr, uint32(i.c))
	if !ok {
		return e.halt(s, i, ppc.ReadFault, addr)
	}
	*dest = convert(value, i.c)
	return i.accessed(s, addr)
}

// store is any scalar store.
func (i *instr) store(s *ppc.State, e *Engine, value uint64) *instr {
	addr := i.address(s)
	if !e.mem.Store(addr, uint32(i.c), value) {
		return e.halt(s, i, ppc.WriteFault, addr)
	}
	return i.accessed(s, addr)
}

func unchanged(value uint64, _ uint8) uint64   { return value }
func reversed(value uint64, size uint8) uint64 { return bits.ReverseBytes64(value) >> (64 - 8*size) }

func signExtended(value uint64, size uint8) uint64 {
	return uint64(int64(value<<(64-8*size)) >> (64 - 8*size))
}

func loadUnsigned(s *ppc.State, i *instr, e *Engine) *instr {
	return i.load(s, e, &s.GPR[i.d&31], unchanged)
}
func loadSigned(s *ppc.State, i *instr, e *Engine) *instr {
	return i.load(s, e, &s.GPR[i.d&31], signExtended)
}
func loadReversed(s *ppc.State, i *instr, e *Engine) *instr {
	return i.load(s, e, &s.GPR[i.d&31], reversed)
}
func storeReversed(s *ppc.State, i *instr, e *Engine) *instr {
	return i.store(s, e, reversed(i.rd(s), i.c))
}

// The commonest loads and stores try plain memory first.

func lbz(s *ppc.State, i *instr, e *Engine) *instr {
	addr := i.address(s)
	if p := e.mem.ForRead(addr, 1); p != nil {
		s.GPR[i.d&31] = uint64(p[0])
		return i.accessed(s, addr)
	}
	return loadUnsigned(s, i, e)
}

func lhz(s *ppc.State, i *instr, e *Engine) *instr {
	addr := i.address(s)
	if p := e.mem.ForRead(addr, 2); p != nil {
		s.GPR[i.d&31] = uint64(binary.BigEndian.Uint16(p[:]))
		return i.accessed(s, addr)
	}
	return loadUnsigned(s, i, e)
}

func lwz(s *ppc.State, i *instr, e *Engine) *instr {
	addr := i.address(s)
	if p := e.mem.ForRead(addr, 4); p != nil {
		s.GPR[i.d&31] = uint64(binary.BigEndian.Uint32(p[:]))
		return i.accessed(s, addr)
	}
	return loadUnsigned(s, i, e)
}

func ld(s *ppc.State, i *instr, e *Engine) *instr {
	addr := i.address(s)
	if p := e.mem.ForRead(addr, 8); p != nil {
		s.GPR[i.d&31] = binary.BigEndian.Uint64(p[:])
		return i.accessed(s, addr)
	}
	return loadUnsigned(s, i, e)
}

func stb(s *ppc.State, i *instr, e *Engine) *instr {
	addr := i.address(s)
	if p := e.mem.ForWrite(addr, 1); p != nil {
		p[0] = uint8(i.rd(s))
		return i.accessed(s, addr)
	}
	return i.store(s, e, i.rd(s))
}

func sth(s *ppc.State, i *instr, e *Engine) *instr {
	addr := i.address(s)
	if p := e.mem.ForWrite(addr, 2); p != nil {
		binary.BigEndian.PutUint16(p[:], uint16(i.rd(s)))
		return i.accessed(s, addr)
	}
	return i.store(s, e, i.rd(s))
}

func stw(s *ppc.State, i *instr, e *Engine) *instr {
	addr := i.address(s)
	if p := e.mem.ForWrite(addr, 4); p != nil {
		binary.BigEndian.PutUint32(p[:], uint32(i.rd(s)))
		return i.accessed(s, addr)
	}
	return i.store(s, e, i.rd(s))
}

func std(s *ppc.State, i *instr, e *Engine) *instr {
	addr := i.address(s)
	if p := e.mem.ForWrite(addr, 8); p != nil {
		binary.BigEndian.PutUint64(p[:], i.rd(s))
		return i.accessed(s, addr)
	}
	return i.store(s, e, i.rd(s))
}

func lfd(s *ppc.State, i *instr, e *Engine) *instr  { return i.load(s, e, &s.FPR[i.d&31], unchanged) }
func stfd(s *ppc.State, i *instr, e *Engine) *instr { return i.store(s, e, s.FPR[i.d&31]) }

func lfs(s *ppc.State, i *instr, e *Engine) *instr {
	return i.load(s, e, &s.FPR[i.d&31], func(value uint64, _ uint8) uint64 { return fpu.Widen(uint32(value)) })
}

func stfs(s *ppc.State, i *instr, e *Engine) *instr {
	return i.store(s, e, uint64(fpu.Narrow(s.FPR[i.d&31])))
}

func loadReserve(s *ppc.State, i *instr, e *Engine) *instr {
	addr := i.address(s)
	if addr%uint32(i.c) != 0 {
		return e.halt(s, i, ppc.AlignFault, addr)
	}
	next := loadUnsigned(s, i, e)
	if next != nil {
		s.Reserved, s.Reservation = true, addr
	}
	return next
}

// storeConditional fails at any address but the reserved one, where the
// architecture leaves the outcome open. A failure touches no memory.
func storeConditional(s *ppc.State, i *instr, e *Engine) *instr {
	addr := i.address(s)
	if addr%uint32(i.c) != 0 {
		return e.halt(s, i, ppc.AlignFault, addr)
	}
	held := s.Reserved && s.Reservation == addr
	if held && i.store(s, e, i.rd(s)) == nil {
		return nil
	}
	s.DropReservation()
	s.CR[0] = ppc.EQ*bit(held) | s.SO
	return i.next()
}
