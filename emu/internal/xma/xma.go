// Package xma is an XMA decoder that makes silence. It consumes a stream's
// packets at the rate that their headers state, so that a title sees its
// buffers drain, loop and end when they should.
package xma

import (
	"fmt"
	"math/bits"

	"github.com/xeparity/xeparity/emu/mem"
)

// Contexts is how many streams the hardware decodes.
const Contexts = 320

// The registers are little-endian. Each command has ten words, a bit for each context.
const (
	registerBase   = 0x7FEA0000
	registerWindow = 0x10000

	regContextArray   = registerBase + 0x1800
	regCurrentContext = registerBase + 0x1818
	regKick           = registerBase + 0x1940
	regClear          = registerBase + 0x1A80
)

const (
	packetSize     = 2048
	packetBits     = 8 * packetSize
	headerBits     = 32
	blockSize      = 256
	blocksPerFrame = 4 // of one channel: 512 samples of 16 bits
	loopForever    = 255
)

// Decoder is one machine's decoder.
type Decoder struct {
	space    *mem.Space
	allocate func(size uint32) uint32
	array    uint32 // the contexts' address, once they are used
	current  uint32
	streams  [Contexts]struct {
		taken   bool
		decoded uint16 // blocks of the current packet
	}
}

// New returns a decoder, and maps its registers. allocate gives it physical
// memory when it is first used, or 0.
func New(space *mem.Space, allocate func(size uint32) uint32) *Decoder {
	d := &Decoder{space: space, allocate: allocate}
	space.MapDevice(registerBase, registerWindow, d)
	return d
}

// State describes what the decoder keeps outside guest memory. It is empty before the first use.
func (d *Decoder) State() string {
	if d.array == 0 {
		return ""
	}
	return fmt.Sprint(d.array, d.current, d.streams)
}

func (d *Decoder) contexts() uint32 {
	if d.array == 0 {
		d.array = d.allocate(Contexts * ContextSize)
	}
	return d.array
}

// Create returns the address of a zeroed context, or 0 if none is left.
func (d *Decoder) Create() uint32 {
	for i := range uint32(Contexts) {
		if !d.streams[i].taken && d.contexts() != 0 {
			d.streams[i].taken = true
			d.context(i).Reset()
			return d.context(i).addr
		}
	}
	return 0
}

// Stream is a context that a title has created.
type Stream struct {
	Context
	d     *Decoder
	index uint32
}

func (d *Decoder) context(index uint32) Stream {
	return Stream{Context{d.space, d.array + index*ContextSize}, d, index}
}

// Find returns the stream whose context is at addr.
func (d *Decoder) Find(addr uint32) (Stream, bool) {
	index := (addr - d.array) / ContextSize
	return d.context(index), index < Contexts && d.streams[index].taken && addr%ContextSize == 0
}

// Release frees the context.
func (s Stream) Release() { s.d.streams[s.index].taken = false }

// Reset zeroes the context.
func (s Stream) Reset() {
	s.space.Poke(s.addr, make([]byte, ContextSize))
	s.d.streams[s.index].decoded = 0
}

// ReadRegister implements mem.Device.
func (d *Decoder) ReadRegister(addr uint32) uint32 {
	var value uint32
	switch addr {
	case regContextArray:
		value, _ = mem.ToPhysical(d.contexts())
	case regCurrentContext:
		// A title waits for the hardware to move on from the context that it wants to change.
		d.current = (d.current + 1) % Contexts
		value = d.current
	}
	return bits.ReverseBytes32(value)
}

// WriteRegister implements mem.Device. Decoding is over at once, so locking a context does nothing.
func (d *Decoder) WriteRegister(addr, value uint32) {
	command := func(first uint32, apply func(Stream)) {
		word := (addr - first) / 4
		for set := bits.ReverseBytes32(value); word < Contexts/32 && set != 0 && d.array != 0; set &= set - 1 {
			apply(d.context(32*word + uint32(bits.TrailingZeros32(set))))
		}
	}
	command(regKick, Stream.Decode)
	command(regClear, Stream.clear)
}

func (s Stream) clear() {
	for _, f := range [...]Field{InputValid[0], InputValid[1], OutputValid, OutputRead, OutputWrite} {
		s.Set(f, 0)
	}
	s.d.streams[s.index].decoded = 0
}

// Decode writes blocks until the output ring is full or the input runs out.
func (s Stream) Decode() {
	var silence [blockSize]byte
	blocks, decoded := s.Get(OutputBlocks), &s.d.streams[s.index].decoded
	// The count bounds a ring whose offsets never meet.
	for range blocks {
		header, ok := s.packet()
		if !ok || s.Get(OutputValid) == 0 {
			return
		}
		at := s.Get(OutputWrite) % blocks
		s.space.Poke(mem.FromPhysical(s.Get(OutputAddress)+at*blockSize), silence[:])
		s.Set(OutputWrite, (at+1)%blocks)
		if s.Get(OutputWrite) == s.Get(OutputRead) {
			s.Set(OutputValid, 0)
		}
		frames, skip := max(header>>26, 1), header&0xFF // the packets of other streams that follow
		*decoded++
		if uint32(*decoded) >= frames*blocksPerFrame*(1+s.Get(Stereo)) {
			*decoded = 0
			s.advance(1 + skip)
		}
	}
}

// packet returns the header of the packet being decoded.
func (s Stream) packet() (header uint32, ok bool) {
	input := s.Get(CurrentInput)
	if s.Get(InputValid[input]) == 0 {
		input ^= 1
		if s.Get(InputValid[input]) == 0 {
			return 0, false
		}
		s.Set(CurrentInput, input)
	}
	word, _ := s.space.Load(mem.FromPhysical(s.Get(InputAddress[input])+s.Get(InputOffset)/packetBits*packetSize), 4)
	return uint32(word), true
}

// advance moves on by so many packets: back to the loop's start, or into the other buffer.
func (s Stream) advance(packets uint32) {
	input, loops := s.Get(CurrentInput), s.Get(LoopCount)
	next, count := s.Get(InputOffset)/packetBits+packets, s.Get(InputPackets[input])
	if loops > 0 && s.Get(LoopStart) < s.Get(LoopEnd) && next*packetBits >= s.Get(LoopEnd) {
		s.Set(InputOffset, s.Get(LoopStart))
		if loops != loopForever {
			s.Set(LoopCount, loops-1)
		}
		return
	}
	if next >= count {
		s.Set(InputValid[input], 0)
		s.Set(CurrentInput, input^1)
		next -= count
	}
	s.Set(InputOffset, next*packetBits+headerBits)
}
