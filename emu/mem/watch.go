package mem

import "slices"

// Watch is a range within one heap whose guest accesses are of interest, through any mirror.
type Watch struct {
	Addr, Size uint32
	Access     Access
}

// Valid reports whether the range is not empty and lies in one heap.
func (w Watch) Valid() bool {
	_, _, err := homePages(w.Addr, w.Size)
	return err == nil
}

// Overwrite is a write to watched bytes, by an instruction, the kernel or a device.
type Overwrite struct {
	Watch Watch
	// Addr is the first of the watched bytes that are written, in the watch's own mirror.
	Addr     uint32
	Old, New []byte
}

// watching is the part of a Space that holds accesses back and reports writes.
type watching struct {
	watches     []Watch
	onOverwrite func(Overwrite)
	armed, held bool
	tripped     *Watch
}

// SetWatch adds or removes a watch.
func (s *Space) SetWatch(w Watch, on bool) {
	if on {
		s.watches = append(s.watches, w)
	} else if i := slices.Index(s.watches, w); i >= 0 {
		s.watches = slices.Delete(s.watches, i, i+1)
	}
	if home, size, err := homePages(w.Addr, w.Size); err == nil {
		s.revoke(home, size)
	}
}

// OnOverwrite has report called just before each write to bytes that are watched
// for writes, once for each watch and page. The slices last only for the call.
func (s *Space) OnOverwrite(report func(Overwrite)) { s.onOverwrite = report }

// Arm holds back accesses to watched bytes and to devices: they fail, so that
// an engine stops before the instruction as at any fault. The caller can then
// repeat it knowing the exact time, and engines need not know of either.
func (s *Space) Arm() { s.armed, s.held, s.tripped = true, false, nil }

// Disarm lets them through again. It reports whether one was held back since
// Arm, and the watch that it tripped, if any.
func (s *Space) Disarm() (held bool, w *Watch) {
	s.armed = false
	return s.held, s.tripped
}

func (s *Space) trips(addr uint32, size int, access Access) bool {
	if !s.armed || len(s.watches) == 0 {
		return false
	}
	home, _ := homeOf(addr)
	for _, w := range s.watches {
		if _, n := w.overlap(home, uint32(size)); n > 0 && w.Access&access != 0 {
			s.held, s.tripped = true, new(w)
			return true
		}
	}
	return false
}

// overwriting reports that as much of data as fits in its page is about to be written at home.
func (s *Space) overwriting(home uint32, data []byte) {
	if s.onOverwrite == nil {
		return
	}
	size := uint32(min(len(data), int(PageSize-home&pageMask)))
	for _, w := range s.watches {
		if first, n := w.overlap(home, size); n > 0 && w.Access&Write != 0 {
			start, _ := homeOf(w.Addr)
			// A copy, or every caller of Poke would have its buffer on the heap.
			s.onOverwrite(Overwrite{w, w.Addr + first - start, s.touch(first)[:n], slices.Clone(data[first-home:][:n])})
		}
	}
}

// watchedAccess returns the ways in which any part of a page is watched. A
// host cannot allow writes without reads, so watching reads checks both.
func (s *Space) watchedAccess(home uint32) (access Access) {
	for _, w := range s.watches {
		if _, n := w.overlap(home&^pageMask, PageSize); n > 0 {
			access |= w.Access | Write
		}
	}
	return access
}

// overlap returns the watched part of a range of homes.
func (w Watch) overlap(home, size uint32) (first, n uint32) {
	start, ok := homeOf(w.Addr)
	first, end := max(start, home), min(uint64(start)+uint64(w.Size), uint64(home)+uint64(size))
	if !ok || end <= uint64(first) {
		return 0, 0
	}
	return first, uint32(end) - first
}
