package functions

import (
	"encoding/binary"
	"slices"
	"sort"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/flow"
)

// Sections returns the ranges that hold instructions, in order. An executable
// that marks none gets all its read-only pages.
func Sections(im *image.Image) (code []image.Section) {
	for _, s := range im.Sections {
		if s.Code {
			code = append(code, s)
		}
	}
	if code != nil {
		sort.SliceStable(code, func(i, j int) bool { return code[i].Addr < code[j].Addr })
		return code
	}
	for _, s := range im.Segments {
		if !s.Writable || im.Entry-s.Addr < s.Size {
			code = append(code, image.Section{Addr: s.Addr, Size: s.Size})
		}
	}
	return code
}

// mark is a set of facts about one word of the image.
type mark uint8

const (
	inCode   mark = 1 << iota
	declared      // a function starts here
	called        // a call leads here, or a jump from another function
	pointed       // data holds this address, or code computes it
	computed      // code computes this address, or that of another byte of the word
	ran           // the run made an indirect call to it
	labelled      // a direct branch or a jump table leads here
	inTable       // a jump table has an entry here
)

type branch struct{ target, site uint32 }

// code is an image, word by word.
type code struct {
	im       *image.Image
	sections []Range // whole words, and apart from each other
	marks    []mark
	// branches are the direct jumps and calls, by target.
	branches []branch
}

func newCode(im *image.Image) *code {
	c := &code{im: im, marks: make([]mark, len(im.Data)/wordSize)}
	var last uint32
	for _, s := range Sections(im) {
		r := Range{max(last, (s.Addr+wordSize-1)&^(wordSize-1)), (s.Addr + s.Size) &^ (wordSize - 1)}
		if r.Start >= r.End {
			continue
		}
		c.sections, last = append(c.sections, r), r.End
		for addr := r.Start; addr < r.End; addr += wordSize {
			c.set(addr, inCode)
		}
	}
	return c
}

// has reports whether addr is that of a word with any of the marks.
func (c *code) has(addr uint32, m mark) bool {
	i := (addr - c.im.Base) / wordSize
	return addr%wordSize == 0 && i < uint32(len(c.marks)) && c.marks[i]&m != 0
}

func (c *code) set(addr uint32, m mark) {
	if i := (addr - c.im.Base) / wordSize; addr%wordSize == 0 && i < uint32(len(c.marks)) {
		c.marks[i] |= m
	}
}

// word returns 0, which is no instruction, outside the image.
func (c *code) word(addr uint32) ppc.Word {
	if offset := uint64(addr - c.im.Base); offset+wordSize <= uint64(len(c.im.Data)) {
		return ppc.Word(binary.BigEndian.Uint32(c.im.Data[offset:]))
	}
	return 0
}

func (c *code) kind(addr uint32) flow.Kind { return flow.KindOf(c.word(addr)) }

// continues reports whether the next word may run after the one at addr.
func (c *code) continues(addr uint32) bool {
	kind := c.kind(addr)
	return kind == flow.Plain || kind.Calls() || kind.Branches() && flow.Conditional(c.word(addr))
}

// mayNotReturn reports whether a function could end with the instruction at addr, though it is no jump.
func (c *code) mayNotReturn(addr uint32) bool {
	op := ppc.Decode(c.word(addr))
	return c.kind(addr).Calls() || op == ppc.Twi || op == ppc.Tw || op == ppc.Sc
}

// jumpsTo returns the sites of the direct jumps to addr.
func (c *code) jumpsTo(addr uint32) (sites []uint32) {
	if !c.has(addr, labelled) {
		return nil
	}
	first, _ := slices.BinarySearchFunc(c.branches, addr, func(b branch, addr uint32) int { return int(int64(b.target) - int64(addr)) })
	for _, b := range c.branches[first:] {
		if b.target != addr {
			break
		}
		if c.kind(b.site) == flow.Jump {
			sites = append(sites, b.site)
		}
	}
	return sites
}
