package eventdiff

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// workload is a title whose threads make assorted calls with values that seldom
// repeat. Each side has its own tids, handles and interleaving.
type workload struct {
	threads, events int
}

type worker struct {
	at      event.Origin
	r       *rand.Rand // the same on both sides
	objects []sid.ID
}

var busyExports = func() (exports []*event.Export) {
	names := strings.Fields("NtCreateEvent NtWaitForSingleObjectEx NtClose NtOpenFile RtlEnterCriticalSection RtlLeaveCriticalSection NtSetEvent NtReadFile")
	for i := len(names); i < 40; i++ {
		names = append(names, fmt.Sprint("XamCall", i))
	}
	for i, name := range names {
		exports = append(exports, event.NewExport("xboxkrnl.exe", uint32(100+i), name))
	}
	return exports
}()

func (l workload) write(out io.Writer, side Side) error {
	w, schedule := event.NewWriter(out, side.String()), rand.New(rand.NewPCG(uint64(side), 1))
	workers := make([]*worker, l.threads)
	for i := range workers {
		workers[i] = &worker{at: event.Origin{TID: uint32(1 + i + 5*int(side)), LR: 0x82001000}, r: rand.New(rand.NewPCG(uint64(i), 2))}
		if i > 0 {
			w.ThreadCreate(workers[0].at, workers[i].at.TID, 0x82002000)
		}
	}
	for cycle := uint64(0); len(workers) > 0 && w.Err() == nil; cycle += schedule.Uint64N(5000) {
		i := schedule.IntN(len(workers))
		workers[i].at.Cycle = cycle
		if workers[i].call(w, schedule.Uint32()); w.NextIndex(workers[i].at.TID) >= uint64(l.events/l.threads) {
			workers[i], workers = workers[len(workers)-1], workers[:len(workers)-1]
		}
	}
	return w.Flush()
}

func (k *worker) call(w *event.Writer, handle uint32) {
	which := k.r.IntN(8)
	if k.r.IntN(5) == 0 {
		which = k.r.IntN(len(busyExports))
	}
	resolved := []event.Arg{event.Uint("size", k.r.Uint64N(1<<20))}
	if which == 3 {
		resolved[0] = event.Text("path", fmt.Sprintf(`game:\data\%d.bin`, k.r.Uint32()))
	}
	w.Call(k.at, busyExports[which], nil, resolved)
	switch n := len(k.objects); {
	case which == 0:
		id := sid.PerThread(k.at.TID, w.NextIndex(k.at.TID), sid.Event)
		w.HandleCreate(k.at, id, sid.Event, handle, "")
		k.objects = append(k.objects, id)
	case which == 1 && n > 0:
		w.WaitBegin(k.at, event.Wait{Objects: k.objects[k.r.IntN(n):][:1], TimeoutNS: k.r.Int64N(1e9)})
	case which == 2 && n > 0:
		w.HandleDestroy(k.at, k.objects[n-1], handle)
		k.objects = k.objects[:n-1]
	}
	w.Return(k.at, busyExports[which], uint64(k.r.Uint32()*uint32(k.r.IntN(4)/3)))
}

// BenchmarkScale streams logs of about 1 GB and 10 GB a side from their writers.
// It comes first because it reports the most memory that the process has held.
func BenchmarkScale(b *testing.B) {
	for _, events := range []int{4_500_000, 45_000_000} {
		b.Run(fmt.Sprint(events, "-events"), func(b *testing.B) {
			for b.Loop() {
				var pipes both[io.Reader]
				for side := range pipes {
					r, w := io.Pipe()
					go func() { w.CloseWithError(workload{8, events}.write(w, Side(side))) }()
					pipes[side] = r
				}
				if r, err := diffReaders(pipes, Options{}); err != nil || r.ExitCode != 0 {
					b.Fatal(r, err)
				}
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64((memory.Sys+defaultMemory)>>20), "peak-MiB") // the stores may lie outside the heap
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*events), "ns/event")
		})
	}
}

// BenchmarkMillionEvents reports how many times as fast the diff is as a
// baseline that loads both logs and then compares them. That is loadAndCompare,
// or the command in XEPARITY_DIFF_BASELINE, which is given the two paths.
func BenchmarkMillionEvents(b *testing.B) {
	for _, style := range []struct {
		name    string
		respell func(line []byte) []byte
	}{
		{"as-written", func(line []byte) []byte { return line }},
		{"required-keys", func(line []byte) []byte {
			kind, cycle, payload := bytes.Index(line, []byte(`"kind"`)), bytes.Index(line, []byte(`"guest_cycle"`)), bytes.Index(line, []byte(`"payload"`))
			return fmt.Appendf(nil, "{%s%s", line[kind:cycle], line[payload:])
		}},
		{"sorted-and-spaced", func(line []byte) []byte {
			var decoded fields
			_ = json.Unmarshal(line, &decoded)
			sorted, _ := json.MarshalIndent(decoded, "", "")
			return bytes.ReplaceAll(sorted, []byte("\n"), []byte(" "))
		}},
	} {
		b.Run(style.name, func(b *testing.B) {
			canary, ours := writeLog(b, Canary, style.respell), writeLog(b, Ours, style.respell)
			for b.Loop() {
				if r, err := Files(b.Context(), canary, ours, Options{}); err != nil || r.ExitCode != 0 {
					b.Fatal(r, err)
				}
			}
			b.ReportMetric(float64(timeBaseline(b, canary, ours))*float64(b.N)/float64(b.Elapsed()), "x-baseline")
		})
	}
}

func writeLog(b *testing.B, side Side, respell func([]byte) []byte) string {
	var written, text bytes.Buffer
	if err := (workload{8, 1_000_000}).write(&written, side); err != nil {
		b.Fatal(err)
	}
	for line := range bytes.Lines(written.Bytes()) {
		text.Write(respell(bytes.TrimSpace(line)))
		text.WriteByte('\n')
	}
	path := filepath.Join(b.TempDir(), "log.jsonl")
	if err := os.WriteFile(path, text.Bytes(), 0o666); err != nil {
		b.Fatal(err)
	}
	return path
}

func timeBaseline(b *testing.B, canary, ours string) time.Duration {
	start := time.Now()
	if command := strings.Fields(os.Getenv("XEPARITY_DIFF_BASELINE")); len(command) == 0 {
		loadAndCompare(b, canary, ours)
	} else if output, err := exec.Command(command[0], append(command[1:], canary, ours)...).CombinedOutput(); err != nil {
		b.Fatalf("the baseline failed: %v\n%s", err, output)
	}
	return time.Since(start)
}

func loadAndCompare(b *testing.B, paths ...string) {
	var threads both[[][]fields]
	for side, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			b.Fatal(err)
		}
		byTID := map[uint32][]fields{}
		for lines := bufio.NewScanner(file); lines.Scan(); {
			var line fields
			if err := json.Unmarshal(lines.Bytes(), &line); err != nil {
				b.Fatal(err)
			}
			tid, payload := uint32(line["tid"].(float64)), line["payload"].(fields)
			for _, key := range []string{keyObject, keyObjects, keyRawHandle, keyChild} {
				delete(payload, key)
			}
			byTID[tid] = append(byTID[tid], fields{"kind": line["kind"], "payload": payload})
		}
		file.Close()
		for _, tid := range sortedKeys(byTID) {
			threads[side] = append(threads[side], byTID[tid])
		}
	}
	if !reflect.DeepEqual(threads[Canary], threads[Ours]) {
		b.Fatal("the baseline finds a difference")
	}
}
