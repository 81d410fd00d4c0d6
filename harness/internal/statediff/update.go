package statediff

import "github.com/xeparity/xeparity/harness/internal/snapshot"

// noteUpdate says so if the images differ because one side has applied a title update.
func (d *differ) noteUpdate() {
	for _, pair := range [...][2]*side{{d.canary, d.ours}, {d.ours, d.canary}} {
		with, without := pair[0], pair[1]
		stated := sameNumber(canonicalKey, with.config.Get(beforeUpdateKey), without.config.Get(canonicalKey))
		if stated || d.Title != nil && d.updateParts(with, without) {
			d.note("A title update explains the images: %s has applied it, and %s has not.", with.name, without.name)
			return
		}
	}
	differs := func(key string) bool {
		a, b := d.canary.config.Get(key), d.ours.config.Get(key)
		return isNumber(key, a) && isNumber(key, b) && !sameNumber(key, a, b)
	}
	if d.ours.config.Get(beforeUpdateKey) == nil && (differs(entryKey) || differs(imageSizeKey)) {
		d.note("The images differ in entry point or size, and ours names no title update. Xenia applies an installed one by itself; here it takes --title-update.")
	}
}

func sameNumber(key string, a, b *value) bool {
	return isNumber(key, a) && normalize(key, a) == normalize(key, b)
}

// updateParts reports whether one side has the title's image and the other that from before its update.
func (d *differ) updateParts(with, without *side) bool {
	before := d.Title.BeforeUpdate
	return before != nil && d.has(with, d.Title, before) && d.has(without, before, d.Title)
}

// has reports whether a side's image is that of one executable and not of another,
// by the best evidence that it gives: its hash, its dump, or its entry point and size.
func (d *differ) has(s *side, title, other *Title) bool {
	own := snapshot.Text(title.Canonical.String())
	if stated := s.config.Get(canonicalKey); hasText(stated) {
		return sameNumber(canonicalKey, stated, own)
	}
	if image := d.loadImage(s); image != nil && image.has(image.span) && s.atEntry() {
		return sameNumber(canonicalKey, title.canonicalHash(image), own)
	}
	entry, _ := s.config.Get(entryKey).Uint()
	size, _ := s.config.Get(imageSizeKey).Uint()
	fits := func(t *Title) bool { return entry == uint64(t.Entry) && size == uint64(t.Size) }
	return fits(title) && !fits(other)
}
