package eventdiff

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/testguest"
)

// racingGuest polls, with a timeout, for workers that race for jobs. Between the
// rounds its main thread makes calls that no timing changes. Each of those stands
// on its own line, and one takes a register that the data sets, so that a fault can
// be planted there without moving any call site.
type racingGuest struct {
	workers, jobs, rounds int
	quiet                 []string
}

var quietCalls = []string{
	"call RtlUpcaseUnicodeChar, [%s]",
	"call ExAllocatePool, [%s]",
	"call NtCreateSemaphore, scratch, 0, 0, [%s]",
	`call DbgPrint, "%%d\n", [%s]`,
}

func drawRacingGuest(t *rapid.T) racingGuest {
	return racingGuest{
		rapid.IntRange(2, 3).Draw(t, "workers"), rapid.IntRange(6, 12).Draw(t, "jobs"), rapid.IntRange(1, 2).Draw(t, "rounds"),
		rapid.SliceOfN(rapid.SampledFrom(quietCalls), 4, 4).Draw(t, "calls"),
	}
}

// fault is what goes wrong with one quiet call.
type fault int

const (
	noFault fault = iota
	wrongArgument
	droppedCall
	repeatedCall
)

func (g racingGuest) source(faults [4]fault) string {
	var main, data strings.Builder
	for i, call := range g.quiet {
		if i < g.rounds {
			fmt.Fprintf(&main, "\tli r3, %d; store r3, [jobs]\n", g.jobs)
			for w := range g.workers {
				fmt.Fprintf(&main, "\tthread handles+%d, worker\n", 4*w)
			}
			fmt.Fprintf(&main, "\tcall poll, %d\n", g.workers)
		}
		fmt.Fprintf(&main, "\tload r31, [times%d]\n2:\taddic. r31, r31, -1; blt 3f\n\t"+call+"\n\tb 2b\n3:\tcall KeGetCurrentProcessType\n", i, fmt.Sprint("value", i))
		times, value := map[fault]int{noFault: 1, wrongArgument: 1, repeatedCall: 2}[faults[i]], 8
		if faults[i] == wrongArgument {
			value++
		}
		fmt.Fprintf(&data, "times%d: .long %d\nvalue%[1]d: .long %[3]d\n", i, times, value)
	}
	return "function _start\n" + main.String() + `	return 0
function poll
	mr r31, r3
1:	call NtWaitForMultipleObjectsEx, r31, handles, 0, 1, 0, moment
	cmpwi r3, 0x102; beq 1b
	return 0
function worker
1:	call RtlEnterCriticalSection, section
	load r31, [jobs]; addi r3, r31, -1; store r3, [jobs]
	call RtlLeaveCriticalSection, section
	cmpwi r31, 0; ble 3f
	mulli r4, r31, 300; mtctr r4
2:	bdnz 2b
	call KeTlsGetValue, 0
	call KeDelayExecutionThread, 1, 0, instant
	b 1b
3:	return 0
	.data
moment: .quad -40
instant: .quad -20
section: .long 0x01000000, 0, 0, 0, -1, 0, 0
handles: .space 16
jobs:	.long 0
scratch: .long 0
` + data.String()
}

// runs returns the logs of a guest under drawn schedules, at some rates of the clock.
func (g racingGuest) runs(t *rapid.T, faults [4]fault, scales ...uint32) (logs [][]byte) {
	guest := testguest.Assemble(t, g.source(faults))
	for _, scale := range scales {
		logs = append(logs, testguest.Log(t, guest, scale))
	}
	return logs
}

func diffLogs(t *rapid.T, canary, ours [][]byte, options Options) *Result {
	var in both[[]io.Reader]
	for side, logs := range [][][]byte{canary, ours} {
		for _, text := range logs {
			in[side] = append(in[side], bytes.NewReader(text))
		}
	}
	options.memory = 1 << 20
	r, err := diffRuns(in, options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func keysOf(r *Result) (keys []string) {
	for _, f := range r.Differences {
		keys = append(keys, f.Key)
	}
	return keys
}

func TestSchedulesAreQuietAndFaultsAreReported(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, r := drawRacingGuest(t), drawRand(t)
		references := g.runs(t, [4]fault{}, 100, 25, 400)
		clean := g.runs(t, [4]fault{}, 50+r.Uint32N(150))
		quiet := diffLogs(t, references, clean, Options{})
		for _, call := range []string{"KeTlsGetValue", "NtWaitForMultipleObjectsEx"} {
			if !slices.ContainsFunc(quiet.Timing, func(f Finding) bool { return f.Call == call }) {
				t.Skip("the references happen to agree in", call)
			}
		}
		if quiet.ExitCode != 0 {
			t.Fatalf("another schedule gives %q", keysOf(quiet))
		}

		var faults [4]fault
		for i := range faults {
			faults[i] = fault(r.IntN(4))
		}
		faulty := g.runs(t, faults, 50+r.Uint32N(150))
		sides := both[[][]byte]{references, faulty}
		if r.IntN(2) == 0 {
			sides = both[[][]byte]{faulty, references}
		}
		result := diffLogs(t, sides[Canary], sides[Ours], Options{})
		sites := map[uint32]bool{}
		var accepting rules.Set
		for _, f := range result.Differences {
			if !slices.ContainsFunc(g.quiet, func(call string) bool { return strings.Contains(call, f.Call+",") }) {
				t.Fatalf("%s is blamed, among %q", f.Call, keysOf(result))
			}
			sites[f.Site], accepting = true, append(accepting, f.Rule)
		}
		if planted := len(slices.DeleteFunc(slices.Clone(faults[:]), func(f fault) bool { return f == noFault })); len(sites) != planted {
			t.Fatalf("the faults %v give %q", faults, keysOf(result))
		}
		if r := diffLogs(t, sides[Canary], sides[Ours], Options{Rules: accepting}); r.ExitCode != 0 {
			t.Fatalf("the rules %q leave %q", accepting, keysOf(r))
		}
	})
}
