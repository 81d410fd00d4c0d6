package command

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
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

// Earlier lines make the inputs of later ones.
var timedLines = []string{
	"asm guest.s -o guest.xex",
	"info guest.xex",
	"disasm guest.xex",
	"exec guest.xex",
	"check guest.xex --stable-digest",
	"compare guest.xex --out result",
	"diff-state --canary result/canary --ours result/ours",
	"diff-events --canary result/canary.jsonl --ours result/ours.jsonl",
	"trace result/ours.jsonl -o trace.json",
	"locate guest.xex",
	"explore guest.xex --schedules 20",
	"conform cases.s",
}

// BenchmarkCommands times each command as a process and as a scenario's line,
// on a small input, a usual one, and one ten times that.
func BenchmarkCommands(b *testing.B) {
	binary := buildBinary(b)
	for _, size := range []int{1, 1000, 10000} {
		dir := b.TempDir()
		var cases []byte
		for i := range size {
			cases = fmt.Appendf(cases, sizedCase, i)
		}
		for name, text := range map[string][]byte{"guest.s": fmt.Appendf(nil, "SIZE = %d%s", size, sizedGuest), "cases.s": cases} {
			if err := os.WriteFile(filepath.Join(dir, name), text, 0o666); err != nil {
				b.Fatal(err)
			}
		}
		for _, line := range timedLines {
			args := strings.Fields(line)
			b.Run(fmt.Sprintf("%s/size=%d", args[0], size), func(b *testing.B) { timeCommand(b, binary, dir, args) })
		}
	}
}

func timeCommand(b *testing.B, binary, dir string, args []string) {
	call := &scenario.Call{
		Context: b.Context(), Args: args, Dir: dir, Stdout: io.Discard, Stderr: os.Stderr, Getenv: os.Getenv,
		Engine: defaultEngine, Origin: func(string) (string, int) { return "", 0 },
	}
	if args[0] == "check" {
		call.Stderr = io.Discard
	}
	var shell, line time.Duration
	for b.Loop() {
		process := exec.Command(binary, args...)
		process.Dir = dir
		start := time.Now()
		if err := process.Run(); err != nil {
			b.Fatal(err)
		}
		between := time.Now()
		if code, err := new(Suite).runLine(call); code != exitOK {
			b.Fatal(code, err)
		}
		shell, line = shell+between.Sub(start), line+time.Since(between)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(shell.Seconds()*1000/float64(b.N), "ms-shell")
	b.ReportMetric(line.Seconds()*1000/float64(b.N), "ms-scenario")
}
