package eventdiff

import (
	"cmp"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/rules"
)

// MaxTallies is how many kinds and fields are counted apart.
const MaxTallies = 1000

// counts is how much the rules have absorbed.
type counts struct {
	tallies  map[Tally]*int64 // keyed with a zero Count
	timing   *int64
	accepted []int64 // by each of the user's rules
}

func newCounts(set rules.Set) counts {
	c := counts{tallies: map[Tally]*int64{}, accepted: make([]int64, len(set))}
	c.timing = c.counter(Timing, "", "")
	return c
}

// counter returns the count of what a built-in rule absorbs in one field.
func (c *counts) counter(rule Builtin, kind, field string) *int64 {
	key := Tally{Rule: rule, Kind: kind, Field: field}
	if c.tallies[key] == nil && len(c.tallies) >= MaxTallies {
		key = Tally{Rule: rule}
	}
	if c.tallies[key] == nil {
		c.tallies[key] = new(int64)
	}
	return c.tallies[key]
}

func (c *counts) list() (list []Tally) {
	for tally, count := range c.tallies {
		tally.Count = *count
		if tally.Count > 0 {
			list = append(list, tally)
		}
	}
	slices.SortFunc(list, func(a, b Tally) int {
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Field, b.Field))
	})
	return list
}

// census counts the events of a log that are stepped over, in whole threads
// wherever the walk stopped. It returns each thread's floating waits.
func (s *study) census(l *log) map[*thread]uint64 {
	c, waits := &s.counts, map[*thread]uint64{}
	for rule, n := range l.skipped {
		c.accepted[rule] += n
	}
	unlogged := c.counter(NotLogged, "", "")
	*unlogged += l.local
	for _, t := range l.threads {
		*c.counter(FloatingCreate, "", "") += int64(t.floatingCreates)
		if t.contended == 0 && !s.filters {
			continue
		}
		cursor := s.cursors[l.number].start(t, false, func(why hiding) {
			switch why {
			case floating:
				waits[t]++
			case omitted:
				*unlogged++
			default:
				c.accepted[why]++
			}
		})
		for cursor.head != nil {
			cursor.advance()
		}
		*c.counter(FloatingWait, "", "") += int64(waits[t])
	}
	return waits
}
