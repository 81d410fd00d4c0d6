package mem

import (
	"iter"
	"maps"
	"slices"
)

// State is how far a page is allocated.
type State uint8

// A committed page is also reserved.
const (
	Free State = iota
	Reserved
	Committed
)

// Region is a run of pages of one allocation, with one state and protection.
type Region struct {
	Base, Size uint32
	State      State
	Protection Protection

	// The whole allocation, unless the region is free.
	AllocationBase, AllocationSize uint32
	AllocationProtection           Protection
}

// QueryPage is Query for addr's page alone, whose cost does not grow with its region.
func (s *Space) QueryPage(addr uint32) (Region, bool) {
	h, ok := HeapOf(addr)
	if !ok {
		return Region{}, false
	}
	r := Region{Base: addr &^ pageMask, Size: PageSize}
	if home := h.homeOf(r.Base); s.isReserved(home) {
		p := s.page(home)
		a := s.allocations[p.allocation]
		r.State, r.Protection = Reserved, p.protection
		if p.flags&committed != 0 {
			r.State = Committed
		}
		r.AllocationBase, r.AllocationSize, r.AllocationProtection = h.addressOf(p.allocation), a.size, a.protection
	}
	return r, true
}

// Query returns the region that starts at addr's page, in the addresses of addr's heap.
func (s *Space) Query(addr uint32) (Region, bool) {
	r, ok := s.QueryPage(addr)
	if !ok {
		return r, false
	}
	h, _ := HeapOf(addr)
	home, heapEnd := h.homeOf(r.Base), h.home+h.Size
	if r.State == Free {
		r.Size = uint32(s.scan(int(home>>pageShift), int(heapEnd>>pageShift), true))<<pageShift - home
		return r, true
	}
	first := s.page(home)
	for end := min(first.allocation+r.AllocationSize, heapEnd); home+r.Size < end; r.Size += PageSize {
		if p := s.page(home + r.Size); p.protection != first.protection || p.flags&committed != first.flags&committed {
			break
		}
	}
	return r, true
}

// Regions yields every region that is not free, once, in order of home address.
func (s *Space) Regions() iter.Seq[Region] {
	return func(yield func(Region) bool) {
		for _, home := range slices.Sorted(maps.Keys(s.allocations)) {
			for at, end := home, home+s.allocations[home].size; at < end; {
				r, _ := s.Query(at)
				if !yield(r) {
					return
				}
				at += r.Size
			}
		}
	}
}

var zeroPage [PageSize]byte

// Contents yields every committed page that holds anything but zeros, once, in
// order of home address. The bytes are the space's own, to be read at once.
func (s *Space) Contents() iter.Seq2[uint32, *[PageSize]byte] {
	return func(yield func(uint32, *[PageSize]byte) bool) {
		for r := range s.Regions() {
			for at := r.Base; at < r.Base+r.Size; at += PageSize {
				if s.page(at).flags&touched == 0 {
					continue
				}
				if bytes := (*[PageSize]byte)(s.bytes[at:]); *bytes != zeroPage && !yield(at, bytes) {
					return
				}
			}
		}
	}
}
