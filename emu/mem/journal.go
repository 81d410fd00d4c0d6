package mem

import "bytes"

// A Journal knows which pages may have changed. It lists every page that is in
// use, read or written, rather than trap the first write to each: a trapped
// write goes to the interpreter, which would hide a native store's fault.
type Journal struct {
	space  *Space
	listed [homeSize >> pageShift / 64]uint64
	pages  []uint32
	// saved holds, after Save, the former bytes of the first len(saved) pages.
	saved  [][PageSize]byte
	saving bool
}

// Journal starts the space's one journal. Nothing may have used the space yet.
func (s *Space) Journal() *Journal {
	s.journal = &Journal{space: s}
	return s.journal
}

// note comes before any use of a page that the fast paths do not yet admit.
func (j *Journal) note(home uint32) {
	i := home >> pageShift
	if j == nil || j.listed[i/64]>>(i%64)&1 != 0 {
		return
	}
	j.listed[i/64] |= 1 << (i % 64)
	j.pages = append(j.pages, home&^pageMask)
	if j.saving {
		j.saved = append(j.saved, *j.space.pageBytes(home))
	}
}

// Len returns how many pages are listed.
func (j *Journal) Len() int { return len(j.pages) }

// Clear empties the list, and forgets what Save saved. Pages come back as they are next used.
func (j *Journal) Clear() {
	for _, page := range j.pages {
		j.listed[page>>pageShift/64] = 0
		j.space.revokeFast(page)
	}
	j.space.view.reset()
	j.pages, j.saved, j.saving = j.pages[:0], j.saved[:0], false
}

// Differ returns the lowest home at which two spaces differ, given that they
// were equal when their journals were last cleared.
func (j *Journal) Differ(other *Journal) (home uint32, found bool) {
	compare := func(page uint32) {
		a, b := j.space.pageBytes(page), other.space.pageBytes(page)
		if found && page > home || bytes.Equal(a[:], b[:]) {
			return
		}
		for home, found = page, true; a[home-page] == b[home-page]; {
			home++
		}
	}
	for _, page := range j.pages {
		compare(page)
	}
	for _, page := range other.pages {
		if i := page >> pageShift; j.listed[i/64]>>(i%64)&1 == 0 {
			compare(page)
		}
	}
	return home, found
}

// Save remembers the space's bytes as they are now.
func (j *Journal) Save() {
	j.saved, j.saving = j.saved[:0], true
	for _, page := range j.pages {
		j.saved = append(j.saved, *j.space.pageBytes(page))
	}
}

// Restore undoes all writes since Save, and may be called again after more.
// It undoes no change to what is allocated.
func (j *Journal) Restore() {
	for n := range j.saved {
		page := j.pages[n]
		now, then := j.space.pageBytes(page), &j.saved[n]
		if *now == *then {
			continue
		}
		// Word by word, so that engines keep the code that has not changed.
		for at := uint32(0); at < PageSize; at += 4 {
			if !bytes.Equal(now[at:at+4], then[at:at+4]) {
				j.space.Poke(page+at, then[at:at+4])
			}
		}
	}
}

// pageBytes returns home's page for reading, without using it.
func (s *Space) pageBytes(home uint32) *[PageSize]byte {
	if s.page(home).flags&touched == 0 {
		return &zeroPage
	}
	return (*[PageSize]byte)(s.bytes[home&^pageMask:])
}
