package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/corpus"
)

// kernelFamily makes each full export give a wrong result, and each field of
// each output wrong. diff-events judges it against a clean log of a scenario's guest.
var kernelFamily = family{"kernel", plantInKernel, listKernel}

//go:embed testdata/kernel.go
var plantedInKernel string

func plantInKernel(o overlay) error {
	o["emu/kernel/planted.go"] = plantedInKernel
	return o.replace("emu/kernel/handler.go", "func (h *typed[A, R]) invoke(", "func (h *typed[A, R]) invokeRightly(")
}

const scripts = "testdata/scripts"

// cleanRun is a guest, and its log with no mutant.
type cleanRun struct {
	corpus.Guest
	log []byte
}

func (l *lab) record(mutant string, g corpus.Guest, path string) (log []byte, output string, _ error) {
	defer os.Remove(path)
	args := append([]string{"exec", g.File, "-n", strconv.Itoa(corpus.Budget), "--event-log", path}, g.Flags...)
	code, output, err := l.run(mutant, g.Dir, args...)
	if err != nil || code != 0 && code != 1 { // the scenario has it refused
		return nil, output, err
	}
	log, err = os.ReadFile(path)
	return log, output, err
}

var reachedLine = regexp.MustCompile(`(?m)mutant: (\S+) (\d+) (true|false)$`)

// site is a mutant that some guests reach. Their runs are in order of size.
type site struct {
	abi.Type
	runs []cleanRun
}

// reached runs the scenarios' guests, once, to learn which reach each mutant.
func (l *lab) reached() (map[string]site, error) {
	if l.sites != nil {
		return l.sites, nil
	}
	guests, err := corpus.Extract(scripts, l.path("guests"))
	if err != nil {
		return nil, err
	}
	l.sites = map[string]site{}
	for _, g := range guests {
		log, output, err := l.record("list", g, l.path("clean.jsonl"))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", g, err)
		}
		for _, line := range reachedLine.FindAllStringSubmatch(output, -1) {
			kind, _ := strconv.Atoi(line[2])
			runs := append(l.sites[line[1]].runs, cleanRun{g, log})
			slices.SortStableFunc(runs, func(a, b cleanRun) int { return cmp.Compare(len(a.log), len(b.log)) })
			l.sites[line[1]] = site{abi.Type{Kind: abi.Kind(kind), Timing: line[3] == "true"}, runs}
		}
	}
	return l.sites, nil
}

func listKernel(l *lab) (mutants []mutant, _ error) {
	sites, err := l.reached()
	names := slices.Sorted(maps.Keys(sites))
	for _, value := range declared() {
		count := len(mutants)
		for _, name := range names {
			if strings.HasPrefix(name+".", value+".") {
				judge := func() (string, error) { return l.judgeKernel(name, sites[name].runs) }
				mutants = append(mutants, mutant{name, excuse(name, sites[name].Type), judge})
			}
		}
		if len(mutants) == count {
			mutants = append(mutants, mutant{value + ", which no scenario reaches", "", func() (string, error) { return "", nil }})
		}
	}
	return mutants, err
}

// fullFunctions returns the signatures of the exports that keep their whole contract.
func fullFunctions() (all []*abi.Signature) {
	for _, e := range exports.Table().All() {
		if e.Support == kernel.Full && !e.Variable {
			all = append(all, abi.SignatureOf(e.Name))
		}
	}
	return all
}

// declared lists their results and outputs.
func declared() (names []string) {
	for _, s := range fullFunctions() {
		if s.Result.Kind != abi.KindUnused {
			names = append(names, s.Name+"/result")
		}
		for _, out := range s.Out {
			names = append(names, s.Name+"/"+out.Name)
		}
	}
	return names
}

func excuse(name string, t abi.Type) string {
	switch {
	case t.Timing:
		return "the value may depend on the schedule"
	case t.Kind == abi.KindChosen:
		return "the value is the engine's to choose"
	case t.Kind == abi.KindClock || t.Kind == abi.KindDate:
		return "the value is a time, which breaks no law"
	}
	return excuses[name]
}

var excuses = map[string]string{}

// judgeKernel first cuts both logs after the wrong value, so that what the
// guest then makes of it, such as a failed assertion, cannot help the diff.
func (l *lab) judgeKernel(name string, runs []cleanRun) (verdict string, _ error) {
	for _, clean := range runs {
		log, output, err := l.record(name, clean.Guest, l.path(name+".jsonl"))
		if err != nil || log == nil {
			return "", cmp.Or(err, fmt.Errorf("%s: %s", clean, output))
		}
		same := 0
		for same < min(len(log), len(clean.log)) && log[same] == clean.log[same] {
			same++
		}
		cut := func(log []byte) []byte { return log[:same+1+bytes.IndexByte(log[same:], '\n')] }
		if found, err := l.differ(name, cut(clean.log), cut(log)); found || err != nil {
			return "by diff-events, at the value itself", err
		}
		if verdict != "" {
			continue
		}
		if found, err := l.differ(name, clean.log, log); err != nil {
			return "", err
		} else if found {
			verdict = "by diff-events, at what followed from it"
		}
	}
	return verdict, nil
}

func (l *lab) differ(name string, clean, mutated []byte) (bool, error) {
	canary, ours := l.path(name+".canary"), l.path(name+".ours")
	defer os.Remove(canary)
	defer os.Remove(ours)
	if err := cmp.Or(os.WriteFile(canary, clean, 0o666), os.WriteFile(ours, mutated, 0o666)); err != nil {
		return false, err
	}
	code, output, err := l.run("", l.dir, "diff-events", "--canary", canary, "--ours", ours)
	if err == nil && code != 0 && code != 1 {
		err = fmt.Errorf("diff-events: %s", output)
	}
	return code == 1, err
}
