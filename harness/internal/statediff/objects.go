package statediff

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/xeparity/xeparity/harness/internal/sid"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// object is a kernel object, with what it can be recognised by.
type object struct {
	*value
	kind, code string // its type and type_code
	name, role string // "" if it has none
	id         uint64
	nth        int // among the objects of its type, in SID order
}

// describeObjects returns the side's objects in SID order.
func (s *side) describeObjects(items []*value) []*object {
	names := map[scalar]string{}
	for _, entry := range s.Files[snapshot.KernelFile].Get("handle_name_table").Items() {
		for _, key := range []string{idKey, handleKey} {
			if ref := entry.Get(key); ref != nil {
				names[normalize(key, ref)] = entry.Get("name").Text()
			}
		}
	}
	objects := make([]*object, len(items))
	for i, v := range items {
		id := normalize(idKey, v.Get(idKey))
		o := &object{value: v, kind: v.Get("type").Text(), code: normalize("", v.Get("type_code")).text}
		o.id, _ = strconv.ParseUint(id.text, 16, 64)
		o.name = cmp.Or(o.text("name"), o.text("object_name"), names[id], names[normalize(handleKey, v.Get(handleKey))])
		o.role = o.findRole()
		objects[i] = o
	}
	slices.SortStableFunc(objects, func(a, b *object) int { return cmp.Compare(a.id, b.id) })
	counts := map[string]int{}
	for _, o := range objects {
		o.nth = counts[o.kind]
		counts[o.kind]++
	}
	return objects
}

// field looks in the object's details too, since engines differ in what they put there.
func (o *object) field(key string) *value { return cmp.Or(o.Get("details", key), o.Get(key)) }

func (o *object) text(key string) string {
	if v := o.field(key); v.Kind() == snapshot.String {
		return v.Text()
	}
	return ""
}

func (o *object) findRole() string {
	if o.field("is_entry_thread").Text() == "true" {
		return "entry"
	}
	address, _ := o.field("guest_address").Uint()
	pointer, _ := o.Get(handleKey).Uint()
	code, _ := o.Get("type_code").Uint()
	if sid.ID(o.id) == sid.SharedGlobal(uint32(pointer), sid.Type(code)) {
		address = pointer
	}
	if address == 0 {
		return ""
	}
	return fmt.Sprintf("address=0x%08x", address)
}

func (o *object) label() string {
	switch {
	case o.name != "":
		return o.kind + ",name=" + o.name
	case o.role != "":
		return o.kind + "," + o.role
	}
	return fmt.Sprintf("%s,%d", o.kind, o.nth)
}

// pairObjects pairs by the surest sign first. Contents help only to tell which
// object of a type is the extra one. They never decide between equal numbers
// of objects, or two that had swapped states would pass for equal.
func pairObjects(canary, ours []*object) []pair {
	m := matcher[*object]{canary: canary, ours: ours}
	for _, typeOf := range []func(*object) string{
		func(o *object) string { return "type " + o.kind },
		func(o *object) string { return "code " + cmp.Or(o.code, o.kind) }, // engines spell types differently
	} {
		within := func(sign func(*object) string) {
			m.match(func(o *object) string {
				if s := sign(o); s != "" {
					return strconv.Quote(typeOf(o)) + s
				}
				return ""
			})
		}
		// Several objects may share a name or claim a role, so first take those that agree in every sign.
		within(func(o *object) string {
			if o.name == "" && o.role == "" {
				return ""
			}
			return fmt.Sprintf("%q %s %x", o.name, o.role, o.id)
		})
		within(func(o *object) string { return o.name })
		within(func(o *object) string { return o.role })
		within(func(o *object) string { return strconv.FormatUint(o.id, 16) })
		surplus := map[string]int{}
		for _, o := range m.canary {
			surplus[typeOf(o)]++
		}
		for _, o := range m.ours {
			surplus[typeOf(o)]--
		}
		within(func(o *object) string {
			if surplus[typeOf(o)] == 0 {
				return ""
			}
			return fingerprint("", o.value, isSkipped)
		})
		within(func(*object) string { return "any" })
	}

	var pairs []pair
	for _, p := range m.all() {
		pairs = append(pairs, pair{cmp.Or(p[0], p[1]).label(), p[0].content(), p[1].content()})
	}
	slices.SortStableFunc(pairs, byLabel)
	return pairs
}

func (o *object) content() *value {
	if o == nil {
		return nil
	}
	return o.value
}
