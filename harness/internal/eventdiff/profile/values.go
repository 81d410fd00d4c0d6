package profile

import "slices"

// known is what the references have in one field.
type known struct {
	fields []*Field // of those that have it
	values []*Value // each once
	count  uint64   // the most times that one of them has it
	// settled says that no new value had shown for a long time.
	settled bool
}

// known returns false if the field is not watched.
func (j *judge) known(s *Site, id uint64) (k known, watched bool) {
	for _, r := range j.references {
		if other := r.sites[s.key]; other != nil && other.field(id) != nil {
			k.fields = append(k.fields, other.field(id))
		}
	}
	lastNew := uint64(0)
	for _, f := range k.fields {
		k.count = max(k.count, f.count)
		for i := range f.values {
			if v := &f.values[i]; !k.has(v.token) {
				k.values, lastNew = append(k.values, v), max(lastNew, v.nth)
			}
		}
	}
	k.settled = k.count >= 4*lastNew
	return k, len(k.values) > 0 && len(k.values) <= MaxValues
}

func (k *known) has(token uint64) bool {
	return slices.ContainsFunc(k.values, func(v *Value) bool { return v.token == token })
}

// varies reports whether one reference has a value that all the others got as
// far without. Then yet another run may well have yet another.
func (k *known) varies() bool {
	return len(k.fields) > 1 && slices.ContainsFunc(k.values, func(v *Value) bool {
		without := 0
		for _, f := range k.fields {
			if f.value(v.token) == nil && f.count >= v.nth {
				without++
			}
		}
		return without == len(k.fields)-1
	})
}

func (j *judge) field(s *Site, f *Field) {
	k, watched := j.known(s, f.id)
	if !watched || !f.Status && k.varies() {
		return
	}
	isStatus := f.Status || f.With != nil && f.With.Status
	for i := range f.values {
		v := &f.values[i]
		// A counter that has got further than in the references is nothing new.
		if k.has(v.token) || v.first.Time >= j.unknown || !isStatus && (v.first.Time > j.horizon || v.nth > k.count && !k.settled) {
			continue
		}
		if f.Of != nil {
			j.pair(s, f, v, &k)
			continue
		}
		a := Anomaly{Kind: NewValue, Site: s, At: v.first, Field: f, Value: v.Shown, Got: v.count, late: v.nth > k.count}
		for _, other := range k.values {
			a.Others = append(a.Others, other.Shown)
		}
		j.add(a.withReference(j, s, f.id))
	}
	if f.Result && !f.Open() {
		j.missingResults(s, f, &k)
	}
}

// withReference points an anomaly at the first reference's first value of a field.
func (a Anomaly) withReference(j *judge, s *Site, id uint64) Anomaly {
	a.Reference = Mark{}
	if model := j.references[0].sites[s.key]; model != nil && model.field(id) != nil {
		a.Reference = model.field(id).values[0].first
	}
	return a
}

// pair reports a new pair of an argument and a result, unless one of them is new itself.
func (j *judge) pair(s *Site, f *Field, v *Value, pairs *known) {
	arguments, _ := j.known(s, f.Of.id)
	results, _ := j.known(s, f.With.id)
	given, result := f.Of.value(v.parts[0]), f.With.value(v.parts[1])
	if !arguments.has(v.parts[0]) || !results.has(v.parts[1]) || given == nil || result == nil {
		return
	}
	a := Anomaly{Kind: NewValue, Site: s, At: v.first, Field: f.With, Value: result.Shown, Got: v.count, Argument: f.Of, Given: given.Shown, late: v.nth > pairs.count}
	for _, other := range results.values {
		if slices.ContainsFunc(pairs.values, func(p *Value) bool { return p.parts == [2]uint64{v.parts[0], other.token} }) {
			a.Others = append(a.Others, other.Shown)
		}
	}
	if len(a.Others) > 0 {
		j.add(a.withReference(j, s, f.id))
	}
}

func (j *judge) missingResults(s *Site, f *Field, k *known) {
	// A result that has given way to a new one is reported as that.
	if slices.ContainsFunc(f.values, func(v Value) bool { return !k.has(v.token) }) {
		return
	}
	for _, v := range k.values {
		passed := f.value(v.token) == nil && j.passed(func(r *Profile) (Mark, bool) {
			if other := r.sites[s.key]; other != nil && other.field(f.id) != nil && other.field(f.id).value(v.token) != nil {
				return other.field(f.id).value(v.token).first, true
			}
			return Mark{}, false
		})
		// With one reference, whether a poll ever has to try again is luck.
		if !passed || len(j.references) == 1 && j.references[0].sites[s.key].polls && len(k.values) > 1 ||
			j.mayBeNone(func(r *Profile) uint64 { return r.sites[s.key].field(f.id).value(v.token).count }) {
			continue
		}
		a := Anomaly{Kind: MissingValue, Site: s, At: s.first, Reference: v.first, Field: f, Value: v.Shown, Got: v.count}
		for _, own := range f.values {
			a.Others = append(a.Others, own.Shown)
		}
		j.add(a)
	}
}
