// Command mutants plants bugs in xeparity, one at a time, and fails if one goes
// unreported and survivors.txt does not say why. Run it from the module's root.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/xeparity/xeparity/harness/internal/parallel"
)

var (
	only   = flag.String("run", "", "only the mutants whose FAMILY/NAME matches this expression")
	sample = flag.Int("sample", 0, "only so many of each family, chosen by the seed")
	loud   = flag.Bool("v", false, "also give each mutant's verdict")
	seed   = flag.Uint64("seed", 1, "the seed of the sample")
)

func main() {
	flag.Parse()
	if err := runAll(); err != nil {
		fmt.Fprintln(os.Stderr, "mutants:", err)
		os.Exit(1)
	}
}

func runAll() error {
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	listed, err := parseExcuses(survivorsText)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "mutants")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	l := &lab{ctx: ctx, binary: filepath.Join(dir, "bin", "xeparity"), dir: dir}
	if err := l.build(); err != nil {
		return err
	}
	var failures []error
	total := 0
	for _, f := range families {
		mutants, err := f.list(l)
		if err != nil {
			return err
		}
		failures = append(failures, listed.allExist(f.name, mutants))
		mutants = slices.DeleteFunc(mutants, func(m mutant) bool { return !wanted.MatchString(f.name + "/" + m.name) })
		if *sample > 0 {
			rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(mutants), func(i, j int) { mutants[i], mutants[j] = mutants[j], mutants[i] })
			mutants = mutants[:min(*sample, len(mutants))]
		}
		if len(mutants) > 0 {
			total += len(mutants)
			failures = append(failures, judge(f.name, mutants, listed))
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if total == 0 {
		return errors.New("no mutant matches")
	}
	return errors.Join(failures...)
}

func (l *lab) build() error {
	files := overlay{}
	for _, f := range families {
		if err := f.plant(files); err != nil {
			return err
		}
	}
	replacements := map[string]string{}
	for path, text := range files {
		replacements[path] = l.path(path)
		if err := os.WriteFile(l.path(path), []byte(text), 0o666); err != nil {
			return err
		}
	}
	index, _ := json.Marshal(map[string]any{"Replace": replacements}) // strings cannot fail
	if err := os.WriteFile(l.path("overlay.json"), index, 0o666); err != nil {
		return err
	}
	build := exec.CommandContext(l.ctx, "go", "build", "-overlay", l.path("overlay.json"), "-o", filepath.Dir(l.binary)+"/", "./harness/cmd/xeparity")
	build.Stderr = os.Stderr
	return build.Run()
}

// run runs xeparity in a folder with a mutant, or with none for "". It returns the exit code and all output.
func (l *lab) run(mutant, dir string, args ...string) (int, string, error) {
	ctx, cancel := context.WithTimeout(l.ctx, 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, l.binary, args...)
	path := filepath.Dir(l.binary) + string(filepath.ListSeparator) + os.Getenv("PATH") // for the scenarios that start xeparity
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "XEPARITY_MUTANT="+mutant, "PATH="+path)
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		err = ctx.Err()
	}
	return cmd.ProcessState.ExitCode(), string(out), err
}

// judge prints how many of a family's mutants came to what.
func judge(family string, mutants []mutant, listed excuses) error {
	outcomes, errs := make([]string, len(mutants)), make([]error, len(mutants))
	_ = parallel.Each(len(mutants), runtime.GOMAXPROCS(0), func(i int) error { // every error is kept in errs
		name := family + "/" + mutants[i].name
		v, err := mutants[i].judge()
		if err == nil {
			outcomes[i], err = listed.check(name, v)
		}
		if err != nil {
			outcomes[i], errs[i] = "FAILED", fmt.Errorf("%s: %w", name, err)
		}
		if *loud {
			fmt.Printf("%s: %s\n", name, outcomes[i])
		}
		return nil
	})
	counts := map[string]int{}
	for _, outcome := range outcomes {
		counts[outcome]++
	}
	fmt.Printf("%s: %d mutants\n", family, len(mutants))
	for _, outcome := range slices.Sorted(maps.Keys(counts)) {
		fmt.Printf("%6d %s\n", counts[outcome], outcome)
	}
	return errors.Join(errs...)
}
