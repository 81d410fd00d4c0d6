package statediff

import (
	"fmt"

	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// ReadTitle reads a title's import records from a JSON description of it: each
// object, at any depth, with an address and a record_type of 0 or 1, as xenia-rs
// has them, or with a slot or a thunk, as "info --json" has. It knows no more of the title.
func ReadTitle(path string) (*Title, error) {
	v, err := snapshot.ReadFile(path)
	if err != nil {
		return nil, err
	}
	t := new(Title)
	t.findRecords(v)
	if len(t.Records) == 0 {
		return nil, fmt.Errorf("%s: no import records: no object has an address and a record_type, or a slot or a thunk", path)
	}
	return t, nil
}

func (t *Title) findRecords(v *value) {
	const slotSize, thunkSize = 4, 16
	add := func(key string, size snapshot.Word) {
		if addr, ok := v.Get(key).Uint(); ok && addr != 0 && addr < 1<<32-thunkSize {
			t.Records = append(t.Records, snapshot.Span{Name: v.Get("name").Text(), Start: snapshot.Word(addr), End: snapshot.Word(addr) + size})
		}
	}
	add("slot", slotSize)
	add("thunk", thunkSize)
	if kind, ok := v.Get("record_type").Uint(); ok && kind <= 1 {
		add("address", [...]snapshot.Word{slotSize, thunkSize}[kind])
	}
	for _, item := range v.Items() {
		t.findRecords(item)
	}
}
