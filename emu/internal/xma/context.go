package xma

import "github.com/xeparity/xeparity/emu/mem"

// ContextSize is the length of one stream's state in guest memory.
const ContextSize = 64

// Field is a run of bits in one of a context's big-endian words.
type Field struct{ word, shift, width uint32 }

// The fields that there is one of for each of the two input buffers.
var (
	InputAddress = [2]Field{{5, 0, 32}, {6, 0, 32}} // physical
	InputPackets = [2]Field{{0, 0, 12}, {1, 0, 12}}
	InputValid   = [2]Field{{0, 20, 1}, {0, 21, 1}}
)

// The other fields. Input offsets count bits, and output offsets blocks.
var (
	InputOffset    = Field{2, 0, 26}
	CurrentInput   = Field{4, 31, 1}
	PacketMetadata = Field{4, 26, 5}

	OutputAddress = Field{7, 0, 32} // physical
	OutputBlocks  = Field{0, 22, 5}
	OutputValid   = Field{1, 31, 1}
	OutputRead    = Field{9, 0, 5}
	OutputWrite   = Field{0, 27, 5}

	LoopStart        = Field{3, 0, 26}
	LoopEnd          = Field{4, 0, 26}
	LoopCount        = Field{0, 12, 8}
	LoopSubframeEnd  = Field{1, 14, 3}
	LoopSubframeSkip = Field{1, 17, 3}

	Subframes  = Field{1, 20, 4}
	SampleRate = Field{1, 27, 2}
	Stereo     = Field{1, 29, 1}
)

func (f Field) mask() uint32 { return 1<<f.width - 1 }

// Context is one stream's state, which title and decoder both change in place.
type Context struct {
	space *mem.Space
	addr  uint32
}

func (c Context) word(f Field) uint32 {
	word, _ := c.space.Load(c.addr+4*f.word, 4) // zeros, if the title has freed the contexts
	return uint32(word)
}

// Get reads a field.
func (c Context) Get(f Field) uint32 { return c.word(f) >> f.shift & f.mask() }

// Set writes a field.
func (c Context) Set(f Field, value uint32) {
	c.space.Store(c.addr+4*f.word, 4, uint64(c.word(f)&^(f.mask()<<f.shift)|value&f.mask()<<f.shift))
}
