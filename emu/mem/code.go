package mem

import "encoding/binary"

// wordSet has a bit for each word of a page.
type wordSet [PageSize / 4 / 64]uint64

// Fetch reads the instruction at an aligned address, and remembers that an
// engine depends on it. At a breakpoint it gives 0, an illegal word, so that
// engines need not know what a breakpoint is.
func (s *Space) Fetch(addr uint32) (uint32, bool) {
	last := &s.lastCode
	if (last.words == nil || last.addr != addr&^pageMask) && !s.openCode(addr&^pageMask) {
		return 0, false
	}
	i := addr & pageMask / 4
	last.words[i/64] |= 1 << (i % 64)
	if len(s.breakpoints) > 0 && s.breakpoints[addr] {
		return 0, true
	}
	return binary.BigEndian.Uint32(last.bytes[4*i:]), true
}

// codePage is a readable page that holds code.
type codePage struct {
	addr  uint32
	words *wordSet
	bytes *[PageSize]byte
}

// openCode makes a page the space's lastCode, if it can be read.
func (s *Space) openCode(addr uint32) bool {
	if !s.Allows(addr, PageSize, Read) {
		return false
	}
	home, _ := homeOf(addr)
	bytes := (*[PageSize]byte)(s.touch(home))
	if p := s.page(home); p.flags&holdsCode == 0 {
		if p.protection.Access()&Write != 0 {
			s.revoke(home, PageSize)
		}
		p.flags |= holdsCode
		s.fetched[home] = new(wordSet)
	}
	s.lastCode = codePage{addr, s.fetched[home], bytes}
	return true
}

// OnCodeChange registers an engine's cache. Once a fetched word is written,
// freed, made unreadable or given a breakpoint, forget is called with its
// page's address in every mirror, and must drop all that came from that page.
// This can happen inside any Store or Write, but never through ForWrite or a View.
func (s *Space) OnCodeChange(forget func(page uint32)) {
	s.listeners = append(s.listeners, forget)
}

// SetBreakpoint makes engines stop at addr as at an illegal word, or no longer.
// Loads still see the real instruction.
func (s *Space) SetBreakpoint(addr uint32, on bool) {
	if on {
		s.breakpoints[addr] = true
	} else {
		delete(s.breakpoints, addr)
	}
	if home, ok := homeOf(addr); ok {
		s.wrote(home, 1)
	}
}

// Breakpoint reports whether addr has a breakpoint.
func (s *Space) Breakpoint(addr uint32) bool { return s.breakpoints[addr] }

// wrote tells the engines if a range within one page holds a fetched word.
func (s *Space) wrote(home, size uint32) {
	if s.page(home).flags&holdsCode == 0 {
		return
	}
	start := home &^ pageMask
	words := s.fetched[start]
	for i := (home - start) / 4; i <= (home-start+size-1)/4; i++ {
		if words[i/64]>>(i%64)&1 != 0 {
			s.forgetCode(start)
			return
		}
	}
}

func (s *Space) forgetCode(home uint32) {
	p := s.page(home)
	if p.flags&holdsCode == 0 {
		return
	}
	p.flags &^= holdsCode
	delete(s.fetched, home)
	s.lastCode = codePage{}
	s.tellEngines(home)
}

func (s *Space) tellEngines(home uint32) {
	for addr := range mirrors(home) {
		for _, forget := range s.listeners {
			forget(addr)
		}
	}
}

// Code is a copy of the pages from which engines have fetched, by home. One that had a breakpoint is nil.
type Code map[uint32]*copiedCode

type copiedCode struct {
	words wordSet
	bytes [PageSize]byte
}

// Code returns the space's.
func (s *Space) Code() Code {
	code := make(Code, len(s.fetched))
	for home, words := range s.fetched {
		code[home] = &copiedCode{*words, *s.pageBytes(home)}
	}
	s.omitBreakpoints(code)
	return code
}

func (s *Space) omitBreakpoints(code Code) {
	for addr := range s.breakpoints {
		if home, _ := homeOf(addr); code[home&^pageMask] != nil {
			code[home&^pageMask] = nil
		}
	}
}

// Adopt serves engines that come from another space, whose code this was. Where
// this one has the same, it counts as fetched. They are told to forget the rest.
func (s *Space) Adopt(code Code) {
	s.omitBreakpoints(code)
	for home, page := range code {
		if page == nil || *s.pageBytes(home) != page.bytes || !s.openCode(home) {
			s.tellEngines(home)
			continue
		}
		for n, words := range page.words {
			s.lastCode.words[n] |= words
		}
	}
}
