package gpu

import "math"

const (
	// wordsPerRun bounds the work of one Run, whatever the stream holds.
	wordsPerRun = 1 << 17

	// maxIndirectDepth is twice the hardware's. A deeper call is skipped.
	maxIndirectDepth = 4

	maxRingSizeLog2 = 26 // all of physical memory
)

// Filler is a packet of one word that does nothing.
const Filler = 0x80000000

// A stream is a place in the ring or in an indirect buffer. Positions count words.
type stream struct {
	base      uint32 // a physical address
	next, end uint32
	wrap      uint32 // masks a position
}

func (s *stream) left() uint32 { return (s.end - s.next) & s.wrap }

func (s *stream) skip(words uint32) { s.next = (s.next + words) & s.wrap }

// word returns the i-th word from the stream's position.
func (g *GPU) word(s stream, i uint32) uint32 {
	return g.load(s.base&^swapMask + 4*((s.next+i)&s.wrap) | swapBytes)
}

// SetRing starts on an empty ring of 2^sizeLog2 eight-byte units at a physical address.
func (g *GPU) SetRing(addr, sizeLog2 uint32) {
	g.Stop()
	g.ring = stream{base: addr, wrap: 2<<min(sizeLog2, maxRingSizeLog2) - 1}
}

// SetWriteBack names the physical address at which the read pointer is kept up to date.
func (g *GPU) SetWriteBack(addr uint32) { g.writeBack = addr }

// Stop forgets the ring and any work left in it.
func (g *GPU) Stop() {
	g.ring, g.indirect = stream{}, nil
	g.hold(regWritePointer, 0)
}

// Idle reports whether every packet has been consumed.
func (g *GPU) Idle() bool {
	return len(g.indirect) == 0 && g.ring.next == g.held(regWritePointer)&g.ring.wrap
}

// Run consumes packets until there are none, or one must wait, or it has done
// its share of work, or one raises an interrupt. It returns the processors to
// interrupt, a bit for each.
func (g *GPU) Run() (interrupts uint32) {
	g.ring.end = g.held(regWritePointer) & g.ring.wrap
	start := g.ring.next
	for work := uint32(0); work < wordsPerRun && interrupts == 0; {
		r := g.step()
		if r.stalled {
			break
		}
		work, interrupts = work+r.work, r.interrupts
	}
	if g.ring.next != start && g.writeBack != 0 {
		g.store(g.writeBack&^swapMask|swapBytes, g.ring.next)
	}
	return interrupts
}

// outcome is what came of one packet.
type outcome struct {
	stalled    bool // it is to be tried again
	work       uint32
	interrupts uint32
	call       stream // an indirect buffer to run next, if its end is not 0
}

func (g *GPU) step() outcome {
	s, depth := &g.ring, len(g.indirect)
	if depth > 0 {
		s = &g.indirect[depth-1]
	}
	p := packet{g: g, at: *s, header: g.word(*s, 0)}
	switch size := p.size(); {
	case size <= s.left():
		r := p.run()
		if !r.stalled {
			s.skip(size)
			r.work += size
		}
		if r.call.end != 0 && depth < maxIndirectDepth {
			g.indirect = append(g.indirect, r.call)
		}
		return r
	case depth > 0: // the buffer has ended, or its last packet is cut short
		g.indirect = g.indirect[:depth-1]
		return outcome{work: 1}
	}
	return outcome{stalled: true}
}

func indirectBuffer(addr, words uint32) stream {
	const maxWords = 0xFFFFF
	return stream{base: addr, end: words & maxWords, wrap: math.MaxUint32}
}
