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
	c := &contents{span: s.regions[snapshot.ImageRegion]}
	pieces := s.memory.Get(contentsKey).Items()
	if len(pieces) == 0 || c.end < c.start || c.end-c.start > snapshot.MaxFileSize {
		return c
	}
	c.data = make([]byte, c.end-c.start)
	var dumped []span
	for i, piece := range pieces {
		data, err := base64.StdEncoding.DecodeString(piece.Get("content_b64").Text())
		if err != nil {
			d.note("section_contents[%d] of %s is not base64.", i, s.name)
			continue
		}
		start := spanOf(piece).start
		if part := c.overlap(span{start, start + uint64(len(data))}); part.start < part.end {
			copy(c.bytes(part), data[part.start-start:])
			dumped = append(dumped, part)
		}
	}
	slices.SortFunc(dumped, byStart)
	for _, part := range dumped {
		if last := len(c.covered) - 1; last >= 0 && part.start <= c.covered[last].end {
			c.covered[last].end = max(c.covered[last].end, part.end)
		} else {
			c.covered = append(c.covered, part)
		}
	}
	return c
}

func byStart(a, b span) int { return cmp.Compare(a.start, b.start) }

// overlap returns what two spans share: if nothing, a span that ends before it starts.
func (s span) overlap(t span) span { return span{max(s.start, t.start), min(s.end, t.end)} }

// bytes returns the part of s that lies in the image.
func (c *contents) bytes(s span) []byte {
	if s = c.overlap(s); s.start >= s.end {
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
