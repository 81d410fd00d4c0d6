package statediff

import (
	"slices"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// noteUnwritten names the state that neither side wrote, for which a pass would
// otherwise seem to vouch.
func (d *differ) noteUnwritten() {
	var lists []string
	for _, file := range snapshot.FileNames {
		a, b := d.canary.Files[file], d.ours.Files[file]
		var keys []string
		for _, member := range snapshot.Blank().Files[file].Items() {
			if key := member.Key(); isState(file, member) && a.Get(key) == nil && b.Get(key) == nil {
				keys = append(keys, key)
			}
		}
		if keys != nil && a != nil && b != nil { // a missing file is a finding already
			lists = append(lists, file+" "+strings.Join(keys, ", "))
		}
	}
	if lists != nil {
		d.note("Not compared, since neither side has them: %s.", strings.Join(lists, "; "))
	}
}

// isState reports whether a member of a blank snapshot's file is something of
// the machine's that every engine is meant to write.
func isState(file string, member *value) bool {
	at := place{file: file}.member(member.Key())
	isBookkeeping := at.key == "schema_version" || at.key == waiverKey || at.key == manifestKey || slices.Contains(snapshot.ClockKeys, at.key)
	return member.Kind() != snapshot.Null && !isBookkeeping && !at.isOptional() && !isSkipped(at.key)
}
