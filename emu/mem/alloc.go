package mem

import (
	"errors"
	"math/bits"
)

// Why an allocation, or a change to one, is refused.
var (
	ErrNoMemory     = errors.New("out of guest memory")
	ErrBadRange     = errors.New("the range lies in no single heap")
	ErrInUse        = errors.New("the range is already in use")
	ErrNotAllocated = errors.New("the range lies in no single allocation")
	ErrNotCommitted = errors.New("the range is not committed")
)

type allocation struct {
	size       uint32
	protection Protection // as first asked for
}

// Request describes an allocation that the heap places.
type Request struct {
	Heap        Heap
	Size        uint32 // rounded up to the heap's page
	Align       uint32 // a power of two; in a physical heap, of the physical address
	Low, High   uint32 // the lowest and highest address allowed; zero means the heap's own
	TopDown     bool
	Protection  Protection
	Uncommitted bool
}

// Alloc takes the first free range that fits, and returns its address.
func (s *Space) Alloc(r Request) (uint32, error) {
	h := r.Heap
	low, high := max(r.Low, h.Base), h.Base+h.Size-1
	if r.High != 0 {
		high = min(high, r.High)
	}
	if r.Size == 0 || r.Size > h.Size || low > high {
		return 0, ErrNoMemory
	}
	size := roundUp(r.Size, h.PageSize)
	first, ok := s.findFree(int(roundUp(h.homeOf(low), PageSize)>>pageShift), int((h.homeOf(high)+1)>>pageShift),
		int(size>>pageShift), int(max(r.Align, h.PageSize)>>pageShift), r.TopDown)
	if !ok {
		return 0, ErrNoMemory
	}
	home := uint32(first) << pageShift
	s.reserve(home, size, r.Protection)
	if !r.Uncommitted {
		s.commit(home, size, r.Protection)
	}
	return h.addressOf(home), nil
}

// findFree looks for count free pages in [low, high), skipping past each obstacle.
func (s *Space) findFree(low, high, count, align int, topDown bool) (int, bool) {
	for {
		first := (s.scan(low, high, false) + align - 1) &^ (align - 1)
		if topDown {
			first = (s.scanBack(low, high, false) + 1 - count) &^ (align - 1)
		}
		if first < low || first+count > high {
			return 0, false
		}
		obstacle := s.scan(first, first+count, true)
		switch {
		case obstacle == first+count:
			return first, true
		case topDown:
			last := obstacle - count
			for last >= low && s.starts(last/64, count, align)<<(63-last%64) == 0 {
				last = last&^63 - 1
			}
			high = last + count
		default:
			low = obstacle + 1
			for low < high && s.starts(low/64, count, align)>>(low%64) == 0 {
				low = low&^63 + 64
			}
		}
	}
}

// starts returns a bit for each of a word's pages, clear if the run cannot start
// there. It lets a search pass many small holes at once.
func (s *Space) starts(word, count, align int) uint64 {
	free, next := ^s.reserved[word], ^s.reserved[min(word+1, len(s.reserved)-1)]
	for run, want := 1, min(count, 64); run < want && free != 0; {
		step := min(run, want-run)
		free &= free>>step | next<<(64-step)
		next &= next >> step
		run += step
	}
	return free & alignedBits[min(bits.TrailingZeros(uint(align)), 6)]
}

// alignedBits has every bit set, then every second, every fourth, and so on.
var alignedBits = [...]uint64{
	0xFFFFFFFFFFFFFFFF, 0x5555555555555555, 0x1111111111111111, 0x0101010101010101, 0x0001000100010001, 0x0000000100000001, 1,
}

// scan returns the first page in [low, high) that is reserved, or free, as asked; else high.
func (s *Space) scan(low, high int, reserved bool) int {
	for i := low; i < high; i = i&^63 + 64 {
		if word := s.reservedWord(i, reserved) >> (i % 64); word != 0 {
			return min(high, i+bits.TrailingZeros64(word))
		}
	}
	return high
}

// scanBack returns the last such page; else low-1.
func (s *Space) scanBack(low, high int, reserved bool) int {
	for i := high - 1; i >= low; i = i&^63 - 1 {
		if word := s.reservedWord(i, reserved) << (63 - i%64); word != 0 {
			return max(low-1, i-bits.LeadingZeros64(word))
		}
	}
	return low - 1
}

func (s *Space) reservedWord(page int, reserved bool) uint64 {
	if reserved {
		return s.reserved[page/64]
	}
	return ^s.reserved[page/64]
}

// Reserve takes the pages that cover a range, without committing them.
func (s *Space) Reserve(addr, size uint32, p Protection) error {
	home, size, err := homePages(addr, size)
	if err != nil {
		return err
	}
	if end := int((home + size) >> pageShift); s.scan(int(home>>pageShift), end, true) != end {
		return ErrInUse
	}
	s.reserve(home, size, p)
	return nil
}

// Map reserves and commits the pages that cover a range.
func (s *Space) Map(addr, size uint32, p Protection) error {
	if err := s.Reserve(addr, size, p); err != nil {
		return err
	}
	return s.Commit(addr, size, p)
}

// Commit backs reserved pages with zeros. Pages already committed keep their bytes.
func (s *Space) Commit(addr, size uint32, p Protection) error {
	home, size, err := s.allocatedPages(addr, size)
	if err == nil {
		s.commit(home, size, p)
	}
	return err
}

// Decommit discards pages' bytes and keeps them reserved.
func (s *Space) Decommit(addr, size uint32) error {
	home, size, err := s.allocatedPages(addr, size)
	if err == nil {
		s.decommit(home, size)
	}
	return err
}

// Protect changes the protection of committed pages, and returns the first one's former.
func (s *Space) Protect(addr, size uint32, p Protection) (Protection, error) {
	home, size, err := s.allocatedPages(addr, size)
	if err != nil {
		return 0, err
	}
	if !s.Allows(home, int(size), 0) {
		return 0, ErrNotCommitted
	}
	former := s.page(home).protection
	s.commit(home, size, p)
	return former, nil
}

// Release frees the allocation that starts at addr, and returns its size.
func (s *Space) Release(addr uint32) (uint32, error) {
	home, ok := homeOf(addr)
	a, found := s.allocations[home]
	if !ok || !found {
		return 0, ErrNotAllocated
	}
	s.release(home, a.size)
	return a.size, nil
}

// ReleasePart frees some pages of an allocation. What is left on each side becomes an allocation of its own.
func (s *Space) ReleasePart(addr, size uint32) error {
	home, size, err := s.allocatedPages(addr, size)
	if err == nil {
		s.release(home, size)
	}
	return err
}

func (s *Space) release(home, size uint32) {
	base, end := s.page(home).allocation, home+size
	a := s.allocations[base]
	s.decommit(home, size)
	for i := home >> pageShift; i < end>>pageShift; i++ {
		s.reserved[i/64] &^= 1 << (i % 64)
	}
	delete(s.allocations, base)
	if base < home {
		s.allocations[base] = allocation{home - base, a.protection}
	}
	if end < base+a.size {
		s.allocations[end] = allocation{base + a.size - end, a.protection}
	}
	for at := end; at < base+a.size; at += PageSize {
		s.page(at).allocation = end
	}
}

func (s *Space) reserve(home, size uint32, p Protection) {
	s.allocations[home] = allocation{size, p}
	for i := home >> pageShift; i < (home+size)>>pageShift; i++ {
		s.reserved[i/64] |= 1 << (i % 64)
		s.pages[i] = page{allocation: home}
	}
}

func (s *Space) commit(home, size uint32, protection Protection) {
	s.revoke(home, size)
	for at := home; at < home+size; at += PageSize {
		if protection.Access()&Read == 0 {
			s.forgetCode(at)
		}
		p := s.page(at)
		p.protection, p.flags = protection, p.flags|committed
	}
}

func (s *Space) decommit(home, size uint32) {
	s.revoke(home, size)
	for at := home; at < home+size; at += PageSize {
		s.forgetCode(at)
		p := s.page(at)
		if p.flags&touched != 0 {
			clear(s.bytes[at : at+PageSize])
		}
		p.protection, p.flags = 0, 0
	}
}

func (s *Space) isReserved(home uint32) bool {
	i := home >> pageShift
	return s.reserved[i/64]>>(i%64)&1 != 0
}

// homePages returns the home and size of the whole pages that cover a range.
func homePages(addr, size uint32) (home, whole uint32, err error) {
	h, ok := HeapOf(addr)
	if !ok || size == 0 || size > h.Base+h.Size-addr {
		return 0, 0, ErrBadRange
	}
	return h.homeOf(addr) &^ pageMask, roundUp(addr&pageMask+size, PageSize), nil
}

// allocatedPages is homePages for a range that must lie in one allocation.
func (s *Space) allocatedPages(addr, size uint32) (home, whole uint32, err error) {
	home, whole, err = homePages(addr, size)
	if err != nil {
		return 0, 0, err
	}
	if base := s.page(home).allocation; !s.isReserved(home) || home+whole > base+s.allocations[base].size {
		return 0, 0, ErrNotAllocated
	}
	return home, whole, nil
}

func roundUp(n, unit uint32) uint32 { return (n + unit - 1) &^ (unit - 1) }
