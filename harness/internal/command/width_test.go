package command

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xeparity/xeparity/harness/internal/scenario"
)

// sizedGuest has SIZE units of code, of data, of kernel calls and of work.
const sizedGuest = `
function _start
	thread child, worker
	call worker
	join child
	return 0

function worker
	call NtCreateEvent, 0x90(r1), 0, 1, 0
	load r31, SIZE*10
1:	call NtSetEvent, [0x90(r1)], 0
	li r3, 100
	mtctr r3
2:	add r4, r4, r3
	bdnz 2b
	addic. r31, r31, -1
	bne 1b
	.rept SIZE*20
	addi r5, r5, 1
	.endr
	return 0

	.data
child:	.long 0
	.space SIZE*2048, 1
`

const sizedCase = "test_%d:\n#_ REGISTER_IN r3 1\nneg r3, r3\nblr\n#_ REGISTER_OUT r3 -1\n"

// A sized program is a call of each of its functions, and then those.
const (
	sizedCall     = "\tcall f%[1]d, %[1]d\n"
	sizedFunction = `
function f%d
	la r4, table
	li r5, 8
	mtctr r5
1:	lwzu r6, 4(r4)
	cmplw r6, r3
	blt 2f
	subf r6, r3, r6
2:	add r3, r3, r6
	stw r3, 0(r4)
	bdnz 1b
	return
`
)

func repeated(format string, count int) (text []byte) {
	for i := range count {
		text = fmt.Appendf(text, format, i)
	}
	return text
}

func sizedInputs(size int) map[string][]byte {
	return map[string][]byte{
		"guest.s": fmt.Appendf(nil, "SIZE = %d%s", size, sizedGuest),
		"cases.s": repeated(sizedCase, size),
		"program.s": fmt.Appendf(nil, "function _start\n%s\treturn 0\n%s\t.data\ntable:\t.space 64, 1\n",
			repeated(sizedCall, size), repeated(sizedFunction, size)),
	}
}

// Earlier lines make the inputs of later ones. What a line writes to scratch is removed before each run.
var timedLines = []struct{ name, line string }{
	{"asm", "asm guest.s -o guest.xex"},
	{"info", "info guest.xex"},
	{"disasm", "disasm guest.xex"},
	{"exec", "exec guest.xex"},
	{"check", "check guest.xex --stable-digest"},
	{"compare", "compare guest.xex --out result"},
	{"compare-cmd", "compare guest.xex --ours CMD --out " + scratch},
	{"diff-state", "diff-state --canary result/canary --ours result/ours"},
	{"diff-events", "diff-events --canary result/canary.jsonl --ours result/ours.jsonl"},
	{"diff-events-runs", "diff-events" + strings.Repeat(" --canary result/canary.jsonl --ours result/ours.jsonl", 3)},
	{"trace", "trace result/ours.jsonl -o trace.json"},
	{"locate", "locate guest.xex"},
	{"explore", "explore guest.xex --schedules 20"},
	{"conform", "conform cases.s"},
	{"unpack", "unpack guest.xex -o " + scratch},
	{"instrument", "instrument guest.xex -o logged.xex"},
	{"asm-program", "asm program.s -o program.xex"},
	{"instrument-functions", "instrument program.xex --functions 0:100 -o logged.xex"},
	{"functions", "functions program.xex -n 100M"},
	{"capture", "capture program.xex -o program.cases"},
	{"replay", "replay program.cases"},
}

const scratch = "scratch"

// BenchmarkCommands times each command as a process and as a scenario's line,
// on a small input, a usual one, and one ten times that.
func BenchmarkCommands(b *testing.B) {
	binary := buildBinary(b)
	for _, size := range []int{1, 1000, 10000} {
		dir := b.TempDir()
		for name, text := range sizedInputs(size) {
			if err := os.WriteFile(filepath.Join(dir, name), text, 0o666); err != nil {
				b.Fatal(err)
			}
		}
		for _, timed := range timedLines {
			args := strings.Fields(timed.line)
			if at := slices.Index(args, "CMD"); at >= 0 {
				args[at] = `cmd:"` + binary + `" exec "{guest}" --event-log={log} --snapshot-dir={snapshot}`
			}
			b.Run(fmt.Sprintf("%s/size=%d", timed.name, size), func(b *testing.B) { timeCommand(b, binary, dir, args) })
		}
	}
}

func timeCommand(b *testing.B, binary, dir string, args []string) {
	call := &scenario.Call{
		Context: b.Context(), Args: args, Dir: dir, Stdout: io.Discard, Stderr: io.Discard, Getenv: os.Getenv, Environ: os.Environ,
		Engine: defaultEngine, Origin: func(string) (string, int) { return "", 0 },
	}
	timed := func(run func()) time.Duration {
		if err := os.RemoveAll(filepath.Join(dir, scratch)); err != nil {
			b.Fatal(err)
		}
		start := time.Now()
		run()
		return time.Since(start)
	}
	var shell, line time.Duration
	for b.Loop() {
		shell += timed(func() {
			process := exec.Command(binary, args...)
			process.Dir = dir
			if err := process.Run(); err != nil {
				b.Fatal(err)
			}
		})
		line += timed(func() {
			if code, err := new(Suite).runLine(call); code != exitOK {
				b.Fatal(code, err)
			}
		})
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(shell.Seconds()*1000/float64(b.N), "ms-shell")
	b.ReportMetric(line.Seconds()*1000/float64(b.N), "ms-scenario")
}
