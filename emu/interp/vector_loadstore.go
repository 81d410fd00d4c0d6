package interp

import "github.com/xeparity/xeparity/emu/ppc"

const vectorSize = ppc.VectorSize

// lvx also serves the element loads, whose other elements are undefined.
func lvx(s *ppc.State, i *instr, e *Engine) *instr {
	addr := i.address(s) &^ (vectorSize - 1)
	if p := e.mem.ForRead(addr, vectorSize); p != nil {
		return i.setBytes(s, p)
	}
	return i.loadPart(s, e, addr, 0, vectorSize)
}

func stvx(s *ppc.State, i *instr, e *Engine) *instr {
	addr := i.address(s) &^ (vectorSize - 1)
	if p := e.mem.ForWrite(addr, vectorSize); p != nil {
		toBytes(p, i.vd(s))
		return i.next()
	}
	return i.storePart(s, e, addr, 0, vectorSize)
}

func stve[T element](s *ppc.State, i *instr, e *Engine) *instr {
	size := uint32(sizeOf[T]())
	addr := i.address(s) & -size
	if !e.mem.Store(addr, size, uint64(get[T](i.vd(s), int(addr%vectorSize/size)))) {
		return e.halt(s, i, ppc.WriteFault, addr)
	}
	return i.next()
}

// The left forms move the bytes from the address to the end of its aligned
// block, and the right forms those before it. At an aligned address there are
// none of those, and nothing can fault.

func lvlx(s *ppc.State, i *instr, e *Engine) *instr {
	addr := i.address(s)
	return i.loadPart(s, e, addr, 0, vectorSize-addr%vectorSize)
}

func lvrx(s *ppc.State, i *instr, e *Engine) *instr {
	addr := i.address(s)
	return i.loadPart(s, e, addr&^(vectorSize-1), vectorSize-addr%vectorSize, vectorSize)
}

func stvlx(s *ppc.State, i *instr, e *Engine) *instr {
	addr := i.address(s)
	return i.storePart(s, e, addr, 0, vectorSize-addr%vectorSize)
}

func stvrx(s *ppc.State, i *instr, e *Engine) *instr {
	addr := i.address(s)
	return i.storePart(s, e, addr&^(vectorSize-1), vectorSize-addr%vectorSize, vectorSize)
}

// loadPart loads a range of d's bytes, and clears the rest.
func (i *instr) loadPart(s *ppc.State, e *Engine, addr, from, to uint32) *instr {
	var buf [vectorSize]byte
	if p := e.mem.ForRead(addr, to-from); p != nil {
		copy(buf[from:to], p[:])
	} else if !e.mem.Read(addr, buf[from:to]) {
		return e.halt(s, i, ppc.ReadFault, addr)
	}
	return i.setBytes(s, &buf)
}

func (i *instr) storePart(s *ppc.State, e *Engine, addr, from, to uint32) *instr {
	var buf [vectorSize]byte
	toBytes(&buf, i.vd(s))
	if p := e.mem.ForWrite(addr, to-from); p != nil {
		copy(p[:], buf[from:to])
		return i.next()
	}
	return i.write(s, e, addr, buf[from:to])
}

func lvsl(s *ppc.State, i *instr, _ *Engine) *instr { return i.countFrom(s, i.address(s)%vectorSize) }

func lvsr(s *ppc.State, i *instr, _ *Engine) *instr {
	return i.countFrom(s, vectorSize-i.address(s)%vectorSize)
}

// countFrom fills d's bytes with consecutive numbers.
func (i *instr) countFrom(s *ppc.State, first uint32) *instr {
	first *= 0x01010101
	return i.setWords(s, first+0x00010203, first+0x04050607, first+0x08090A0B, first+0x0C0D0E0F)
}
