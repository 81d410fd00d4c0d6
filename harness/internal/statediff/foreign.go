package statediff

import (
	"slices"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/sid"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// Another engine's snapshot leaves things out, and lists things of its own that
// no guest can see. Neither is a difference in state.

// omittedKey lists the shapes that a file leaves out, or in the manifest the files.
const omittedKey = "omitted"

// omits reports whether the side has declared that it may lack what is at a place.
func (s *side) omits(at place) bool {
	// The header of the first release had no such key, and gave objects no details unless asked to.
	if at.file == snapshot.KernelFile && strings.HasPrefix(at.shape, "objects[].details.") && !s.hasDetails {
		return true
	}
	return slices.ContainsFunc(s.Files[at.file].Get(omittedKey).Items(), func(item *value) bool {
		rest, ok := strings.CutPrefix(at.shape, item.Text())
		return ok && item.Text() != "" && (rest == "" || rest[0] == '.' || rest[0] == '[')
	})
}

func (s *side) omitsFile(name string) bool {
	return name != snapshot.ConfigFile &&
		slices.ContainsFunc(s.Files[snapshot.ManifestFile].Get(omittedKey).Items(), func(item *value) bool { return item.Text() == name })
}

// setAsideOmitted deals with a value that a side lacks, or has left empty, and has said so.
func (d *differ) setAsideOmitted(at place, a, b *value) bool {
	lacks := func(v *value) bool {
		return v.Kind() <= snapshot.Null || v.Kind() >= snapshot.Array && len(v.Items()) == 0
	}
	if d.Identical || a.Kind() == b.Kind() && lacks(a) == lacks(b) {
		return false
	}
	canaryLacks := lacks(a) && d.canary.omits(at)
	if !canaryLacks && (!lacks(b) || !d.ours.omits(at)) {
		return false
	}
	if strings.HasPrefix(at.shape, "objects[].details.") {
		at.shape = "objects[].details"
	}
	d.leaveOut(at, canaryLacks)
	return true
}

// guestVisible leaves out of a side's list what belongs to the engine.
func (d *differ) guestVisible(s *side, at place, items []*value) []*value {
	var what string
	var own func(*value) bool
	switch {
	case d.Identical:
		return items
	case at.is(snapshot.KernelFile, "objects"):
		what, own = "host threads", isHostThread
	case at.is(snapshot.MemoryFile, "sections"):
		// An executable's headers list sections, such as .reloc, that no loader maps.
		base, hasBase := s.config.Get(imageBaseKey).Uint()
		size, hasSize := s.config.Get(imageSizeKey).Uint()
		what, own = "sections past the image's end", func(v *value) bool { return hasBase && hasSize && spanOf(v).start >= base+size }
	default:
		return items
	}
	visible := slices.DeleteFunc(slices.Clone(items), own)
	if n := len(items) - len(visible); n > 0 {
		d.Skipped[what+" of "+s.name] += n
	}
	return visible
}

// isHostThread knows Xenia's own threads by the range of their handles.
func isHostThread(object *value) bool {
	const hostHandles = 0x01
	handle, _ := object.Get(handleKey).Uint()
	code, _ := object.Get("type_code").Uint()
	return sid.Type(code) == sid.Thread && handle>>24 == hostHandles
}

// settleExports turns the lists of exports of two different kernels into one note.
// A guest can tell only by a call, which the event diff compares.
func (d *differ) settleExports() {
	const count, hash, sample = "exports_registered_count", "exports_registered_sha256", "exports_registered_sample"
	a, b := d.canary.Files[snapshot.KernelFile], d.ours.Files[snapshot.KernelFile]
	differs := func(key string) bool {
		return isNumber(key, a.Get(key)) && isNumber(key, b.Get(key)) && normalize(key, a.Get(key)) != normalize(key, b.Get(key))
	}
	if !d.Identical && differs(count) && differs(hash) {
		d.settled[snapshot.KernelFile+"/"+hash], d.settled[snapshot.KernelFile+"/"+sample] = true, true
		d.note("The kernels implement different exports: canary %s, ours %s.", Shown{a.Get(count)}, Shown{b.Get(count)})
	}
}

// movedPCR reports whether a differing hash is of a PCR that has moved, and so holds other addresses.
func (d *differ) movedPCR(at place) bool {
	return at.is(snapshot.MemoryFile, "regions[].sha256") && d.canary.regionName(at.element) == snapshot.PCRRegion &&
		d.canary.regions[snapshot.PCRRegion].start != d.ours.regions[snapshot.PCRRegion].start
}
