// Command mutants plants bugs in xeparity, one at a time, and fails if one goes
// unreported with no excuse. Run it from the module's root.
package main

import (
	"cmp"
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
	"strings"
	"sync"
	"time"
)

var (
	only   = flag.String("run", "", "only the mutants whose FAMILY/NAME matches this expression")
	sample = flag.Int("sample", 0, "only so many of each family, chosen by the seed")
	loud   = flag.Bool("v", false, "also name each mutant that is caught")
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
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "mutants")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	l := &lab{ctx: ctx, binary: filepath.Join(dir, "xeparity.exe"), dir: dir}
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
		mutants = slices.DeleteFunc(mutants, func(m mutant) bool { return !wanted.MatchString(f.name + "/" + m.name) })
		if *sample > 0 {
			rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(mutants), func(i, j int) { mutants[i], mutants[j] = mutants[j], mutants[i] })
			mutants = mutants[:min(*sample, len(mutants))]
		}
		total += len(mutants)
		failures = append(failures, judge(f.name, mutants))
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
	build := exec.CommandContext(l.ctx, "go", "build", "-overlay", l.path("overlay.json"), "-o", l.binary, "./harness/cmd/xeparity")
	build.Stderr = os.Stderr
	return build.Run()
}

// run runs xeparity in a folder with a mutant, or with none for "". It returns the exit code and all output.
func (l *lab) run(mutant, dir string, args ...string) (int, string, error) {
	ctx, cancel := context.WithTimeout(l.ctx, 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, l.binary, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "XEPARITY_MUTANT="+mutant)
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		err = ctx.Err()
	}
	return cmd.ProcessState.ExitCode(), string(out), err
}

// judge prints a family's counts, and its survivors by their excuses.
func judge(family string, mutants []mutant) error {
	verdicts, errs := make([]string, len(mutants)), make([]error, len(mutants))
	var running sync.WaitGroup
	turns := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i, m := range mutants {
		turns <- struct{}{}
		running.Go(func() {
			verdicts[i], errs[i] = m.judge()
			<-turns
		})
	}
	running.Wait()

	caught, survivors := map[string]int{}, map[string][]string{}
	for i, m := range mutants {
		switch {
		case errs[i] != nil:
			errs[i] = fmt.Errorf("%s/%s: %w", family, m.name, errs[i])
		case verdicts[i] != "":
			caught[verdicts[i]]++
			if *loud {
				fmt.Printf("%s/%s: %s\n", family, m.name, verdicts[i])
			}
		default:
			survivors[m.excuse] = append(survivors[m.excuse], m.name)
		}
	}
	fmt.Printf("%s: %d mutants\n", family, len(mutants))
	for _, by := range slices.Sorted(maps.Keys(caught)) {
		fmt.Printf("%6d caught: %s\n", caught[by], by)
	}
	for _, excuse := range slices.Sorted(maps.Keys(survivors)) {
		fmt.Printf("%6d survived: %s\n", len(survivors[excuse]), cmp.Or(excuse, "WITH NO EXCUSE"))
		fmt.Printf("         %s\n", strings.Join(survivors[excuse], "\n         "))
	}
	if n := len(survivors[""]); n > 0 {
		errs = append(errs, fmt.Errorf("%s: %d survived with no excuse", family, n))
	}
	return errors.Join(errs...)
}
