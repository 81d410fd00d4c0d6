package origin

import (
	"slices"
	"sort"
)

// Space is a guest's address space, as far as its log shows it.
type Space struct {
	// buckets has, for each stretch of the space, the allocations that reach into
	// it, in ascending order. They do not overlap.
	buckets *[1 << (32 - bucketBits)][]*Allocation
	count   int
	last    *Allocation // that was found
	// Forgot says that there were too many allocations to keep them all.
	Forgot bool
}

const bucketBits = 18

// Allocation is a block of memory or a stack.
type Allocation struct {
	life
	First, Last uint32
}

// Add records an allocation, and returns a live block that it overlaps, if any.
func (s *Space) Add(first, size uint32, o Origin) (added, overlapped *Allocation) {
	if s.buckets == nil {
		s.buckets = new([1 << (32 - bucketBits)][]*Allocation)
	}
	added = &Allocation{life{Origin: o}, first, first + min(max(size, 1)-1, ^first)}
	for bucket := first >> bucketBits; bucket <= added.Last>>bucketBits; bucket++ {
		for old := s.next(bucket, first); old != nil && old.First <= added.Last; old = s.next(bucket, first) {
			if !old.ended && old.Kind == Block {
				overlapped = old
			}
			added.reused = true
			s.remove(old)
		}
	}
	if s.count == MaxKept {
		s.Forgot = true
		return nil, overlapped
	}
	s.count++
	for bucket := first >> bucketBits; bucket <= added.Last>>bucketBits; bucket++ {
		s.buckets[bucket] = slices.Insert(s.buckets[bucket], s.place(bucket, first), added)
	}
	return added, overlapped
}

// place returns where in a bucket the first allocation is that does not end before an address.
func (s *Space) place(bucket, address uint32) int {
	list := s.buckets[bucket]
	return sort.Search(len(list), func(i int) bool { return list[i].Last >= address })
}

func (s *Space) next(bucket, address uint32) *Allocation {
	if i := s.place(bucket, address); i < len(s.buckets[bucket]) {
		return s.buckets[bucket][i]
	}
	return nil
}

func (s *Space) remove(a *Allocation) {
	if s.at(a.First) != a {
		return
	}
	for bucket := a.First >> bucketBits; bucket <= a.Last>>bucketBits; bucket++ {
		i := s.place(bucket, a.First)
		s.buckets[bucket] = slices.Delete(s.buckets[bucket], i, i+1)
	}
	s.count, s.last = s.count-1, nil
}

func (s *Space) at(address uint32) *Allocation {
	if s.buckets == nil {
		return nil
	}
	if a := s.last; a != nil && address-a.First <= a.Last-a.First {
		return a
	}
	if a := s.next(address>>bucketBits, address); a != nil && a.First <= address {
		s.last = a
		return a
	}
	return nil
}

// Live returns the allocation that holds an address now, or nil.
func (s *Space) Live(address uint32) *Allocation {
	if a := s.at(address); a != nil && !a.ended {
		return a
	}
	return nil
}

// Free ends an allocation.
func (s *Space) Free(a *Allocation) {
	a.ended = true
	if s.count > MaxKept/2 {
		s.Forgot = true
		s.remove(a)
	}
}

// Restore undoes Free.
func (s *Space) Restore(a *Allocation) { a.ended = false }

// At returns the origin of an address in the allocation.
func (a *Allocation) At(address uint32) Origin { return a.offset(a.Origin, address) }

func (a *Allocation) offset(o Origin, address uint32) Origin {
	o.Offset = address - a.First
	if o.Kind == Stack {
		o.Offset = a.Last + 1 - address
	}
	return o
}

// Settled returns the one origin that an address has had in the whole log.
func (s *Space) Settled(address uint32) Origin {
	switch a := s.at(address); {
	case s.Forgot:
		return Origin{Kind: Ambiguous}
	case a == nil:
		return Origin{}
	default:
		return a.offset(a.settled(), address)
	}
}
