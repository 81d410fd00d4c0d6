package eventdiff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/rules"
)

// topic is what the differences of one finding have in common.
type topic struct {
	kind              Kind
	event, call, name string
	site              uint32
	role              uint64 // 1 more than that of its thread, if it is about a whole thread
}

func (p *part) topic(site uint32) topic {
	return topic{kind: KindValue, event: p.form.eventKind(), call: p.form.call, site: site, name: p.name}
}

func (t topic) action() string {
	if t.event != "" {
		return "logs the event"
	}
	return "makes the call"
}

// spot is an event of a log, or the end of a thread. Its log is nil for none.
type spot struct {
	log    *log
	thread *thread
	index  uint64
}

// found is a finding that is being gathered. It is one only if its Count is not 0.
type found struct {
	Finding
	topic   topic
	example both[spot]
	group   *group // of the first example
	spread  bool   // others are on other threads
	rules   []int  // that may accept it
	// when places it among the findings of its rank.
	when uint64
}

// collector groups differences into findings.
type collector struct {
	rules    rules.Set
	accepted []int64
	byTopic  map[topic]*found
	all      []*found
	// atSite has the findings about which calls are made, by a topic with only call and site.
	atSite map[topic][]*found
	// last is the topic that was last looked up, and opening the first that has had
	// a difference reported since it was set to nil.
	last, opening *found
	// overflowed says that there were more than maxTopics.
	overflowed bool
}

const maxTopics = 20 * MaxFindings

func newCollector(set rules.Set, accepted []int64) collector {
	return collector{rules: set, accepted: accepted, byTopic: map[topic]*found{}, atSite: map[topic][]*found{}}
}

// report adds differences on a thread to a finding, unless a rule accepts them.
// If they are its first, it returns the finding, to be described.
func (c *collector) report(t topic, on *thread, count int64) (first *found, reported bool) {
	f := c.last
	if f == nil || f.topic != t {
		f = c.byTopic[t]
	}
	if f == nil {
		f = &found{topic: t, rules: c.rules.Finding(string(t.kind), t.event, t.call)}
		c.keep(f)
	}
	c.last = f
	place := rules.Place{Site: t.site}
	var g *group
	if on != nil {
		place, g = on.place(t.site), on.group
	}
	if rule := c.rules.First(f.rules, &place); rule != rules.None {
		c.accepted[rule] += count
		return nil, false
	}
	c.opening = cmp.Or(c.opening, f)
	c.overflowed = c.overflowed || len(c.all) == maxTopics
	if f.Count == 0 {
		first, f.group = f, g
	}
	f.Count, f.spread = f.Count+count, f.spread || f.group != g
	return first, true
}

// begin starts on a place where two threads differ.
func (c *collector) begin() { c.opening = nil }

// markFirst says that the place is a first divergence.
func (c *collector) markFirst() { c.opening.First = true }

func (c *collector) keep(f *found) {
	if len(c.all) == maxTopics {
		return
	}
	c.byTopic[f.topic], c.all = f, append(c.all, f)
	if k := f.topic.kind; k == KindExtra || k == KindMissing || k == KindSite {
		c.also(f, topic{event: f.topic.event, call: f.topic.call, site: f.topic.site})
	}
}

func (c *collector) also(f *found, site topic) {
	if len(c.all) < maxTopics {
		c.atSite[site] = append(c.atSite[site], f)
	}
}

// listed returns the findings, as they were met.
func (c *collector) listed() []*found {
	return slices.DeleteFunc(slices.Clone(c.all), func(f *found) bool { return f.Count == 0 })
}

// ranked returns the findings, gravest first: those that timing cannot explain
// before the others, causes before what tends to follow from them, and then the earliest.
func (c *collector) ranked(timing bool) []*found {
	rank := func(f *found) int {
		rank := 0
		switch f.topic.kind {
		case KindStall, KindSpin, KindUntil:
			rank = 1
		case KindMissing, KindCount:
			if !f.First {
				rank = 2
			}
		case KindEnd, KindUnpaired, KindObject:
			rank = 6
		}
		switch {
		case f.Confirmed, f.First && timing:
			return rank
		case f.First:
			return rank + 3
		}
		return rank + 7
	}
	list := c.listed()
	slices.SortStableFunc(list, func(a, b *found) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.when, b.when)) })
	return list
}

// complete fills in all that follows from the topic.
func (f *found) complete() {
	t := f.topic
	f.Kind, f.Event, f.Call, f.Site, f.Field = t.kind, t.event, t.call, t.site, t.name
	f.Rule = rules.Rule{Verb: rules.Event, Finding: string(t.kind), Kind: t.event, Call: t.call, Reason: "say why this is acceptable"}
	if t.site != 0 {
		f.Rule.Site = fmt.Sprintf("0x%08x", t.site)
	}
	if t.kind == KindValue || t.kind == KindSite {
		f.Rule.Finding, f.Rule.Field = "", t.name
	}
	if g := f.group; g != nil {
		f.TID = Sides[*uint32]{g.tids[Canary], g.tids[Ours]}
		switch {
		case f.spread:
		case f.TID.Canary != nil:
			f.Rule.Thread = fmt.Sprint(*f.TID.Canary)
		default:
			f.Rule.Thread = fmt.Sprint(rules.OursPrefix, *f.TID.Ours)
		}
	}
	words := []string{string(t.kind), t.event, t.call, f.Rule.Site, t.name, ""}
	if t.role != 0 {
		words[len(words)-1] = fmt.Sprintf("#%08x", uint32(t.role-1))
	}
	f.Key = strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}
