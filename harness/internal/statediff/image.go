package statediff

import (
	"cmp"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

const (
	// MostRanges is how many differing ranges are listed, of import records
	// and of the rest each. All are counted.
	MostRanges = 2000
	// mostShown is how many of a range's bytes are shown and disassembled.
	mostShown = 32
	// mostSections is far more than a PE image can have.
	mostSections = 256
	wordSize     = 4
)

// Image explains, as far as the files allow, how the two images differ.
type Image struct {
	// CanonicalEqual is true if both sides state a canonical hash, the same one.
	CanonicalEqual bool            `json:"canonical_hashes_equal"`
	Sections       []snapshot.Span `json:"differing_sections"`
	// The rest needs section contents on both sides.
	Compared  uint64 `json:"bytes_compared"`
	Differing uint64 `json:"bytes_differing"`
	// RecordsKnown is false if nothing says where the import records are.
	RecordsKnown bool   `json:"import_records_known"`
	InRecords    uint64 `json:"bytes_differing_in_import_records"`
	RangeCount   int    `json:"range_count"`
	// Ranges lists those outside import records first.
	Ranges []Range `json:"ranges"`
}

// Range is a run of differing bytes, with no more than three equal ones together.
// It lies wholly inside one import record or outside all.
type Range struct {
	Start    snapshot.Word `json:"start"`
	End      snapshot.Word `json:"end"`
	Section  string        `json:"section"`
	IsRecord bool          `json:"import_record"`
	Import   string        `json:"import,omitempty"`
	Canary   string        `json:"canary"` // the first bytes, in hex
	Ours     string        `json:"ours"`
	Code     []Instruction `json:"disassembly,omitempty"`
}

// Instruction is a word of code that differs.
type Instruction struct {
	Address snapshot.Word `json:"address"`
	Canary  string        `json:"canary"`
	Ours    string        `json:"ours"`
}

func (d *differ) explainImage() {
	differs := func(key string) (known, differs bool) {
		a, b := d.canary.config.Get(key), d.ours.config.Get(key)
		known = hasText(a) && hasText(b)
		return known, known && normalize(key, a) != normalize(key, b)
	}
	_, loadedDiffers := differs(loadedKey)
	canonicalKnown, canonicalDiffers := differs(canonicalKey)
	if !loadedDiffers && !canonicalDiffers && (len(d.memoryRanges) > 0 || slices.EqualFunc(d.canary.pieces(), d.ours.pieces(), samePiece)) {
		return
	}
	e := explainer{
		Title: d.layout(), disassemble: d.Disassemble, canary: d.loadImage(d.canary), ours: d.loadImage(d.ours),
		Image: Image{CanonicalEqual: canonicalKnown && !canonicalDiffers && loadedDiffers},
	}
	e.RecordsKnown = d.Title != nil || len(e.Records) > 0
	if e.canary != nil && e.ours != nil {
		e.findRanges()
	}
	if loadedDiffers || canonicalDiffers || e.Differing > 0 {
		e.Image.Sections = d.differingSections(e.Title.Sections)
		d.Image = &e.Image
	}
}

// layout returns the Title, or else what the snapshots say in its stead.
func (d *differ) layout() Title {
	var t Title
	if d.Title != nil {
		t = *d.Title
		t.Records, t.Sections = slices.Clone(t.Records), slices.Clone(t.Sections)
	}
	for _, s := range []*side{d.ours, d.canary} {
		if d.Title == nil && len(t.Records) == 0 {
			t.Records = spans(s.memory.Get("import_records").Items())
		}
		for _, section := range s.sections() {
			if !slices.Contains(t.Sections, section.Span) {
				t.Sections = append(t.Sections, section.Span)
			}
		}
	}
	if d.Title == nil {
		t.Code = slices.DeleteFunc(slices.Clone(t.Sections), func(s snapshot.Span) bool { return s.Name != ".text" })
	}
	slices.SortStableFunc(t.Records, func(a, b snapshot.Span) int { return cmp.Compare(a.Start, b.Start) })
	return t
}

func spans(items []*value) []snapshot.Span {
	list := make([]snapshot.Span, len(items))
	for i, v := range items {
		s := spanOf(v)
		list[i] = snapshot.Span{Name: v.Get("name").Text(), Start: snapshot.Word(s.start), End: snapshot.Word(s.end)}
	}
	return list
}

func extent(s snapshot.Span) span { return span{uint64(s.Start), uint64(s.End)} }

// section is an entry of a snapshot's sections.
type section struct {
	snapshot.Span
	hash *value
}

func (s *side) sections() []section {
	items := s.memory.Get("sections").Items()
	var list []section
	for i, named := range spans(items[:min(len(items), mostSections)]) {
		list = append(list, section{named, items[i].Get("sha256")})
	}
	return list
}

// differingSections returns those whose hash differs, or that a side's list lacks.
func (d *differ) differingSections(all []snapshot.Span) []snapshot.Span {
	hash := func(s *side, which snapshot.Span) (h scalar, known bool) {
		if image := d.loadImage(s); image.has(extent(which)) {
			return normalize(loadedKey, snapshot.HashOf(image.bytes(extent(which)))), true
		}
		listed := s.sections()
		if i := slices.IndexFunc(listed, func(l section) bool { return l.Span == which }); i >= 0 {
			h = normalize(loadedKey, listed[i].hash)
		}
		return h, len(listed) > 0
	}
	return slices.DeleteFunc(slices.Clone(all), func(which snapshot.Span) bool {
		a, knownA := hash(d.canary, which)
		b, knownB := hash(d.ours, which)
		return !knownA || !knownB || a == b
	})
}
