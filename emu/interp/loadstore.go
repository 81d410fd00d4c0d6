package interp

import (
	"math/bits"

	"github.com/xeparity/xeparity/emu/internal/fpu"
	"github.com/xeparity/xeparity/emu/ppc"
)

// access is how a scalar load or store runs.
type access struct {
	run      handler
	shortcut shortcut
}

var accesses = func() (table [ppc.NumOps]access) {
	add := func(run handler, quick shortcut, forms ...ppc.Op) {
		for _, op := range forms {
			table[op] = access{run, quick}
		}
	}
	add(loadUnsigned, doLbz, ppc.Lbz, ppc.Lbzu, ppc.Lbzx, ppc.Lbzux)
	add(loadUnsigned, doLhz, ppc.Lhz, ppc.Lhzu, ppc.Lhzx, ppc.Lhzux)
	add(loadUnsigned, doLwz, ppc.Lwz, ppc.Lwzu, ppc.Lwzx, ppc.Lwzux)
	add(loadUnsigned, doLd, ppc.Ld, ppc.Ldu, ppc.Ldx, ppc.Ldux)
	add(loadSigned, doLha, ppc.Lha, ppc.Lhau, ppc.Lhax, ppc.Lhaux)
	add(loadSigned, none, ppc.Lwa, ppc.Lwax, ppc.Lwaux)
	add(storeInteger, doStb, ppc.Stb, ppc.Stbu, ppc.Stbx, ppc.Stbux)
	add(storeInteger, doSth, ppc.Sth, ppc.Sthu, ppc.Sthx, ppc.Sthux)
	add(storeInteger, doStw, ppc.Stw, ppc.Stwu, ppc.Stwx, ppc.Stwux)
	add(storeInteger, doStd, ppc.Std, ppc.Stdu, ppc.Stdx, ppc.Stdux)
	add(lfs, doLfs, ppc.Lfs, ppc.Lfsu, ppc.Lfsx, ppc.Lfsux)
	add(lfd, doLfd, ppc.Lfd, ppc.Lfdu, ppc.Lfdx, ppc.Lfdux)
	add(stfs, doStfs, ppc.Stfs, ppc.Stfsu, ppc.Stfsx, ppc.Stfsux)
	add(stfd, doStfd, ppc.Stfd, ppc.Stfdu, ppc.Stfdx, ppc.Stfdux)
	add(stfd, none, ppc.Stfiwx)

	add(loadReversed, none, ppc.Lhbrx, ppc.Lwbrx, ppc.Ldbrx)
	add(storeReversed, none, ppc.Sthbrx, ppc.Stwbrx, ppc.Stdbrx)
	add(loadReserve, none, ppc.Lwarx, ppc.Ldarx)
	add(storeConditional, none, ppc.Stwcx, ppc.Stdcx)
	add(loadString, none, ppc.Lmw, ppc.Lswi, ppc.Lswx)
	add(storeString, none, ppc.Stmw, ppc.Stswi, ppc.Stswx)
	add(zeroBlock, none, ppc.Dcbz, ppc.Dcbz128)
	return table
}()

// decodeLoadStore makes imm the displacement, and c the size in bytes.
func (i *instr) decodeLoadStore(w ppc.Word) {
	how, shape := &accesses[i.op], i.op.Shape()
	if how.run == nil {
		i.decodeVector(w)
		return
	}
	i.run, i.shortcut, i.c, i.suffixed = how.run, how.shortcut, shape.Size, shape.Updates
	i.keepA, i.keepB, i.imm = -int8(bit(i.a != 0)), -int8(bit(shape.Indexed)), uint64(i.op.Displacement(w))
}

func (i *instr) address(s *ppc.State) uint32 {
	return uint32(i.ra(s))&uint32(i.keepA) + uint32(i.rb(s))&uint32(i.keepB) + uint32(i.imm)
}

// accessed finishes a load or store that did not fault.
func (i *instr) accessed(s *ppc.State, addr uint32) *instr {
	if i.suffixed {
		gprs(s)[i.a] = uint64(addr)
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
	return i.load(s, e, &gprs(s)[i.d], unchanged)
}
func loadSigned(s *ppc.State, i *instr, e *Engine) *instr {
	return i.load(s, e, &gprs(s)[i.d], signExtended)
}
func loadReversed(s *ppc.State, i *instr, e *Engine) *instr {
	return i.load(s, e, &gprs(s)[i.d], reversed)
}
func storeInteger(s *ppc.State, i *instr, e *Engine) *instr { return i.store(s, e, i.rd(s)) }
func storeReversed(s *ppc.State, i *instr, e *Engine) *instr {
	return i.store(s, e, reversed(i.rd(s), i.c))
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
