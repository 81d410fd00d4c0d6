package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/junit"
)

// Finding is one reason for which a part fails.
type Finding struct {
	// Key names it in any run.
	Key    string
	Title  string
	Detail string
	// Always says that no baseline accepts it.
	Always bool
}

// standingKey is where a JSON report has each part's standing.
const standingKey = "standing"

// standing is what a later run is held against.
type standing struct {
	Findings []string          `json:"findings"`
	Matched  map[string]uint64 `json:"matched,omitempty"`
}

func standings(parts []Part) map[string]standing {
	all := map[string]standing{}
	for _, p := range parts {
		s := standing{Matched: p.Matched}
		for _, f := range p.Findings {
			s.Findings = append(s.Findings, f.Key)
		}
		all[p.Key] = s
	}
	return all
}

// Suites has a suite for each part, with a case for its verdict and one for each
// finding. Those that the baseline has are skipped. It may be nil.
func Suites(parts []Part, b *Baseline) (suites []junit.Suite) {
	for _, p := range parts {
		c := b.change(p)
		verdict := junit.Case{Name: p.Title}
		if len(c.worse) > 0 {
			verdict.Outcome, verdict.Message = junit.Failed, p.Verdict
		}
		suite := junit.Suite{Name: p.Key, Cases: []junit.Case{verdict}}
		for _, f := range c.worse {
			suite.Cases = append(suite.Cases, junit.Case{Name: f.Key, Outcome: junit.Failed, Message: f.Title, Detail: f.Detail})
		}
		for _, f := range c.known {
			suite.Cases = append(suite.Cases, junit.Case{Name: f.Key, Outcome: junit.Skipped, Message: "in the baseline: " + f.Title})
		}
		suites = append(suites, suite)
	}
	return suites
}

// change is how a part stands against a baseline.
type change struct {
	worse, known []Finding
	gone         int    // findings
	gained       uint64 // matched events
}

func (b *Baseline) change(p Part) (c change) {
	var before standing
	if b != nil {
		before = b.parts[p.Key]
	}
	stays := map[string]bool{}
	for _, key := range before.Findings {
		stays[key] = false
	}
	c.gone = len(stays)
	for _, f := range p.Findings {
		counted, known := stays[f.Key]
		if known && !counted {
			stays[f.Key] = true
			c.gone--
		}
		if known && !f.Always {
			c.known = append(c.known, f)
		} else {
			c.worse = append(c.worse, f)
		}
	}
	for _, thread := range slices.Sorted(maps.Keys(p.Matched)) {
		switch now, then := p.Matched[thread], before.Matched[thread]; {
		case now < then:
			title := fmt.Sprintf("%s matches for %d events, and did for %d", thread, now, then)
			c.worse = append(c.worse, Finding{Key: "shorter match of " + thread, Title: title})
		case then > 0 || len(before.Findings) > 0:
			c.gained += now - then
		}
	}
	return c
}
