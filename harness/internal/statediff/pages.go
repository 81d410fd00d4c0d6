package statediff

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// The keys of memory.json that cover all memory, in a snapshot after entry.
const (
	committedKey = "committed"
	pagesKey     = "pages"
	symbolsKey   = "symbols"
)

// pages is a side's committed memory.
type pages struct {
	committed []*value // by address
	byStart   map[uint64]page
	dumped    bool
}

// page has no hash and no bytes if it holds zeros.
type page struct {
	hash  *value
	bytes []byte
}

// loadPages returns nil for a snapshot that does not cover all memory.
func (s *side) loadPages() *pages {
	listed := s.memory.Get(pagesKey)
	if listed.Kind() != snapshot.Array || s.memory.Get(committedKey).Kind() != snapshot.Array {
		return nil
	}
	dump := s.Pages()
	p := &pages{byStart: map[uint64]page{}, dumped: len(dump) == snapshot.PageSize*len(listed.Items())}
	p.committed = slices.SortedFunc(slices.Values(s.memory.Get(committedKey).Items()), func(a, b *value) int { return byStart(spanOf(a), spanOf(b)) })
	for i, item := range listed.Items() {
		one := page{hash: item.Get("sha256")}
		if p.dumped {
			one.bytes = dump[i*snapshot.PageSize:][:snapshot.PageSize]
		}
		p.byStart[spanOf(item).start] = one
	}
	return p
}

// around returns the committed range that holds an address, or nil.
func (p *pages) around(addr uint64) *value {
	return lastHolding(p.committed, addr, func(v *value) bool { return spanOf(v).holds(addr) })
}

// lastHolding returns, of spans in order, the last that starts at or before addr if it passes a test.
func lastHolding(spans []*value, addr uint64, holds func(*value) bool) *value {
	after, _ := slices.BinarySearchFunc(spans, addr+1, func(v *value, addr uint64) int { return cmp.Compare(spanOf(v).start, addr) })
	if after == 0 || !holds(spans[after-1]) {
		return nil
	}
	return spans[after-1]
}

var zeroPage [snapshot.PageSize]byte

// read returns the dumped bytes of a span within one page.
func (p *pages) read(s span) []byte {
	start, data := s.start&^(snapshot.PageSize-1), zeroPage[:]
	if one, ok := p.byStart[start]; ok {
		data = one.bytes
	}
	return data[s.start-start : min(s.end-start, snapshot.PageSize)]
}

// comparePages reports each range of memory that differs: to the byte if both
// sides have dumped theirs, and else to the page.
func (d *differ) comparePages() {
	a, b := d.canary.loadPages(), d.ours.loadPages()
	if a == nil || b == nil {
		return
	}
	d.settled[snapshot.MemoryFile+"/"+pagesKey] = true
	dumped := a.dumped && b.dumped
	starts := slices.AppendSeq(slices.Collect(maps.Keys(a.byStart)), maps.Keys(b.byStart))
	slices.Sort(starts)
	for _, start := range slices.Compact(starts) {
		d.Compared++
		// What only one side has committed is reported as that.
		if normalize(loadedKey, a.byStart[start].hash) == normalize(loadedKey, b.byStart[start].hash) || (a.around(start) == nil) != (b.around(start) == nil) {
			continue
		}
		whole, found := span{start, start + snapshot.PageSize}, false
		if dumped {
			for offsets := range differingRuns(a.read(whole), b.read(whole), false) {
				d.addMemoryRange(a, span{start + offsets.start, start + offsets.end})
				found = true
			}
		}
		if !found {
			d.addMemoryRange(a, whole)
		}
	}
	for _, s := range d.memoryRanges[:min(len(d.memoryRanges), MostRanges)] {
		d.reportMemory(a, b, s, dumped)
	}
	if more := len(d.memoryRanges) - MostRanges; more > 0 {
		d.add(Finding{File: snapshot.MemoryFile, Path: pagesKey, Class: Content, Detail: fmt.Sprintf("%d more ranges differ", more)})
	}
}

// addMemoryRange joins a range to the last, if they touch within one committed range.
func (d *differ) addMemoryRange(in *pages, s span) {
	if last := len(d.memoryRanges) - 1; last >= 0 && d.memoryRanges[last].end == s.start && in.around(s.start) == in.around(s.start-1) {
		d.memoryRanges[last].end = s.end
		return
	}
	d.memoryRanges = append(d.memoryRanges, s)
}

func (d *differ) reportMemory(a, b *pages, s span, dumped bool) {
	at := place{file: snapshot.MemoryFile}.member(pagesKey).item(fmt.Sprintf("%s-%s", snapshot.Word(s.start), snapshot.Word(s.end)), nil)
	in := a.around(s.start)
	base, _ := in.Get("allocation").Uint()
	where := fmt.Sprintf("%s at %s+0x%x", in.Get("name").Text(), snapshot.Word(base), s.start-base)
	if !dumped {
		d.report(at, Hash, nil, nil, "in "+where+"; --dump-section-content on both sides gives the bytes")
		return
	}
	// A label has no size, and names all up to the next one.
	symbols := cmp.Or(d.ours.memory.Get(symbolsKey), d.canary.memory.Get(symbolsKey)).Items()
	if symbol := lastHolding(symbols, s.start, func(v *value) bool {
		extent := spanOf(v)
		return extent.holds(s.start) || extent.start == extent.end && a.around(extent.start) == in
	}); symbol != nil {
		where = fmt.Sprintf("%s+0x%x, in %s", symbol.Get("name").Text(), s.start-spanOf(symbol).start, in.Get("name").Text())
	}
	shown := span{s.start, min(s.end, s.start+mostShown)}
	d.report(at, Content, snapshot.Text(hex.EncodeToString(a.read(shown))), snapshot.Text(hex.EncodeToString(b.read(shown))), where)
}

// explainedByPages reports whether a differing hash or dump is of a span in which a range has been reported.
func (d *differ) explainedByPages(at place) bool {
	if !at.is(snapshot.MemoryFile, "regions[].sha256", "sections[].sha256", contentsKey+"[]."+bytesKey) {
		return false
	}
	s := spanOf(at.element)
	i, _ := slices.BinarySearchFunc(d.memoryRanges, s.start+1, func(r span, addr uint64) int { return cmp.Compare(r.end, addr) })
	return i < len(d.memoryRanges) && d.memoryRanges[i].start < s.end
}
