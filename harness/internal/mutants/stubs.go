package main

import (
	"path/filepath"
	"slices"
)

// stubFamily has each full export do nothing and return 0, for which a scenario
// must fail. Its code is among kernelFamily's.
var stubFamily = family{"stub", func(overlay) error { return nil }, listStubs}

// idle are the full exports that rightly do no more than that.
var idle = []string{
	"DbgLoadImageSymbols", "DbgUnLoadImageSymbols", "DmIsDebuggerPresent", "KiApcNormalRoutineNop", "KiApcNormalRoutineNop_",
	"KeFlushCacheRange", "KeFlushCurrentEntireTb", "KeFlushEntireTb", "KeSweepDcacheRange", "KeSweepIcacheRange", "MmLockUnlockBufferPages",
	"KeSaveFloatingPointState", "KeRestoreFloatingPointState", "KeSaveVectorUnitState", "KeRestoreVectorUnitState",
}

func listStubs(l *lab) (mutants []mutant, _ error) {
	sites, err := l.reached()
	for _, s := range fullFunctions() {
		m := mutant{name: s.Name, judge: func() (string, error) { return l.judgeStub(s.Name, sites[s.Name].runs) }}
		if slices.Contains(idle, s.Name) {
			m.excuse = "on this machine it has nothing more to do"
		}
		mutants = append(mutants, m)
	}
	return mutants, err
}

func (l *lab) judgeStub(name string, runs []cleanRun) (string, error) {
	tried := map[string]bool{}
	for _, run := range runs {
		script := filepath.Join(scripts, filepath.Base(run.Dir)+".txtar")
		if tried[script] {
			continue
		}
		tried[script] = true
		code, _, err := l.run(name, ".", "run", script)
		if err != nil {
			return "", err
		}
		if code == 0 {
			continue
		}
		// A scenario that fails anyway shows nothing.
		if code, _, err := l.run("", ".", "run", script); code == 0 || err != nil {
			return "by a scenario", err
		}
	}
	return "", nil
}
