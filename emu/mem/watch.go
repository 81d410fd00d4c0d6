package mem

import "slices"

// Watch is a range within one heap whose guest accesses are of interest, through any mirror.
type Watch struct {
	Addr, Size uint32
	Access     Access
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
		if w.Access&access != 0 && w.overlaps(home, uint32(size)) {
			s.held, s.tripped = true, &w
			return true
		}
	}
	return false
}

// watchedAccess returns the ways in which any part of a page is watched. A
// host cannot allow writes without reads, so watching reads checks both.
func (s *Space) watchedAccess(home uint32) (access Access) {
	for _, w := range s.watches {
		if w.overlaps(home&^pageMask, PageSize) {
			access |= w.Access | Write
		}
	}
	return access
}

func (w Watch) overlaps(home, size uint32) bool {
	start, ok := homeOf(w.Addr)
	return ok && size > 0 && (home-start < w.Size || start-home < size)
}
