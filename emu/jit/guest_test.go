package jit_test

import (
	"bytes"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/jit"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// The folders testdata/tuned and testdata/unseen each have a C guest of every
// kind. The second was written after the JIT, which must never be tuned to it.
var (
	integerKinds = []string{"rotate", "sort", "bytecode", "match", "tree"}
	floatKinds   = []string{"float", "vector"}
)

const crossCompiler = "powerpc-linux-gnu-gcc"

// need skips unless there is a JIT, and each program, which comes from a Debian package.
func need(tb testing.TB, packageOf map[string]string) {
	tb.Helper()
	if !jit.Available() {
		tb.Skip(jit.ErrUnavailable)
	}
	for program, name := range packageOf {
		if _, err := exec.LookPath(program); err != nil {
			tb.Skipf("install %s for %s", name, program)
		}
	}
}

func needCompilers(tb testing.TB) {
	need(tb, map[string]string{"gcc": "gcc", crossCompiler: "gcc-powerpc-linux-gnu"})
}

func output(tb testing.TB, cmd *exec.Cmd) string {
	tb.Helper()
	var problems bytes.Buffer
	cmd.Stderr = &problems
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("%v: %v\n%s%s", cmd, err, out, &problems)
	}
	return string(out)
}

func compile(tb testing.TB, compiler, source string, rounds int, flags ...string) string {
	tb.Helper()
	program := filepath.Join(tb.TempDir(), "program")
	flags = append(flags, "-O2", fmt.Sprint("-DROUNDS=", rounds), "-Itestdata", "-o", program, filepath.Join("testdata", source))
	output(tb, exec.Command(compiler, flags...))
	return program
}

func buildForHost(tb testing.TB, source string, rounds int) string {
	return compile(tb, "gcc", source, rounds)
}

func buildGuest(tb testing.TB, source string, rounds int, flags ...string) string {
	processor := "-mcpu=7450 -maltivec"
	if strings.Contains(source, "doubleword") {
		processor = "-mcpu=cell -mpowerpc64"
	}
	usual := strings.Fields(processor + " -ffreestanding -nostdlib -static -no-pie -fno-pic -msdata=none -Wl,-Ttext-segment=0x82000000")
	return compile(tb, crossCompiler, source, rounds, append(usual, flags...)...)
}

// runGuest returns what a guest prints, and how many instructions that took.
func runGuest(t *testing.T, path string, engine emu.Engine) (string, uint64) {
	t.Helper()
	guest, err := emu.Open(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	var printed strings.Builder
	machine, err := guest.Boot(emu.Config{Engine: engine, Debug: &printed})
	if err != nil {
		t.Fatal(err)
	}
	defer machine.Close()
	if _, err := machine.Run(t.Context(), math.MaxUint32); err != nil {
		t.Fatal(err)
	}
	return printed.String(), machine.Kernel.Counts().Instructions
}

// How fast the JIT is here is for BenchmarkGuests to say. What makes it fast can be counted.
func TestCompiledProgramsGiveTheHostsChecksum(t *testing.T) {
	needCompilers(t)
	sources := []string{"other/doubleword.c"}
	for _, kind := range integerKinds {
		sources = append(sources, "tuned/"+kind+".c")
	}
	for _, source := range sources {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			want, guest := output(t, exec.Command(buildForHost(t, source, 1))), buildGuest(t, source, 1)
			var engine ppc.Engine
			interpreted, count := runGuest(t, guest, emu.Interpreter)
			translated, jitCount := runGuest(t, guest, func(space *mem.Space) (_ ppc.Engine, err error) {
				engine, err = jit.New(space, jit.Options{})
				return engine, err
			})
			if interpreted != want || translated != want || jitCount != count {
				t.Errorf("the host prints %q, the interpreter %q after %d instructions, and the JIT %q after %d",
					want, interpreted, count, translated, jitCount)
			}
			if stats := engine.(*jit.Engine).Stats(); stats.Native < count/10*9 || stats.Exits > count/1000 {
				t.Errorf("of %d instructions, too few ran natively and without a break: %+v", count, stats)
			}
		})
	}
}
