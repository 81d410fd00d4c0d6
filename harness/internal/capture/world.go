package capture

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/flow"
)

// The arena holds made-up objects, and at its top the stack.
const (
	objectSize = 16 << 10
	objects    = 2 << 10
	arenaSize  = objects*objectSize + maxStack
)

const (
	// An input's key is a register's number, or firstAnswer and up for the results of imports, or a word's address.
	firstAnswer = 32

	// maxInputs bounds the words that one call touches.
	maxInputs = 1 << 12
	tableSize = 4 * maxInputs
)

// A hint is what an input has turned out to be, wherever the same instruction reads it.
type hint struct {
	pointer bool
	// value is otherwise what has mended a call, if that is not 0.
	value uint32
}

// An input is a value that a call was given, and that an attempt may set.
type input struct {
	key, value uint32
	site       uint32 // of the instruction that first read it; 0 for an argument
	parent     taint  // of the pointer through which it was read
	ends       bool   // it was made 0 to end a chain of pointers
}

// A slot is what a call has done with one key.
type slot struct {
	key, call uint32
	taint     taint
	set       bool // by the attempt, to value, and not yet touched
	value     uint32
}

// world is the inputs and the memory of a sandbox's call.
type world struct {
	arena     uint32
	arguments [11]hint // by register, for the function that is being searched
	inputs    []input
	slots     [tableSize]slot
	calls     uint32
	former    []setting // the words that must be put back
}

func mix(x uint32) uint32 {
	x = (x ^ x>>16) * 0x7FEB352D
	x = (x ^ x>>15) * 0x846CA68B
	return x ^ x>>16
}

// madeUpFloat has a full fraction, and a size at which little overflows.
func madeUpFloat(seed uint32) float32 {
	random := mix(seed + 1)
	return math.Float32frombits(random&0x81FFFFFF + 0x3E800000)
}

func (w *world) pointerFor(key uint32) uint32 {
	return w.arena + mix(key)%(objects-2)*objectSize + objectSize
}

// slotOf also reports whether this is the key's first use, other than by a setting.
func (w *world) slotOf(key uint32) (s *slot, first bool) {
	for i := mix(key); ; i++ {
		if s = &w.slots[i%tableSize]; s.call != w.calls {
			*s = slot{key: key, call: w.calls}
			return s, true
		} else if s.key == key {
			return s, s.set
		}
	}
}

func (b *sandbox) reset(a *attempt) {
	b.calls++
	b.inputs = b.inputs[:0]
	for _, set := range a.settings {
		s, _ := b.slotOf(set.key)
		s.set, s.value = true, set.value
	}
	if a.from == nil {
		return
	}
	for _, span := range a.from.Reads {
		if access := (ppc.Access{Addr: span.Addr, Size: uint32(len(span.Bytes)), Store: true}); b.allows(access) {
			for addr := span.Addr &^ 3; addr < span.Addr+access.Size; addr += wordSize {
				b.former = append(b.former, setting{addr, b.load(addr)})
			}
			b.space.Poke(span.Addr, span.Bytes)
		}
	}
}

func (b *sandbox) undo() {
	for _, word := range slices.Backward(b.former) {
		b.store(word.key, word.value)
	}
	b.former = b.former[:0]
}

func (b *sandbox) load(addr uint32) uint32 {
	value, _ := b.space.Load(addr, wordSize)
	return uint32(value)
}

func (b *sandbox) store(addr, value uint32) {
	if p := b.space.ForWrite(addr, wordSize); p != nil {
		binary.BigEndian.PutUint32(p[:], value)
	} else {
		b.space.Store(addr, wordSize, uint64(value))
	}
}

// allows reports whether an access is to memory, and not to a device or over code.
func (b *sandbox) allows(a ppc.Access) bool {
	if !a.Store {
		return b.space.ForRead(a.Addr, a.Size) != nil || b.space.Allows(a.Addr, int(a.Size), mem.Read)
	}
	fast := a.Size <= mem.PageSize && b.space.ForWrite(a.Addr, a.Size) != nil
	return (fast || b.space.Allows(a.Addr, int(a.Size), mem.Write)) && b.at(a.Addr) == nil
}

func (b *sandbox) hintAt(site, key uint32) *hint {
	if site == 0 {
		return &b.arguments[key]
	}
	if in := b.at(site); in != nil {
		return &in.loads
	}
	return new(hint)
}

func (b *sandbox) hintOf(site, key uint32) hint { return *b.hintAt(site, key) }

func (b *sandbox) madeUp(key uint32, h hint) uint32 {
	switch random := mix(key ^ b.attempt.style); {
	case h.pointer:
		return b.pointerFor(key)
	case h.value != 0:
		return h.value
	case b.attempt.style == 0, random%8 < 2:
		return 0
	case random%8 < 6:
		return random >> 8 % 5
	case random%8 < 7:
		return random >> 24
	default:
		return random
	}
}

func (b *sandbox) addInput(in input) taint {
	b.inputs = append(b.inputs, in)
	return taint{mask: wholeWord, input: uint16(len(b.inputs) - 1)}
}

// register makes an input of an argument or a result, which is value unless the attempt sets it.
func (b *sandbox) register(key uint32, value uint64, site uint32) (uint64, taint) {
	if s, _ := b.slotOf(key); s.set {
		value = uint64(s.value)
	}
	return value, b.addInput(input{key: key, value: uint32(value), site: site})
}

// access comes before a load or a store, and returns the taint of what a load gives.
func (b *sandbox) access(in *instruction, a ppc.Access, s *ppc.State) (loaded taint) {
	// The last word holds the low bytes of the value.
	var last *slot
	for addr := a.Addr &^ 3; addr < a.Addr+a.Size; addr += wordSize {
		var first bool
		if last, first = b.slotOf(addr); first {
			b.touch(last, in, a, s)
		}
		if a.Store && a.Size > wordSize {
			last.taint = taint{}
		}
	}
	if last == nil {
		return taint{}
	}
	shift, mask := int(-(a.Addr+a.Size)%wordSize*8), wholeWord>>(32-8*min(a.Size, wordSize))
	if !a.Store {
		return last.taint.rotated(32-shift, mask)
	}
	var stored taint
	if in.op.Operands()[0].Kind == ppc.GPR {
		stored = b.taints[in.word.RT()].rotated(0, mask).rotated(shift, wholeWord)
	}
	if stored.mask == 0 {
		stored = last.taint.rotated(0, ^(mask << shift))
	}
	last.taint = stored
	return taint{}
}

// touch comes at the first access to a word. It gives the word its value, and makes it an input.
func (b *sandbox) touch(word *slot, in *instruction, a ppc.Access, s *ppc.State) {
	addr, set := word.key, word.set
	word.set = false
	inArena := addr-b.arena < arenaSize
	if !inArena && !b.allows(ppc.Access{Addr: addr, Size: wordSize, Store: true}) {
		b.addInput(input{}) // it counts toward the bound
		return
	}
	given := input{key: addr, site: s.PC, parent: b.taints[in.data.Inputs[0]]}
	if !inArena {
		given.value = b.load(addr)
		b.former = append(b.former, setting{addr, given.value})
	}
	switch {
	case set:
		given.value = word.value
	case !inArena, a.Store:
	case in.data.Result == flow.None:
		given.value = b.madeUpFloatWord(addr, floatSize(in))
	case in.loads.pointer && b.repeats(given):
		given.ends = true
	default:
		given.value = b.madeUp(addr, in.loads)
	}
	if set || inArena {
		b.store(addr, given.value)
	}
	word.taint = b.addInput(given)
}

func (b *sandbox) madeUpFloatWord(addr uint32, size uint8) uint32 {
	f := madeUpFloat(addr ^ b.attempt.style)
	if size == 8 && addr%8 == 0 {
		return uint32(math.Float64bits(float64(f)) >> 32)
	}
	return math.Float32bits(f)
}

// repeats reports whether a pointer is read through one that the same instruction read, as in a list.
func (b *sandbox) repeats(in input) bool {
	const furthest = 6
	for n, parent := 0, in.parent; n < furthest && parent.mask != 0; n++ {
		ancestor := &b.inputs[parent.input]
		if ancestor.site == in.site {
			return true
		}
		parent = ancestor.parent
	}
	return false
}
