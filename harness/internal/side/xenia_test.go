package side

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xeparity/xeparity/emu"
	_ "github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/harness/internal/event/selflog"
	"github.com/xeparity/xeparity/harness/internal/instrument"
	"github.com/xeparity/xeparity/harness/internal/until"
)

// The test binary stands in for Xenia, with the fault that its first argument names.
func TestMain(m *testing.M) {
	if fault, ok := strings.CutPrefix(strings.Join(os.Args[1:min(2, len(os.Args))], ""), "--fault="); ok {
		fmt.Println(actAsXenia(fault, os.Args[2:]))
		os.Exit(0) // as Xenia does when it refuses a flag
	}
	os.Exit(m.Run())
}

// debugLines logs debug output as Xenia does on Windows.
type debugLines struct{ to io.Writer }

func (d debugLines) Write(text []byte) (int, error) {
	_, err := fmt.Fprintf(d.to, "i> F8000008 (DbgPrint) %s\r\n", strings.TrimSpace(string(text)))
	return len(text), err
}

func actAsXenia(fault string, args []string) error {
	flags := map[string]string{}
	for _, arg := range args[:len(args)-1] {
		name, value, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		if flags[name] != "" || !slices.Contains(strings.Fields("apu hid headless discord log_to_stdout log_file storage_root config"), name) {
			return fmt.Errorf("option %s does not exist", name)
		}
		flags[name] = value
	}
	if err := os.Mkdir(flags["storage_root"], 0o777); err != nil { // it must be fresh
		return err
	}
	if _, err := os.Stat(cmp.Or(flags["config"], ".")); err != nil {
		return err
	}
	if err := os.WriteFile("launch_data.bin", nil, 0o666); err != nil {
		return err
	}
	log, err := os.Create(flags["log_file"])
	if err != nil {
		return err
	}
	guest, err := emu.Open(args[len(args)-1], nil)
	if err != nil {
		return err
	}
	m, err := guest.Boot(emu.Config{Debug: debugLines{log}})
	if err != nil {
		return err
	}
	fmt.Fprint(log, "i> 00000004 XThread01000004 (A) Stack: 70010000-70030000\r\nK> 01000004 XThread::Execute thid 10 (handle=01000004)\r\n")
	if fault == "always-lost" || fault == "once-lost" && strings.Contains(flags["log_file"], "xenia1") {
		fmt.Fprint(log, "i> 00000004 XThreadF8000010 (B) Stack: 70050000-70070000\r\n")
	}
	switch fault {
	case "refuses":
		fmt.Fprint(log, "!> 00000004 XEX load failed\r\nx> 00000004 Failed to launch target: C00000BB\r\n")
	case "freezes":
		_, _ = m.Run(context.Background(), 100_000)
	case "crashes":
		_, _ = m.Run(context.Background(), 100_000)
		fmt.Fprint(log, "!> F8000008 ==== CRASH DUMP ====\r\nThread Handle: 0xF8000008\r\nPC: 0x8200ABCD\r\n")
	default:
		_, _ = m.Run(context.Background(), 2_000_000)
	}
	time.Sleep(time.Minute) // it never exits by itself
	return nil
}

const frames = `
function _start
	li r31, 200
1:	call KeGetCurrentProcessType
	addic. r31, r31, -1
	bne 1b
	return 7
`

func TestXenia(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "frames.s")
	if err := os.WriteFile(path, []byte(frames), 0o666); err != nil {
		t.Fatal(err)
	}
	guest, err := emu.Open(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer guest.Close()
	self, _ := os.Executable()
	for _, c := range []struct {
		flags string
		calls uint64
		want  string
	}{
		{"--fault=none", 0, "the title returned 7//false"},
		{"--fault=none --apu=any", 150, "reached KeGetCurrentProcessType:150//true"},
		{"--fault=none --config=frames.s", 0, "the title returned 7//false"},
		{"--fault=none", 201, "/never reached"},
		{"--fault=once-lost", 150, "try 2: reached KeGetCurrentProcessType:150//true"},
		{"--fault=always-lost", 150, "in each of 12 runs a thread that Xenia had made never started"},
		{"--fault=crashes", 0, "/crashed at 0x8200abcd/true"},
		{"--fault=freezes", 0, "/logged no call for 1s"},
		{"--fault=refuses", 0, "(gave up: Failed to launch target: C00000BB). Its last output:\n!> 00000004 XEX load failed"},
		{"--fault=none --mistyped", 0, "option mistyped does not exist"},
	} {
		t.Run(c.flags, func(t *testing.T) {
			x, err := NewXenia(`"`+self+`" `+c.flags, Host{Dir: dir})
			if err != nil {
				t.Fatal(err)
			}
			x.Patience = time.Millisecond
			job := Job{Label: "canary", Scratch: t.TempDir(), Log: filepath.Join(t.TempDir(), "log"), Bounds: Bounds{Timeout: time.Minute, MaxLog: 1 << 30}}
			if c.calls > 0 {
				job.Until = until.Point{Export: "KeGetCurrentProcessType", Count: c.calls}
			}
			if c.flags == "--fault=freezes" {
				job.Timeout = 5 * time.Second
			}
			tries := 0
			job.Watch = func(*selflog.Decoder) { tries++ }
			job.Stage, err = Prepare(t.Context(), guest, []Side{x}, t.TempDir(), instrument.Options{})
			if err != nil {
				t.Fatal(err)
			}
			defer job.Close()
			o, err := x.Run(t.Context(), job)
			got := fmt.Sprint(err)
			if err == nil {
				got = fmt.Sprintf("try %d: %s/%s/%t", tries, o.Stopped, o.Failure, o.Cut)
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("got %q, want %q in it", got, c.want)
			}
		})
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the guest's folder now holds %v", entries)
	}
}
