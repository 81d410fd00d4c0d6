package main

import (
	"fmt"
	"path/filepath"
)

// stubFamily has each full export do nothing and return 0, for which a scenario
// must fail. Its code is among kernelFamily's.
var stubFamily = family{"stub", func(overlay) error { return nil }, listStubs}

func listStubs(l *lab) (mutants []mutant, _ error) {
	reaching, err := l.reached()
	for _, s := range fullFunctions() {
		mutants = append(mutants, mutant{s.Name, func() (verdict, error) { return l.judgeStub(s.Name, reaching[s.Name]) }})
	}
	return mutants, err
}

func (l *lab) judgeStub(name string, runs []*cleanRun) (verdict, error) {
	tried := map[string]bool{}
	for _, run := range runs {
		script := filepath.Join(scripts, filepath.Base(run.Dir)+".txtar")
		if tried[script] {
			continue
		}
		tried[script] = true
		code, out, err := l.run(name, ".", "run", script, "--engine", "interp")
		switch {
		case err != nil:
			return "", err
		case code == 0:
			continue
		case code != 1:
			return "", fmt.Errorf("run exits with %d on %s:\n%s", code, script, out)
		}
		return byScenario, l.passes(script)
	}
	return survived, nil
}

// passes checks, once, that a scenario does not fail with no mutant too.
func (l *lab) passes(script string) error {
	if _, known := l.passing.Load(script); known {
		return nil
	}
	code, out, err := l.run("", ".", "run", script, "--engine", "interp")
	if err != nil {
		return err
	}
	if code != 0 {
		return fmt.Errorf("%s fails with no mutant:\n%s", script, out)
	}
	l.passing.Store(script, true)
	return nil
}
