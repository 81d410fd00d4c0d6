package jit_test

import (
	"cmp"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xeparity/xeparity/emu/testflags"
)

const (
	fullRounds = 100
	// minSpeedUp is the least that the JIT must gain on the interpreter on integer code.
	minSpeedUp = 5
)

// timing is the processor time of a whole process, and the first line that it printed.
type timing struct {
	seconds float64
	printed string
}

// measure takes the best of several runs. They last long enough that the
// testing package does not ask for the whole benchmark again.
func measure(b *testing.B, program string, args ...string) timing {
	best := timing{seconds: math.Inf(1)}
	for spent := time.Duration(0); spent < time.Second; {
		cmd := exec.Command(program, args...)
		best.printed, _, _ = strings.Cut(output(b, cmd), "\n")
		took := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		best.seconds, spent = min(best.seconds, took.Seconds()), spent+took
	}
	return best
}

func buildTool(b *testing.B) string {
	tool := filepath.Join(b.TempDir(), "xeparity")
	output(b, exec.Command("go", "build", "-o", tool, "../../harness/cmd/xeparity"))
	return tool
}

// ratios are a guest's figures, by unit.
type ratios map[string]float64

func (r ratios) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for unit, value := range r {
		b.ReportMetric(value, unit)
	}
}

func geometricMean(all []ratios) ratios {
	mean := ratios{}
	for _, r := range all {
		for unit, value := range r {
			mean[unit] = cmp.Or(mean[unit], 1) * math.Pow(value, 1/float64(len(all)))
		}
	}
	return mean
}

// measureGuest runs a guest in each way that it can run.
func measureGuest(b *testing.B, tool, source string, onHost, onQEMU bool, flags ...string) ratios {
	guest := source
	if onHost || onQEMU {
		guest = buildGuest(b, source, fullRounds)
	}
	on := func(engine string) timing {
		return measure(b, tool, append([]string{"exec", guest, "--engine", engine}, flags...)...)
	}
	jit, interp := on("jit"), on("interp")
	if jit.printed != interp.printed {
		b.Errorf("the JIT prints %q, and the interpreter %q", jit.printed, interp.printed)
	}
	r := ratios{"jit-ms": 1000 * jit.seconds, "interp/jit": interp.seconds / jit.seconds}
	if onQEMU {
		qemu := measure(b, "qemu-ppc", "-cpu", "7450", guest)
		r["qemu/jit"], r["interp/qemu"] = qemu.seconds/jit.seconds, interp.seconds/qemu.seconds
		if qemu.printed != "" && qemu.printed != jit.printed {
			b.Errorf("the JIT prints %q, and QEMU %q", jit.printed, qemu.printed)
		}
	}
	if onHost {
		r["jit/native"] = jit.seconds / measure(b, buildForHost(b, source, fullRounds)).seconds
	}
	if onHost && onQEMU {
		r["qemu/native"] = r["qemu/jit"] * r["jit/native"]
	}
	r.report(b)
	return r
}

// BenchmarkGuests gives whole processes' times as ratios: the JIT, the
// interpreter, qemu-ppc, and the same C built for the host.
func BenchmarkGuests(b *testing.B) {
	needCompilers(b)
	need(b, map[string]string{"qemu-ppc": "qemu-user"})
	tool := buildTool(b)
	for _, set := range []string{"tuned", "unseen"} {
		var all, integer []ratios
		for _, kind := range slices.Concat(integerKinds, floatKinds) {
			b.Run(set+"/"+kind, func(b *testing.B) {
				r := measureGuest(b, tool, set+"/"+kind+".c", true, true)
				all = append(all, r)
				if slices.Contains(integerKinds, kind) {
					integer = append(integer, r)
					if r["interp/jit"] < minSpeedUp {
						b.Errorf("the JIT is only %.1f times as fast as the interpreter", r["interp/jit"])
					}
				}
			})
		}
		b.Run(set+"/mean-of-integer", geometricMean(integer).report)
		b.Run(set+"/mean", geometricMean(all).report)
	}
	b.Run("doubleword", func(b *testing.B) { measureGuest(b, tool, "other/doubleword.c", true, false) })
	b.Run("large", func(b *testing.B) { measureGuest(b, tool, "other/large.s", false, true) })
	b.Run("vmx128", func(b *testing.B) { measureGuest(b, tool, "testdata/other/vmx128.s", false, false) })
	b.Run("threads", func(b *testing.B) { measureGuest(b, tool, "testdata/other/threads.s", false, false) })
}

// BenchmarkBoot runs a real title, from a start that is all cold code.
func BenchmarkBoot(b *testing.B) {
	need(b, nil)
	title, tool := testflags.Title(b, "dolphin.xex"), buildTool(b)
	for _, millions := range []float64{1, 10, 30, 100, 500} {
		count := fmt.Sprint(millions, "M")
		b.Run(count, func(b *testing.B) {
			r := measureGuest(b, tool, title, false, false, "-n", count)
			b.ReportMetric(millions/r["jit-ms"]*1000, "MIPS")
		})
	}
}
