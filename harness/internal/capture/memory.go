package capture

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/harness/internal/cases"
)

const (
	lineSize = 32

	// redZone is how far below r1 a function may keep things.
	redZone = 2 << 10
)

// cell is one byte as a call has seen it.
type cell struct {
	first, now    byte
	read, written bool // read: before it was written
	saved         bool // it was written below r1, as a preserved register is
	float         uint8
	calls         int32 // of imports, when it was last touched
}

type line [lineSize]cell

// shadow is the memory that one call has touched.
type shadow struct {
	lines    map[uint32]*line
	last     *line
	lastAddr uint32
}

func (s *shadow) at(addr uint32) *cell {
	if start := addr &^ (lineSize - 1); s.last == nil || start != s.lastAddr {
		if s.last, s.lastAddr = s.lines[start], start; s.last == nil {
			s.last = new(line)
			s.lines[start] = s.last
		}
	}
	return &s.last[addr%lineSize]
}

// addMemory works out from its events what a call needs, what it leaves, and what the
// kernel answered. It reports false if the call could not run so again by itself.
func (r *recorder) addMemory(c *cases.Case, events []event) bool {
	s := shadow{lines: map[uint32]*line{}}
	sp := uint32(c.Before.GPR[1])
	c.StackLow = sp
	floats := map[uint64]uint8{}
	for i, e := range events {
		switch e.kind {
		case answered:
			signature, registers := r.imports[e.addr], events[i-8:i]
			c.Calls = append(c.Calls, cases.Call{Thunk: e.addr, Args: arguments(signature, registers), Given: s.given(signature, registers), Result: e.value})
		case read:
			if c.MadeUp && s.overruns(e) || !s.read(e, c.Calls) {
				return false
			}
		case written:
			if e.addr < sp && e.addr+redZone >= e.sp && sp-e.sp < maxStack {
				c.StackLow = min(c.StackLow, e.addr)
			}
			s.write(noteFloat(floats, e), len(c.Calls))
		}
	}
	starts := slices.Sorted(maps.Keys(s.lines))
	for _, start := range starts {
		for i, b := range s.lines[start] {
			addr := start + uint32(i)
			if b.read {
				c.Reads = appendByte(c.Reads, addr, b.first, 0)
			}
			if b.written && (addr >= sp || addr < c.StackLow) {
				c.Writes = appendByte(c.Writes, addr, b.now, b.float)
			}
		}
	}
	return !mirrored(starts)
}

// maxStack tells a deep stack from a switch to another.
const maxStack = 1 << 20

// noteFloat lets a float that is copied through a general register stay one.
func noteFloat(floats map[uint64]uint8, e event) event {
	switch {
	case e.size < 4:
	case e.float == 0:
		e.float = floats[e.value]
	case e.float == 4 && e.size == 8:
		floats[e.value], floats[e.value>>32], floats[e.value&0xFFFFFFFF] = 4, 4, 4
	default:
		floats[e.value] = e.float
	}
	return e
}

func (e event) bytes() []byte { return binary.BigEndian.AppendUint64(nil, e.value)[8-e.size:] }

// overruns reports whether a read takes a saved register from within a frame, as a
// made-up index can. What a recompiler keeps there is its own business.
func (s *shadow) overruns(e event) bool {
	return e.addr >= e.sp && (s.at(e.addr).saved || s.at(e.addr+uint32(e.size)-1).saved)
}

// read lays a byte that has changed to the last call of an import. If there has
// been none since, another thread or a device changed it, and it reports false.
func (s *shadow) read(e event, calls []cases.Call) bool {
	for i, value := range e.bytes() {
		addr := e.addr + uint32(i)
		switch b := s.at(addr); {
		case !b.read && !b.written:
			*b = cell{first: value, now: value, read: true}
		case b.now == value:
		case int(b.calls) == len(calls):
			return false
		default:
			last := &calls[len(calls)-1]
			last.Writes, b.now = appendByte(last.Writes, addr, value, 0), value
		}
		s.at(addr).calls = int32(len(calls))
	}
	return true
}

func (s *shadow) write(e event, calls int) {
	for i, value := range e.bytes() {
		b := s.at(e.addr + uint32(i))
		b.now, b.written, b.saved, b.float, b.calls = value, true, e.sp-e.addr-1 < redZone, e.float, int32(calls)
	}
}

// find is at, but adds nothing.
func (s *shadow) find(addr uint32) cell {
	if l := s.lines[addr&^(lineSize-1)]; l != nil {
		return l[addr%lineSize]
	}
	return cell{}
}

// Peek implements abi.Memory.
func (s *shadow) Peek(addr uint32, buf []byte) bool {
	for i := range buf {
		b := s.find(addr + uint32(i))
		if buf[i] = b.now; !b.read && !b.written {
			return false
		}
	}
	return true
}

// given returns what the call has written of an import's inputs. Such a structure is
// often on the stack, where nothing else would check it. Its padding may hold saved
// registers, which a recompiler need not store, and its floats may be inexact.
func (s *shadow) given(signature *abi.Signature, registers []event) (spans []cases.Span) {
	if signature == nil {
		return nil
	}
	call := abi.Call{Memory: s, Args: make([]uint64, max(len(signature.Args), len(registers)))}
	for i, register := range registers {
		call.Args[i] = register.value
	}
	for i := range signature.In {
		in := &signature.In[i]
		addr, size, ok := call.Locate(in)
		for at := addr; ok && at-addr < min(size, abi.MaxBytes); at++ {
			b := s.find(at)
			if b.written && !b.saved && b.float == 0 {
				spans = appendByte(spans, at, b.now, 0)
			}
			if in.IsText() && !in.Counted && b.now == 0 && (in.Form == abi.AsText || (at-addr)%2 == 1 && s.find(at-1).now == 0) {
				break
			}
		}
	}
	return spans
}

func appendByte(spans []cases.Span, addr uint32, value, float byte) []cases.Span {
	if n := len(spans); n > 0 {
		if last := &spans[n-1]; last.Addr+uint32(len(last.Bytes)) == addr && last.Float == float {
			last.Bytes = append(last.Bytes, value)
			return spans
		}
	}
	return append(spans, cases.Span{Addr: addr, Bytes: []byte{value}, Float: float})
}

// mirrored reports whether two lines are the same physical memory, which they
// would not be in a recompiler's flat space.
func mirrored(lines []uint32) bool {
	var physical []uint32
	for _, addr := range lines {
		if p, ok := mem.ToPhysical(addr); ok {
			physical = append(physical, p)
		}
	}
	slices.Sort(physical)
	return len(slices.Compact(physical)) < len(physical)
}
