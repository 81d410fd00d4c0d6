package asm

import (
	"cmp"
	"slices"

	"github.com/xeparity/xeparity/emu/image"
)

// classBoundary starts each class on a cache line, so that data written first
// is aligned for any instruction.
const classBoundary = 128

func alignUp(n, boundary int) int { return (n + boundary - 1) &^ (boundary - 1) }

// layOut gives each loaded section its address, copies them into the image,
// and returns them in order.
func (a *assembler) layOut(all []*section) []*section {
	m := &a.module
	m.Base = cmp.Or(m.Base, a.opts.Base)
	if m.Base == 0 && m.IsDLL {
		m.Base = DLLBase
	}
	m.Base = cmp.Or(m.Base, TitleBase)
	a.checkBase(m.Base)

	var placed, fixed []*section
	for _, s := range all {
		if s.fixed && s.class != classUnloaded {
			fixed = append(fixed, s)
		}
	}
	end := int(m.Base) + image.HeadersSize
	for c := range classUnloaded {
		if c == classWritableText {
			end = alignUp(end, int(image.PageSize(m.Base)))
		}
		members := slices.DeleteFunc(slices.Clone(all), func(s *section) bool { return s.class != c || s.fixed })
		end, placed = a.placeClass(c, members, end), append(placed, members...)
	}
	slices.SortStableFunc(fixed, func(x, y *section) int { return cmp.Compare(x.addr, y.addr) })
	for _, s := range fixed {
		if a.at = s.at; int(s.addr) < end {
			a.fail("the address %#08x is taken: the image is in use up to %#08x", s.addr, end)
		}
		end = int(s.addr) + s.size()
		a.addSection(s.class, int(s.addr), end)
	}
	if end-int(m.Base) > image.MaxSize {
		a.fail("the image is over the limit of %d MiB", image.MaxSize>>20)
	}
	if placed = append(placed, fixed...); a.err == nil {
		a.fillImage(placed, end)
	}
	return placed
}

// placeClass puts a class's sections one after another, and returns their end.
func (a *assembler) placeClass(c class, members []*section, previous int) int {
	boundary := classBoundary
	for _, s := range members {
		boundary = max(boundary, s.align)
	}
	start := alignUp(previous, boundary)
	end := start
	for _, s := range members {
		end = alignUp(end, s.align)
		s.addr = uint32(end)
		end += s.size()
	}
	if end == start {
		return previous
	}
	whole := a.addSection(c, start, end)
	switch c {
	case classFunctions:
		a.module.Functions = whole
	case classTLS:
		tls := &a.module.TLS
		tls.RawAddr, tls.RawSize, tls.DataSize = whole.Addr, whole.Size, uint32(alignUp(int(whole.Size), wordSize))
		// Loaders take a header with no slots for no header.
		const usualSlots = 64
		tls.Slots = cmp.Or(tls.Slots, usualSlots)
	}
	return end
}

func (a *assembler) addSection(c class, start, end int) image.Section {
	m := &a.module
	s := image.Section{Name: classNames[c], Addr: uint32(start), Size: uint32(end - start), Code: c.code()}
	m.Sections = append(m.Sections, s)
	if c.writable() && end > start {
		page := int(image.PageSize(m.Base))
		start &^= page - 1
		m.Segments = append(m.Segments, image.Segment{Addr: uint32(start), Size: uint32(alignUp(end, page) - start), Writable: true})
	}
	return s
}

func (a *assembler) fillImage(sections []*section, end int) {
	m := &a.module
	m.Data = make([]byte, alignUp(end, int(image.PageSize(m.Base)))-int(m.Base))
	for _, s := range sections {
		s.start.define(value{n: int64(s.addr)})
		copy(m.Bytes(s.addr, uint32(len(s.data))), s.data)
	}
}
