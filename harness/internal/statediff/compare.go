// Package statediff catalogues the differences between two snapshots, and says
// STOP if the two sides did not load the same program.
package statediff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// Options adjusts Compare.
type Options struct {
	// Identical is for two runs of one engine: skipped and optional keys are
	// compared too.
	Identical bool
	Rules     rules.Set
	// Title, if not nil, moves the gate to the canonical hash.
	Title *Title
	// Disassemble, if not nil, shows the code in differing byte ranges.
	Disassemble func(word, addr uint32) string
}

type value = snapshot.Value

// side is one of the two snapshots.
type side struct {
	*snapshot.Tree
	name                string
	cpu, memory, config *value
	regions             map[string]span // see findRegions
	image               *contents       // see loadImage
	hasDetails          bool            // of any object
	countsDLLs          bool            // see migrateEntry
}

func newSide(name string, t *snapshot.Tree) *side {
	s := &side{
		Tree: t, name: name,
		cpu: t.Files[snapshot.CPUFile], memory: t.Files[snapshot.MemoryFile], config: t.Files[snapshot.ConfigFile],
	}
	s.findRegions()
	s.hasDetails = slices.ContainsFunc(t.Files[snapshot.KernelFile].Get("objects").Items(), func(o *value) bool { return len(o.Get("details").Items()) > 0 })
	return s
}

// atEntry reports whether the snapshot was taken at the title's first instruction.
func (s *side) atEntry() bool {
	n, _ := s.config.Get(instructionKey).Uint()
	return n == 0 || s.countsDLLs
}

// migrateEntry lets an entry snapshot of release f7ff18a match a later one. Where the
// title imports a DLL, that has the count of the DLL's instructions in place of 0.
func (d *differ) migrateEntry(old, other *side) {
	if old.atEntry() || !other.atEntry() || other.config.Get(instructionKey) == nil {
		return
	}
	pc, hasPC := old.cpu.Get("pc").Uint()
	entry, _ := old.config.Get(entryKey).Uint()
	hasDLL := slices.ContainsFunc(old.Files[snapshot.KernelFile].Get("objects").Items(), func(o *value) bool {
		return o.Get("details", "base") != nil && o.Get("details", "name") != nil
	})
	if hasDLL && hasPC && pc == entry && old.memory.Get(pagesKey) == nil {
		old.countsDLLs, d.settled[snapshot.ConfigFile+"/"+instructionKey] = true, true
	}
}

type differ struct {
	Options
	Result
	canary, ours *side
	settled      map[string]bool // the top-level keys, as file/key, that the gate has dealt with
	waived       map[string]bool // the honoured deterministic_skip keys of the file in hand
	ruleCounts   []int64
	memoryRanges []span // those that differ, in order
}

// Compare catalogues two snapshots. Its error is for a Title that is not theirs.
func Compare(canary, ours *snapshot.Tree, options Options) (*Result, error) {
	d := &differ{
		Options: options,
		Result:  Result{Skipped: map[string]int{}, NotCompared: map[string]int{}},
		canary:  newSide("canary", canary), ours: newSide("ours", ours),
		settled: map[string]bool{}, ruleCounts: make([]int64, len(options.Rules)),
	}
	d.migrateEntry(d.canary, d.ours)
	d.migrateEntry(d.ours, d.canary)
	if err := d.checkTitle(); err != nil {
		return nil, err
	}
	d.gate()
	d.comparePages()
	d.settleExports()
	d.explainImage()
	d.requireHonestHashes()
	d.checkManifests()
	for _, name := range canary.Names {
		d.compareFile(name)
	}
	for _, name := range ours.Names {
		if !slices.Contains(canary.Names, name) {
			d.compareFile(name)
		}
	}
	if canary.IsGate() || ours.IsGate() { // that says all that was not compared
		d.GateOnly, d.NotCompared = true, map[string]int{}
	} else {
		d.noteUnwritten()
	}
	d.conclude()
	return &d.Result, nil
}

func (d *differ) sides() []*side { return []*side{d.canary, d.ours} }

func (d *differ) checkManifests() {
	for _, s := range d.sides() {
		for _, fault := range s.Faults {
			f := Finding{File: fault.File, Class: Structural}
			switch {
			case fault.Listed == nil:
				f.Detail = fmt.Sprintf("the manifest of %s does not list this file", s.name)
			case fault.Actual == nil:
				f.Detail = fmt.Sprintf("the manifest of %s lists this file, but it is missing", s.name)
			default:
				f.Detail = fmt.Sprintf("does not match its manifest in %s: edited after the manifest was written", s.name)
			}
			d.add(f)
		}
		if manifest := s.Files[snapshot.ManifestFile]; manifest != nil && manifest.Get(manifestKey) == nil {
			d.note("The manifest of %s lists no hashes, so its files were not checked against it.", s.name)
		}
	}
}

func (d *differ) compareFile(name string) {
	a, b := d.canary.Files[name], d.ours.Files[name]
	if !d.Identical && (a == nil || b == nil) && (a != nil || d.canary.omitsFile(name)) && (b != nil || d.ours.omitsFile(name)) {
		d.NotCompared[name+", missing "+where(a == nil, b == nil)]++
		return
	}
	if a == nil || b == nil {
		d.add(Finding{File: name, Class: Structural, Detail: "the file is missing " + where(a == nil, b == nil)})
		return
	}
	d.readWaivers(name)
	d.compare(place{file: name}, a, b)
}

// where names the sides of which something holds.
func where(canary, ours bool) string {
	switch {
	case canary && ours:
		return "on both sides"
	case canary:
		return "in canary"
	}
	return "in ours"
}

// readWaivers reads both sides' deterministic_skip. A file cannot waive its own
// comparison, so only keys that are known to vary are honoured.
func (d *differ) readWaivers(file string) {
	d.waived = map[string]bool{}
	for _, s := range d.sides() {
		for _, item := range s.Files[file].Get(waiverKey).Items() {
			if key := item.Text(); isSkipped(key) || slices.Contains(snapshot.ClockKeys, key) {
				d.waived[key] = true
			} else {
				d.note("%s of %s names %s in %s, which is not honoured.", file, s.name, Shown{item}, waiverKey)
			}
		}
	}
}

// add records a finding, unless a rule accepts it. No rule can lift a STOP.
func (d *differ) add(f Finding) {
	rule := rules.None
	if f.Class != Stop && f.Class != Timing {
		rule = d.Options.Rules.State(f.File, f.Path, string(f.Class))
	}
	if rule == rules.None {
		d.Findings = append(d.Findings, f)
		return
	}
	d.ruleCounts[rule]++
	f.RuleLine = d.Options.Rules[rule].Line
	d.Accepted = append(d.Accepted, f)
}

func (d *differ) note(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

func (d *differ) conclude() {
	slices.SortStableFunc(d.Findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(Classes, a.Class), slices.Index(Classes, b.Class))
	})
	d.Result.Rules = d.Options.Rules.Uses(d.ruleCounts, rules.State)
	switch {
	case d.Count(Stop) > 0:
		d.ExitCode = Stopped
	case d.Count(Timing) < len(d.Findings):
		d.ExitCode = Diverged
	}
}
