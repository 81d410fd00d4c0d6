package main

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// verdict is what became of a mutant.
type verdict string

const (
	atTheValue verdict = "reported by diff-events, at the value"
	byCompare  verdict = "reported by compare"
	byCrash    verdict = "crashed compare"
	byScenario verdict = "failed a scenario"

	// These two need a reason.
	late     verdict = "late"
	survived verdict = "survived"
)

//go:embed survivors.txt
var survivorsText string

// excuse is what a listed mutant must come to, and why.
type excuse struct {
	verdict verdict
	reason  string
}

// excuses are by FAMILY/NAME.
type excuses map[string]excuse

func parseExcuses(text string) (excuses, error) {
	all, current := excuses{}, excuse{}
	for i, line := range strings.Split(text, "\n") {
		word, reason, _ := strings.Cut(line, ": ")
		switch v := verdict(word); {
		case line == "" || line[0] == '#':
		case (v == late || v == survived) && reason != "":
			current = excuse{v, reason}
		case line[0] != '\t' || current.reason == "":
			return nil, fmt.Errorf("survivors.txt:%d: neither a reason nor names below one", i+1)
		default:
			for name := range strings.FieldsSeq(line) {
				if !slices.ContainsFunc(families, func(f family) bool { return strings.HasPrefix(name, f.name+"/") }) {
					return nil, fmt.Errorf("survivors.txt:%d: %s is of no family", i+1, name)
				}
				if _, twice := all[name]; twice {
					return nil, fmt.Errorf("survivors.txt:%d: %s is listed twice", i+1, name)
				}
				all[name] = current
			}
		}
	}
	return all, nil
}

// check returns how to count a verdict, or an error if the list says otherwise.
func (all excuses) check(name string, got verdict) (string, error) {
	listed, isListed := all[name]
	switch {
	case isListed && got == listed.verdict:
		return fmt.Sprintf("%s: %s", got, listed.reason), nil
	case isListed:
		return "", fmt.Errorf("%s, but survivors.txt has it as %s", got, listed.verdict)
	case got == late || got == survived:
		return "", fmt.Errorf("%s, and survivors.txt gives no reason", got)
	}
	return string(got), nil
}

// allExist fails if a name is listed that none of a family's mutants has.
func (all excuses) allExist(family string, mutants []mutant) error {
	var errs []error
	for _, listed := range slices.Sorted(maps.Keys(all)) {
		name, inFamily := strings.CutPrefix(listed, family+"/")
		if inFamily && !slices.ContainsFunc(mutants, func(m mutant) bool { return m.name == name }) {
			errs = append(errs, fmt.Errorf("%s: survivors.txt has it, but there is no such mutant", listed))
		}
	}
	return errors.Join(errs...)
}
