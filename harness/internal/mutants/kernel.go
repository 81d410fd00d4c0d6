package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/corpus"
	"github.com/xeparity/xeparity/harness/internal/parallel"
)

// kernelFamily makes each full export give a wrong result, and each field of
// each output wrong. diff-events judges it against a clean log of a scenario's guest.
var kernelFamily = family{"kernel", plantInKernel, listKernel}

//go:embed testdata/kernel.go
var plantedInKernel string

func plantInKernel(o overlay) error {
	o["emu/kernel/planted.go"] = plantedInKernel
	return errors.Join(
		o.replace("emu/kernel/handler.go", "func (h *typed[A, R]) invoke(", "func (h *typed[A, R]) invokeRightly("),
		o.replace("emu/kernel/kernel.go", "func (k *Kernel) Print(", "func (k *Kernel) printRightly("),
		o.replace("emu/kernel/kernel.go", "type Kernel struct {", "type Kernel struct { printing;"),
		o.replace("emu/kernel/thread.go", "type Thread struct {", "type Thread struct { planting;"))
}

const scripts = "testdata/scripts"

// cleanRun is a guest, and its log with no mutant.
type cleanRun struct {
	corpus.Guest
	log []byte
	// control fails if the guest would be reported with no mutant too.
	control func() error
}

// record returns no log for a guest that exec refuses.
func (l *lab) record(mutant string, g corpus.Guest) (log []byte, output string, _ error) {
	path := l.scratch()
	defer os.Remove(path)
	args := append([]string{"exec", g.File, "-n", strconv.Itoa(corpus.Budget), "--event-log", path}, g.Flags...)
	code, output, err := l.run(mutant, g.Dir, args...)
	if err != nil || code != 0 && code != 1 {
		return nil, output, err
	}
	log, err = os.ReadFile(path)
	return log, output, err
}

var reachedLine = regexp.MustCompile(`(?m)mutant: (\S+)$`)

// reached runs the scenarios' guests, once, to learn which reach each mutant. The shortest logs come first.
func (l *lab) reached() (map[string][]*cleanRun, error) {
	if l.reaching != nil {
		return l.reaching, nil
	}
	guests, err := corpus.Extract(scripts, l.path("guests"))
	if err != nil {
		return nil, err
	}
	runs, outputs := make([]*cleanRun, len(guests)), make([]string, len(guests))
	err = parallel.Each(len(guests), runtime.GOMAXPROCS(0), func(i int) (err error) {
		run := &cleanRun{Guest: guests[i]}
		runs[i], run.control = run, sync.OnceValue(func() error { return l.control(run) })
		run.log, outputs[i], err = l.record("list", run.Guest)
		return err
	})
	l.reaching = map[string][]*cleanRun{}
	for i, run := range runs {
		for _, line := range reachedLine.FindAllStringSubmatch(outputs[i], -1) {
			l.reaching[line[1]] = append(l.reaching[line[1]], run)
		}
	}
	for _, runs := range l.reaching {
		slices.SortStableFunc(runs, func(a, b *cleanRun) int { return cmp.Compare(len(a.log), len(b.log)) })
	}
	return l.reaching, err
}

func (l *lab) control(clean *cleanRun) error {
	log, _, err := l.record("", clean.Guest)
	if err != nil {
		return err
	}
	found, err := l.differ(clean.log, log)
	if found || !bytes.Equal(clean.log, log) {
		return fmt.Errorf("two runs of %s differ with no mutant", clean)
	}
	return err
}

func listKernel(l *lab) (mutants []mutant, _ error) {
	reaching, err := l.reached()
	names := slices.DeleteFunc(slices.Collect(maps.Keys(reaching)), func(name string) bool { return !strings.Contains(name, "/") })
	for _, value := range declared() {
		// One that no guest reaches is still a mutant, and survives.
		if !slices.ContainsFunc(names, func(name string) bool { return name == value || strings.HasPrefix(name, value+".") }) {
			names = append(names, value)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		mutants = append(mutants, mutant{name, func() (verdict, error) { return l.judgeKernel(name, reaching[name]) }})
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
		if s.Traits&abi.Prints != 0 {
			names = append(names, s.Name+"/printed")
		}
		for _, out := range s.Out {
			names = append(names, s.Name+"/"+out.Name)
		}
	}
	return names
}

// judgeKernel first cuts both logs after the wrong value, so that what the
// guest then makes of it, such as a failed assertion, cannot help the diff.
func (l *lab) judgeKernel(name string, runs []*cleanRun) (verdict, error) {
	best := survived
	for _, clean := range runs {
		if err := clean.control(); err != nil {
			return "", err
		}
		v, err := l.judgeRun(name, clean)
		if err != nil || v == atTheValue {
			return v, err
		}
		if v == late {
			best = late
		}
	}
	return best, nil
}

func (l *lab) judgeRun(name string, clean *cleanRun) (verdict, error) {
	log, output, err := l.record(name, clean.Guest)
	switch {
	case err != nil:
		return "", err
	case log == nil:
		return "", fmt.Errorf("%s: %s", clean, output)
	case bytes.Equal(log, clean.log):
		return survived, nil
	}
	same := 0
	for same < min(len(log), len(clean.log)) && log[same] == clean.log[same] {
		same++
	}
	cut := func(log []byte) []byte { return log[:same+1+bytes.IndexByte(log[same:], '\n')] }
	export, _, _ := strings.Cut(name, "/")
	start := bytes.LastIndexByte(log[:same], '\n') + 1
	if isReturn(cut(log)[start:], export) && isReturn(cut(clean.log)[start:], export) && !strings.Contains(name, ":") {
		found, err := l.differ(cut(clean.log), cut(log))
		if found || err != nil {
			return atTheValue, err
		}
	}
	found, err := l.differ(clean.log, log)
	if found {
		return late, err
	}
	return survived, err
}

func isReturn(line []byte, export string) bool {
	return bytes.Contains(line, []byte(`"kind":"kernel.return"`)) && bytes.Contains(line, []byte(`"name":"`+export+`"`))
}

func (l *lab) differ(clean, mutated []byte) (bool, error) {
	canary, ours := l.scratch(), l.scratch()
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
