package statediff

import (
	"cmp"
	"encoding/base64"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// contents is as much of a side's image as its snapshot has dumped.
type contents struct {
	span
	data    []byte // of the whole span, zero where nothing was dumped
	covered []span // in order, and not touching
	// tidy says that each piece is as long as it claims, and that those of the
	// image lie wholly inside it and do not overlap.
	tidy    bool
	outside []*value // the pieces that are of other regions
}

func (s *side) pieces() []*value { return s.memory.Get(contentsKey).Items() }

func samePlace(a, b *value) bool { return spanOf(a) == spanOf(b) }

func samePiece(a, b *value) bool {
	return samePlace(a, b) && a.Get(bytesKey).Text() == b.Get(bytesKey).Text()
}

// compareDumps compares by address two dumps that cut the image into different
// pieces. It reports false for any others, which are lists like the rest.
func (d *differ) compareDumps(at place) bool {
	if d.Identical || slices.EqualFunc(d.canary.pieces(), d.ours.pieces(), samePlace) {
		return false
	}
	a, b := d.loadImage(d.canary), d.loadImage(d.ours)
	if a == nil || b == nil || !a.tidy || !b.tidy {
		return false
	}
	d.Compared++
	if d.Image != nil && d.Image.Differing > 0 {
		d.report(at, Content, nil, nil, "the dumped bytes differ")
	}
	// What one side chose not to dump is no difference in state.
	both := shared(a.covered, b.covered)
	for _, s := range d.sides() {
		if !slices.Equal(both, s.image.covered) {
			d.leaveOut(at.item("", nil), s == d.ours)
		}
	}
	for _, p := range pairInOrder(at.key, a.outside, b.outside) {
		label := "start=" + snapshot.Word(spanOf(cmp.Or(p.canary, p.ours)).start).String()
		d.compare(at.item(label, p.canary), p.canary, p.ours)
	}
	return true
}

// loadImage decodes the side's section contents once. It returns nil without any.
func (d *differ) loadImage(s *side) *contents {
	if s.image == nil {
		s.image = d.decodeImage(s)
	}
	if len(s.image.covered) == 0 {
		return nil
	}
	return s.image
}

func (d *differ) decodeImage(s *side) *contents {
	c := &contents{span: s.regions[snapshot.ImageRegion], tidy: true}
	if c.end < c.start || c.end-c.start > snapshot.MaxFileSize {
		return c
	}
	var dumped []span
	for i, piece := range s.pieces() {
		data, err := base64.StdEncoding.DecodeString(piece.Get(bytesKey).Text())
		if err != nil {
			d.note("section_contents[%d] of %s is not base64.", i, s.name)
			data = nil
		}
		claimed := spanOf(piece)
		held := span{claimed.start, claimed.start + uint64(len(data))}
		part := c.overlap(held)
		c.tidy = c.tidy && held == claimed && len(data) > 0
		if part.start >= part.end {
			c.outside = append(c.outside, piece)
			continue
		}
		c.tidy = c.tidy && part == held
		c.store(part, data[part.start-held.start:])
		dumped = append(dumped, part)
	}
	slices.SortFunc(dumped, byStart)
	for _, part := range dumped {
		if last := len(c.covered) - 1; last >= 0 && part.start <= c.covered[last].end {
			c.tidy = c.tidy && part.start == c.covered[last].end
			c.covered[last].end = max(c.covered[last].end, part.end)
		} else {
			c.covered = append(c.covered, part)
		}
	}
	return c
}

// store keeps, and does not copy, a piece that is the whole image.
func (c *contents) store(part span, data []byte) {
	if part == c.span {
		c.data = data[:c.end-c.start]
		return
	}
	if c.data == nil {
		c.data = make([]byte, c.end-c.start)
	}
	copy(c.bytes(part), data)
}

func byStart(a, b span) int { return cmp.Compare(a.start, b.start) }

// overlap returns what two spans share: if nothing, a span that ends before it starts.
func (s span) overlap(t span) span { return span{max(s.start, t.start), min(s.end, t.end)} }

// bytes returns the part of s that lies in the image.
func (c *contents) bytes(s span) []byte {
	s = c.overlap(s)
	if s.start >= s.end {
		return nil
	}
	return c.data[s.start-c.start : s.end-c.start]
}

// has reports whether all of s was dumped.
func (c *contents) has(s span) bool {
	return c != nil && slices.ContainsFunc(c.covered, func(part span) bool { return part.overlap(s) == s })
}

// shared returns the ranges that both sides have dumped.
func shared(a, b []span) []span {
	var both []span
	for len(a) > 0 && len(b) > 0 {
		if part := a[0].overlap(b[0]); part.start < part.end {
			both = append(both, part)
		}
		if a[0].end < b[0].end {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return both
}
