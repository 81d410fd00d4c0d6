package jit_test

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xeparity/xeparity/emu/testflags"
)

// cost is a process's, in seconds.
type cost struct{ wall, cpu float64 }

// race runs two commands by turns, and returns the best of each. ok is false if one fails.
func race(times int, commands ...[]string) (best [2]cost, ok bool) {
	best[0] = cost{math.Inf(1), math.Inf(1)}
	best[1] = best[0]
	for range times {
		for n, words := range commands {
			cmd, start := exec.Command(words[0], words[1:]...), time.Now()
			if cmd.Run() != nil {
				return best, false
			}
			used := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			best[n] = cost{min(best[n].wall, time.Since(start).Seconds()), min(best[n].cpu, used.Seconds())}
		}
	}
	return best, true
}

// compareOn prints how many times as long the first command takes as the second, for each subject and as a mean.
func compareOn(b *testing.B, subjects []string, times int, commands func(subject string) (first, second []string)) {
	var all []ratios
	for _, subject := range subjects {
		first, second := commands(subject)
		best, ok := race(times, first, second)
		if !ok {
			fmt.Printf("    %-30s left out: it does not exit with 0\n", filepath.Base(subject))
			continue
		}
		r := ratios{"wall-ratio": best[0].wall / best[1].wall, "cpu-ratio": best[0].cpu / best[1].cpu}
		fmt.Printf("    %-30s wall %6.0f / %5.0f ms = %5.2f   cpu %6.0f / %5.0f ms = %5.2f\n", filepath.Base(subject),
			1000*best[0].wall, 1000*best[1].wall, r["wall-ratio"], 1000*best[0].cpu, 1000*best[1].cpu, r["cpu-ratio"])
		all = append(all, r)
	}
	if all == nil {
		b.Fatal("nothing ran")
	}
	geometricMean(all).report(b)
}

// runningTitles returns the executables under a folder that run for as long as the longest job.
func runningTitles(b *testing.B, tool, dir string) (titles []string) {
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.EqualFold(filepath.Ext(path), ".xex") {
			if out, _ := exec.Command(tool, "exec", path, "-n", "100M").CombinedOutput(); strings.Contains(string(out), "budget used up") {
				titles = append(titles, path)
			}
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	return titles
}

// BenchmarkRatios gives an earlier release's time over ours on real titles, and then
// the interpreter's over the JIT's on much code, and the JIT's over native code's.
func BenchmarkRatios(b *testing.B) {
	needCompilers(b)
	released := os.Getenv("XEPARITY_RELEASED")
	if released == "" {
		b.Skip("set XEPARITY_RELEASED to an earlier xeparity binary")
	}
	testflags.Title(b, "dolphin.xex")
	tool := buildTool(b)
	titles := runningTitles(b, released, os.Getenv("XEPARITY_TITLES"))
	for _, job := range []struct {
		words string
		times int
	}{{"exec -n 100M", 5}, {"exec -n 1B", 2}, {"locate -n 100M", 2}, {"explore -n 50M --schedules 20", 1}} {
		b.Run(job.words, func(b *testing.B) {
			compareOn(b, titles, job.times, func(title string) (_, _ []string) {
				args := append(strings.Fields(job.words), title)
				return slices.Concat([]string{released}, args), slices.Concat([]string{tool}, args)
			})
		})
	}
	b.Run("compressed log over plain", func(b *testing.B) {
		log := filepath.Join(b.TempDir(), "log.jsonl")
		compareOn(b, titles, 1, func(title string) (_, _ []string) {
			return []string{tool, "exec", title, "-n", "100M", "--event-log", log + ".zst"}, []string{tool, "exec", title, "-n", "100M", "--event-log", log}
		})
	})
	b.Run("10 MB of code", func(b *testing.B) {
		compareOn(b, []string{"other/large.s"}, 1, func(source string) (_, _ []string) {
			guest := buildGuest(b, source, fullRounds, "-Wa,--defsym,FUNCTIONS=20000")
			return []string{tool, "exec", guest, "--engine", "interp"}, []string{tool, "exec", guest}
		})
	})
	for _, set := range []string{"tuned", "unseen"} {
		b.Run("small programs "+set, func(b *testing.B) {
			compareOn(b, slices.Concat(integerKinds, floatKinds), 2, func(kind string) (_, _ []string) {
				source := set + "/" + kind + ".c"
				return []string{tool, "exec", buildGuest(b, source, fullRounds)}, []string{buildForHost(b, source, fullRounds)}
			})
		})
	}
}
