package statediff

import (
	"errors"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// Title is what the executable tells about its image. If Size is 0, only Records are known.
type Title struct {
	Base, Size, Entry uint32
	Canonical         snapshot.Hash
	Records           []snapshot.Span // the imports' slots and thunks
	Sections          []snapshot.Span
	Code              []snapshot.Span
	// BeforeUpdate is the executable without its title update, or nil if it has had none.
	BeforeUpdate *Title
}

// checkTitle refuses another program's file, whose import records would hide
// real differences from the gate.
func (d *differ) checkTitle() error {
	if d.Title == nil {
		return nil
	}
	own := span{uint64(d.Title.Base), uint64(d.Title.Base) + uint64(d.Title.Size)}
	fits := func(s *side) bool {
		if d.Title.Size == 0 {
			return !slices.ContainsFunc(d.Title.Records, func(r snapshot.Span) bool { return !s.regions[snapshot.ImageRegion].holds(uint64(r.Start)) })
		}
		return s.config.Get(imageSizeKey) == nil || s.regions[snapshot.ImageRegion] == own
	}
	if !fits(d.canary) && !fits(d.ours) {
		return errors.New("neither snapshot is of this executable: their image's base or size is another")
	}
	return nil
}

// gate checks that both sides loaded the same program and stand at its entry.
func (d *differ) gate() {
	config := func(key string) (a, b *value) { return d.canary.config.Get(key), d.ours.config.Get(key) }
	d.GateKey = loadedKey
	a, b := config(loadedKey)
	if d.Title != nil {
		a, b = d.moveGate(a, b)
	}
	d.require(d.GateKey, a, b, "the images differ")
	if d.Count(Stop) > 0 {
		d.noteUpdate()
	}
	a, b = config(entryKey)
	d.require(entryKey, a, b, "the entry points differ")
	a, b = config(discKey)
	if hasText(a) && hasText(b) {
		d.require(discKey, a, b, "the discs differ")
	}
	d.requireEntry()
}

func hasText(v *value) bool { return v.Kind() == snapshot.String && v.Text() != "" }

// moveGate returns the canonical hashes, unless a side has none and the loaded
// ones, a and b, are equal: that proves the canonical ones equal too.
func (d *differ) moveGate(a, b *value) (x, y *value) {
	x, y = d.canonicalHash(d.canary), d.canonicalHash(d.ours)
	if (x == nil || y == nil) && isNumber(loadedKey, a) && normalize(loadedKey, a) == normalize(loadedKey, b) {
		return a, b
	}
	d.GateKey = canonicalKey
	own := normalize(canonicalKey, snapshot.Text(d.Title.Canonical.String()))
	for i, hash := range []*value{x, y} {
		if name := d.sides()[i].name; hash == nil {
			d.note("%s has no %s, and no section contents of its whole image at entry from which to compute it.", name, canonicalKey)
		} else if d.Title.Size != 0 && normalize(canonicalKey, hash) != own {
			d.note("Outside import records, the image of %s is not that of the executable.", name)
		}
	}
	return x, y
}

func (d *differ) canonicalHash(s *side) *value {
	if stated := s.config.Get(canonicalKey); hasText(stated) {
		return stated
	}
	image := d.loadImage(s)
	// A dump may leave out gaps, if the loaded hash shows that they hold zeros.
	if image == nil || !s.atEntry() ||
		!image.has(image.span) && normalize(loadedKey, snapshot.HashOf(image.data)) != normalize(loadedKey, s.config.Get(loadedKey)) {
		return nil
	}
	d.note("The canonical hash of %s was computed from its section contents.", s.name)
	return d.Title.canonicalHash(image)
}

// canonicalHash hashes an image with the title's import records zeroed.
func (t *Title) canonicalHash(image *contents) *value {
	masked := contents{span: image.span, data: slices.Clone(image.data)}
	for _, record := range t.Records {
		clear(masked.bytes(extent(record)))
	}
	return snapshot.HashOf(masked.data)
}

func isNumber(key string, v *value) bool { return normalize(key, v).kind == snapshot.Number }

// require stops unless both sides have a usable value for key, and the same one.
func (d *differ) require(key string, a, b *value, mismatch string) {
	d.Compared++
	d.settled[snapshot.ConfigFile+"/"+key] = true
	at := place{file: snapshot.ConfigFile}.member(key)
	switch okA, okB := isNumber(key, a), isNumber(key, b); {
	case !okA || !okB:
		d.report(at, Stop, a, b, key+" is missing or not a number "+where(!okA, !okB))
	case normalize(key, a) != normalize(key, b):
		d.report(at, Stop, a, b, mismatch)
	}
}

// requireHonestHashes stops if the gate has passed on canonical hashes that the
// dumps contradict.
func (d *differ) requireHonestHashes() {
	im := d.Image
	if im == nil || !im.RecordsKnown || im.Differing == im.InRecords || !d.canary.atEntry() || !d.ours.atEntry() {
		return
	}
	im.CanonicalEqual = false
	if d.GateKey == canonicalKey && d.Count(Stop) == 0 {
		d.report(place{file: snapshot.ConfigFile}.member(canonicalKey), Stop, d.canary.config.Get(canonicalKey), d.ours.config.Get(canonicalKey),
			"the dumped images differ outside import records, although the canonical hashes agree")
	}
}

// requireEntry stops if an entry snapshot was taken somewhere else.
func (d *differ) requireEntry() {
	at := place{file: snapshot.CPUFile}.member("pc")
	a, b := d.canary.cpu.Get(at.key), d.ours.cpu.Get(at.key)
	astray := func(s *side, pc *value) bool {
		entry := s.config.Get(entryKey)
		return s.cpu != nil && s.atEntry() && isNumber(entryKey, entry) && normalize(at.key, pc) != normalize(entryKey, entry)
	}
	if x, y := astray(d.canary, a), astray(d.ours, b); x || y {
		d.settled[at.file+"/"+at.key] = true
		d.report(at, Stop, a, b, "pc is not the entry point "+where(x, y))
	}
}
