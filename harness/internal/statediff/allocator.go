package statediff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

const (
	// canary's hook fires before it makes the entry function's call frame.
	entryFrameSize = 0xB0
	entryReturn    = 0xBCBCBCBC

	pcrSize = 0x2D8
)

// span is the addresses from start up to end.
type span struct{ start, end uint64 }

func spanOf(v *value) span {
	start, _ := v.Get("start").Uint()
	end, _ := v.Get("end").Uint()
	return span{start, end}
}

func (s span) holds(addr uint64) bool { return s.start <= addr && addr < s.end }

// findRegions names the side's regions. Where memory.json has no names, the
// addresses in the other files tell which region is which.
func (s *side) findRegions() {
	number := func(file *value, key string) uint64 {
		n, _ := file.Get(key).Uint()
		return n
	}
	image, pcr, tls := number(s.config, imageBaseKey), number(s.cpu, "pcr_base"), number(s.cpu, "tls_base")
	s.regions = map[string]span{
		snapshot.ImageRegion: {image, image + number(s.config, imageSizeKey)},
		snapshot.StackRegion: {number(s.cpu, "stack_limit"), number(s.cpu, "stack_base")},
		snapshot.PCRRegion:   {pcr, pcr + pcrSize},
		snapshot.TLSRegion:   {tls, tls + 1},
	}
	for _, v := range s.memory.Get("regions").Items() {
		name, extent := s.regionName(v), spanOf(v)
		// Registers follow cpu_state.json, if the two files disagree.
		if known, ok := s.regions[name]; name != "" && (!ok || known.start == 0 || known.start == extent.start) {
			s.regions[name] = extent
		}
	}
}

func (s *side) regionName(region *value) string {
	if name := region.Get("name").Text(); name != "" {
		return name
	}
	for _, name := range []string{snapshot.ImageRegion, snapshot.StackRegion, snapshot.PCRRegion, snapshot.TLSRegion} {
		if s.regions[name].start == spanOf(region).start {
			return name
		}
	}
	return ""
}

// allocatorChoice says why two values may differ by an allocator's choice
// alone, or returns "".
func (d *differ) allocatorChoice(at place, a, b *value) string {
	x, okX := a.Uint()
	y, okY := b.Uint()
	if !okX || !okY {
		return ""
	}
	ofThread := at.file == snapshot.CPUFile || at.under(snapshot.KernelFile, "objects")
	switch {
	case ofThread && at.key == "thread_id",
		// An owner against none is no one's choice.
		ofThread && strings.HasSuffix(at.key, "_thread_id") && x != 0 && y != 0:
		return "a thread id"
	case ofThread && slices.Contains([]string{"stack_base", "stack_limit", "tls_base", "pcr_base"}, at.key):
		return "an allocated address"
	case at.is(snapshot.MemoryFile, "regions[].start", "regions[].end", "section_contents[].start", "section_contents[].end"):
		if slices.Contains([]string{snapshot.StackRegion, snapshot.PCRRegion, snapshot.TLSRegion}, d.canary.regionName(at.element)) {
			return "an allocated address"
		}
	case at.is(snapshot.MemoryFile, "committed_pages_total"),
		at.under(snapshot.MemoryFile, "heaps") && !at.is(snapshot.MemoryFile, "heaps[].name", "heaps[].size", "heaps[].page_size"):
		return "a page count"
	case at.is(snapshot.CPUFile, "gpr[]", "lr", "ctr"):
		return cmp.Or(d.entryFrame(at.path, x, y), d.sameOffset(x, y))
	}
	return ""
}

func (d *differ) entryFrame(register string, x, y uint64) string {
	fits := func(s *side, v uint64) bool {
		base := s.regions[snapshot.StackRegion].end
		return s.atEntry() && (register == "lr" && (v == 0 || v == entryReturn || v == 0xFFFFFFFF<<32|entryReturn) ||
			register == "gpr[1]" && (v == base || v == base-entryFrameSize))
	}
	if fits(d.canary, x) && fits(d.ours, y) {
		return "the entry call frame"
	}
	return ""
}

// sameOffset recognises two pointers to one place in a region that has moved.
func (d *differ) sameOffset(x, y uint64) string {
	if x>>32 != y>>32 {
		return ""
	}
	x, y = uint64(uint32(x)), uint64(uint32(y))
	for _, name := range slices.Sorted(maps.Keys(d.canary.regions)) {
		r, q := d.canary.regions[name], d.ours.regions[name]
		if r.start == 0 || q.start == 0 {
			continue
		}
		// A stack grows down from its end, at which r1 may point.
		if name == snapshot.StackRegion && r.holds(x-1) && q.holds(y-1) && r.end-x == q.end-y {
			return fmt.Sprintf("0x%x below the stack's base on both sides", r.end-x)
		}
		if r.holds(x) && x-r.start == y-q.start && q.holds(y) {
			return fmt.Sprintf("%s+0x%x on both sides", name, x-r.start)
		}
	}
	return ""
}
