package funcdiff

import (
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
)

// choices are what the two kernels have given differently, which the title rightly passes on.
type choices struct {
	values map[[2]uint32]bool
	blocks [][2]span
}

// learn takes the values of a pair of steps as given.
func (c *choices) learn(a, b *Step) {
	for i := range min(len(a.Values), len(b.Values)) {
		x, y := a.Values[i], b.Values[i]
		c.values[[2]uint32{uint32(x), uint32(y)}] = true
		c.values[[2]uint32{uint32(x >> 32), uint32(y >> 32)}] = true
	}
	if a.kernel == nil {
		return
	}
	if pair := [2]span{a.kernel.block, b.kernel.block}; pair[0].start != pair[1].start && !slices.Contains(c.blocks, pair) {
		c.blocks = append(c.blocks, pair)
	}
}

// kernelsOwn are the ranges of what a kernel places without being asked: its objects, stacks, code and handles.
var kernelsOwn = []span{{abi.SystemHeap, 0x10000000}, {abi.StackRegion, 0x0F000000}, {0x80000000, 0x200000}, {0xF8000000, 0x100000}}

func (s span) holds(addr uint32) bool { return addr-s.start <= s.size }

// explain reports whether two values of a register can both be right.
func (c *choices) explain(a, b uint64) bool {
	return c.explainWords(uint32(a), uint32(b)) && (isWord(a) && isWord(b) || c.explainWords(uint32(a>>32), uint32(b>>32)))
}

// isWord reports whether the high word is only a sign or a carry. Engines extend
// results and wrap addresses in different ways, which no 32-bit code can tell.
func isWord(v uint64) bool { return uint32(v>>32)+2 < 4 }

func (c *choices) explainWords(a, b uint32) bool {
	if a == b || c.values[[2]uint32{a, b}] || slices.ContainsFunc(kernelsOwn, func(s span) bool { return s.holds(a) && s.holds(b) }) {
		return true
	}
	return slices.ContainsFunc(c.blocks, func(pair [2]span) bool {
		// A title shifts an address to make a page number or a device's field of it.
		for _, shift := range []int{0, 2, 12} {
			if points(a<<shift, pair[0]) && points(b<<shift, pair[1]) {
				return true
			}
		}
		return (a-b-(pair[0].start-pair[1].start))%physicalSize == 0
	})
}

const physicalStart, physicalSize = 0xA0000000, 0x20000000

// points reports whether an address is in a block, through any of a physical block's windows.
func points(addr uint32, block span) bool {
	if block.start < physicalStart {
		return block.holds(addr)
	}
	const skew = 0x1000 // of the last window
	return (addr-block.start+skew)%physicalSize <= block.size+2*skew
}
