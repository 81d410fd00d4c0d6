package jit

import (
	"maps"
	"slices"

	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/jit/internal/native"
	"github.com/xeparity/xeparity/emu/jit/internal/translate"
	"github.com/xeparity/xeparity/emu/mem"
)

const (
	// maxCode bounds the native code. Past it the engine starts afresh.
	maxCode = 128 << 20

	// maxRegion is about how many guest instructions one translation takes in.
	maxRegion = 3000
	// maxEagerRegion is less, since with no profile most of what is in reach never runs.
	maxEagerRegion = 500

	wordsPerPage = mem.PageSize / 4
)

// cache is the translations that are in use. Native code changes no guest code
// and keeps nothing between runs, so a region can be dropped whenever Go has control.
type cache struct {
	entries map[uint32]entry
	links   map[uint32][]translate.Link // by target, the jumps to it in every region
	pages   map[uint32]*page            // by address

	recent [64]*page

	overflowed bool // some thread has had XER.SO set
}

type entry struct {
	code   int32
	region *translate.Region
}

// page is what has been translated from one page of guest memory.
type page struct {
	start   uint32
	regions []*translate.Region
	covered [wordsPerPage / 64]uint64 // a bit for each instruction in a region
	lones   *[wordsPerPage]int32      // the code of regions of one instruction, for Eager

	// Each rewrite doubles the number of times that its code must get hot again.
	rewrites uint8
	delay    uint32
}

func newCache() cache {
	return cache{entries: map[uint32]entry{}, links: map[uint32][]translate.Link{}, pages: map[uint32]*page{}}
}

func pageOf(pc uint32) uint32 { return pc &^ (mem.PageSize - 1) }

// pageAt returns nil if nothing has been translated from pc's page.
func (c *cache) pageAt(pc uint32) *page {
	p := &c.recent[int(pc/mem.PageSize)%len(c.recent)]
	if *p == nil || (*p).start != pageOf(pc) {
		*p = c.pages[pageOf(pc)]
	}
	return *p
}

func (p *page) bit(pc uint32) (word *uint64, mask uint64) {
	n := pc % mem.PageSize / 4
	return &p.covered[n/64], 1 << (n % 64)
}

func (p *page) covers(pc uint32) bool {
	word, mask := p.bit(pc)
	return *word&mask != 0
}

func (e *Engine) slot(pc uint32) *native.Slot { return &e.arena.Table[pc/4%native.TableSlots] }

// vacant is a slot's value when it is empty: an address that belongs in another slot.
func vacant(pc uint32) native.Slot { return native.Slot{PC: pc ^ 4} }

// clearTable relies on address 0, which fresh memory shows in every slot, belonging in only the first.
func (e *Engine) clearTable() {
	for pc := range e.entries {
		e.withdraw(pc)
	}
	*e.slot(0) = vacant(0)
}

// flush drops every translation.
func (e *Engine) flush() {
	e.finish(len(e.jobs))
	e.clearTable()
	overflowed := e.overflowed
	e.cache = newCache()
	e.overflowed = overflowed
	e.translator.Reset(overflowed)
}

// discover begins a translation.
func (e *Engine) discover(pc uint32, limit int) *translate.Draft {
	if e.translator.Used() > e.maxCode {
		e.flush()
	}
	return e.translator.Discover(pc, limit)
}

// install ends one, and notes the pages that it came from.
func (e *Engine) install(draft *translate.Draft) entry {
	region := e.translator.Install(draft)
	e.stats.Regions++
	for _, block := range region.Blocks {
		e.stats.Translated += uint64(block.Count)
		e.dependOn(pageOf(block.PC), region)
		e.dependOn(pageOf(block.PC+4*block.Count-4), region)
	}
	// An entry with nothing native at it has no block, and still goes with its page.
	first := region.Entries[0]
	e.dependOn(pageOf(first.PC), region)
	return entry{first.Offset, region}
}

// build translates at once. Only an eager engine does, and so no job is under way.
func (e *Engine) build(pc uint32, limit int) entry {
	draft := e.discover(pc, limit)
	e.translator.Emit(draft)
	return e.install(draft)
}

// finish puts so many of the oldest jobs into use.
func (e *Engine) finish(jobs int) {
	for range jobs {
		e.link(e.install(e.take()).region)
	}
}

func (e *Engine) dependOn(start uint32, region *translate.Region) {
	p := e.pageAt(start)
	if p == nil {
		p = &page{start: start}
		e.pages[start] = p
	}
	if n := len(p.regions); n == 0 || p.regions[n-1] != region {
		p.regions = append(p.regions, region)
	}
}

// cover marks a region's instructions, or unmarks them.
func (e *Engine) cover(region *translate.Region, covered bool) {
	var p *page
	for _, block := range region.Blocks {
		for n := range block.Count {
			pc := block.PC + 4*n
			if n == 0 || pc == pageOf(pc) {
				p = e.pageAt(pc)
			}
			word, mask := p.bit(pc)
			*word &^= mask
			if covered {
				*word |= mask
			}
		}
	}
}

// link ties a new region to the others.
func (e *Engine) link(region *translate.Region) {
	e.cover(region, true)
	for _, link := range region.Links {
		e.links[link.PC] = append(e.links[link.PC], link)
		if to, ok := e.entries[link.PC]; ok {
			e.translator.Link(link, to.code)
		}
	}
	for _, at := range region.Entries {
		if _, taken := e.entries[at.PC]; taken {
			continue
		}
		e.entries[at.PC] = entry{at.Offset, region}
		e.publish(at.PC, at.Offset)
		for _, link := range e.links[at.PC] {
			e.translator.Link(link, at.Offset)
		}
	}
}

// publish has both native code and the interpreter find an entry.
func (e *Engine) publish(pc uint32, code int32) {
	*e.slot(pc) = native.Slot{PC: pc, Code: e.arena.Address(code)}
	if !e.isEager() {
		*e.interp.ArrivalsAt(pc) |= interp.Marked
	}
}

// withdraw undoes that.
func (e *Engine) withdraw(pc uint32) {
	*e.slot(pc) = vacant(pc)
	if !e.isEager() {
		*e.interp.ArrivalsAt(pc) &^= interp.Marked
	}
}

// lone returns code for the one instruction at pc.
func (e *Engine) lone(pc uint32) int32 {
	n := pc % mem.PageSize / 4
	if p := e.pageAt(pc); p != nil && p.lones != nil && p.lones[n] != 0 {
		return p.lones[n]
	}
	code := e.build(pc, 1).code
	p := e.pageAt(pc)
	if p.lones == nil {
		p.lones = new([wordsPerPage]int32)
	}
	p.lones[n] = code
	return code
}

// drop closes every way into a region. Dropping one twice is harmless.
func (e *Engine) drop(region *translate.Region) {
	for _, at := range region.Entries {
		if p := e.pageAt(at.PC); p != nil && p.lones != nil && p.lones[at.PC%mem.PageSize/4] == at.Offset {
			p.lones[at.PC%mem.PageSize/4] = 0
		}
		if e.entries[at.PC].region != region {
			continue
		}
		delete(e.entries, at.PC)
		e.withdraw(at.PC)
		for _, link := range e.links[at.PC] {
			e.translator.Unlink(link)
		}
	}
	for _, link := range region.Links {
		e.links[link.PC] = slices.DeleteFunc(e.links[link.PC], func(l translate.Link) bool { return l == link })
	}
	e.cover(region, false)
	*region = translate.Region{}
}

// forget drops all that came from a page whose code has changed.
func (e *Engine) forget(start uint32) {
	const mostRewrites = 16
	e.finish(len(e.jobs))
	p := e.pages[start]
	if p == nil || len(p.regions) == 0 {
		return
	}
	for _, region := range p.regions {
		e.drop(region)
	}
	maps.DeleteFunc(e.strikes, func(pc uint32, _ strikes) bool { return pageOf(pc) == start })
	*p = page{start: start, rewrites: min(p.rewrites+1, mostRewrites), delay: 1<<p.rewrites - 1}
}
