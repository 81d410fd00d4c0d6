// Package mem is the guest's 4 GiB address space, with Xenia's heaps, mirrors
// and page protection.
//
// The bytes live in one host mapping, at their home address. Go code reaches
// them through a table of page permissions that fills on first use, and so
// never faults. Native code reaches the same bytes through a [View], which the
// host's MMU guards.
package mem

import "unsafe"

// Space is one machine's memory. It is not safe for concurrent use.
type Space struct {
	*tables
	bytes *[homeSize + PageSize]byte // the spare page keeps ForRead's array in bounds

	backing     *backing
	allocations map[uint32]allocation // by home
	devices     []device
	view        *View

	fetched     map[uint32]*wordSet // by home page
	lastCode    codePage
	listeners   []func(page uint32)
	breakpoints map[uint32]bool

	watching
	journal *Journal // usually nil
}

// tables are large and sparse, so they stay outside the Go heap, where only
// the parts in use cost anything.
type tables struct {
	// fast holds, by guest page, the distance to its home and the Access that
	// needs no further check.
	fast     [1 << (32 - pageShift)]uint32
	pages    [homeSize >> pageShift]page
	reserved [homeSize >> pageShift / 64]uint64
}

// page is the state of one home page. All its mirrors share it.
type page struct {
	allocation uint32 // the home of its first page, while reserved
	protection Protection
	flags      pageFlags
}

type pageFlags uint8

const (
	committed pageFlags = 1 << iota
	touched             // may hold something other than zeros
	holdsCode           // an engine has fetched from it
)

// New returns an empty space. Close frees it.
func New() (*Space, error) {
	b, err := newBacking()
	if err != nil {
		return nil, err
	}
	return &Space{
		tables:      (*tables)(unsafe.Pointer(&b.tables[0])),
		bytes:       (*[homeSize + PageSize]byte)(b.bytes),
		backing:     b,
		allocations: map[uint32]allocation{},
		fetched:     map[uint32]*wordSet{},
		breakpoints: map[uint32]bool{},
	}, nil
}

// Close frees the space and its view. Closing twice is harmless.
func (s *Space) Close() {
	if s.tables == nil {
		return
	}
	s.view.close()
	s.view, s.listeners, s.journal = nil, nil, nil
	s.backing.retire(func() {
		for home, a := range s.allocations {
			s.release(home, a.size)
		}
	})
	*s = Space{}
}

func (s *Space) page(home uint32) *page { return &s.pages[home>>pageShift] }

// touch returns the bytes of a committed page, from home to the page's end.
func (s *Space) touch(home uint32) []byte {
	s.journal.note(home)
	start := home &^ pageMask
	if p := s.page(home); p.flags&touched == 0 {
		p.flags |= touched
		s.backing.noteTouched(home)
		back(s.bytes[start : start+PageSize])
	}
	return s.bytes[home : start+PageSize]
}

// unchecked returns what may be done to a page with nobody being told.
func (s *Space) unchecked(home uint32) Access {
	p := s.page(home)
	if p.flags&committed == 0 {
		return 0
	}
	access := p.protection.Access()
	if p.flags&holdsCode != 0 {
		access &^= Write
	}
	return access &^ s.watchedAccess(home)
}

// revoke sends the next access to each of these pages down the checked path.
func (s *Space) revoke(home, size uint32) {
	used := false
	for at := home; at < home+size; at += PageSize {
		if s.page(at).flags&touched == 0 {
			continue
		}
		used = true
		s.revokeFast(at)
	}
	if used {
		s.view.revoke(home, size)
	}
}

// revokeFast is revoke for Go's own accesses to one page.
func (s *Space) revokeFast(home uint32) {
	for addr := range mirrors(home) {
		s.fast[addr>>pageShift] = 0
	}
}
