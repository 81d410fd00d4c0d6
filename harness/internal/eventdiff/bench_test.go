package eventdiff

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// workload is a title whose threads make assorted calls, with arguments and outputs
// that seldom repeat. Each side has its own tids, handles, addresses and interleaving.
type workload struct {
	threads, events int
	// noisy makes each side poll a different number of times, at every twentieth call.
	noisy bool
}

type worker struct {
	w       *event.Writer
	at      event.Origin
	r       *rand.Rand // the same on both sides
	heap    uint32
	events  int // but for those of polls
	objects []handle
	fresh   *uint32 // the last handle that was given out
}

type handle struct {
	id  sid.ID
	raw uint32
}

type export struct {
	*event.Export
	signature *abi.Signature
	site      uint32
}

const (
	createEvent = iota
	waitForObject
	closeHandle
	openFile
	enterSection
	leaveSection
	setEvent
	readFile
	sleep
)

var busyExports = func() (exports []export) {
	names := strings.Fields(`NtCreateEvent NtWaitForSingleObjectEx NtClose NtQueryFullAttributesFile RtlEnterCriticalSection
		RtlLeaveCriticalSection NtSetEvent NtReadFile KeDelayExecutionThread`)
	for i := len(names); i < 40; i++ {
		names = append(names, fmt.Sprint("XamCall", i))
	}
	for i, name := range names {
		exports = append(exports, export{event.NewExport(abi.Kernel, uint32(100+i), name), abi.SignatureOf(name), 0x82001000 + 16*uint32(i)})
	}
	return exports
}()

func (l workload) write(out io.Writer, side Side) error {
	w, schedule := event.NewWriter(out, side.String()), rand.New(rand.NewPCG(uint64(side), 1))
	workers, fresh := make([]*worker, l.threads), 0x1000+0xf8000000*uint32(side)
	for i := range workers {
		workers[i] = &worker{w: w, at: event.Origin{TID: uint32(1 + i + 5*int(side))}, r: rand.New(rand.NewPCG(uint64(i), 2)), fresh: &fresh}
		workers[i].heap = 0x40000000 + 0x100000*uint32(side)
		if i > 0 {
			w.ThreadCreate(workers[0].at, workers[i].at.TID, 0x82002000)
		}
	}
	for cycle := uint64(0); len(workers) > 0 && w.Err() == nil; cycle += schedule.Uint64N(5000) {
		i := schedule.IntN(len(workers))
		k := workers[i]
		k.at.Cycle = cycle
		for polls := k.r.IntN(20) / 19 * schedule.IntN(4); l.noisy && polls > 0; polls-- {
			k.call(sleep, 0, nil, 1, 0, 0x82010000)
		}
		before := w.NextIndex(k.at.TID)
		k.work()
		k.events += int(w.NextIndex(k.at.TID) - before)
		if k.events >= l.events/l.threads {
			workers[i], workers = workers[len(workers)-1], workers[:len(workers)-1]
		}
	}
	return w.Flush()
}

func (k *worker) work() {
	which, local := k.r.IntN(8), uint64(0x7001fe00+8*k.r.IntN(16))
	if k.r.IntN(5) == 0 {
		which = sleep + 1 + k.r.IntN(len(busyExports)-sleep-1)
	}
	n := len(k.objects)
	if n == 0 && which < sleep {
		which = createEvent
	}
	switch which {
	case createEvent:
		*k.fresh = *k.fresh&^0xfffff | max((*k.fresh+4)&0xfffff, 4)
		k.call(which, uint64(*k.fresh), func() {
			k.objects = append(k.objects, handle{sid.PerThread(k.at.TID, k.w.NextIndex(k.at.TID), sid.Event), *k.fresh})
			k.w.HandleCreate(k.at, k.objects[n].id, sid.Event, *k.fresh, "")
		}, local, 0, 0, 0)
	case waitForObject:
		o := k.objects[k.r.IntN(n)]
		k.call(which, 0, func() { k.w.WaitBegin(k.at, event.Wait{Objects: []sid.ID{o.id}, TimeoutNS: k.r.Int64N(1e9)}) }, uint64(o.raw), 1, 0, local)
	case closeHandle:
		o := k.objects[0]
		k.call(which, 0, func() { k.w.HandleDestroy(k.at, o.id, o.raw) }, uint64(o.raw))
		k.objects = k.objects[1:]
	case setEvent:
		k.call(which, 0, nil, uint64(k.objects[n-1].raw), 0)
	case readFile:
		k.call(which, 0, nil, uint64(k.objects[n-1].raw), 0, 0, 0, local, uint64(k.heap+16*k.r.Uint32N(1<<12)), k.r.Uint64N(1<<20), local+8)
	case enterSection, leaveSection:
		k.call(which, 0, nil, uint64(0x82100000+32*k.r.IntN(8)))
	default:
		k.call(which, 0, nil, local, local+8)
	}
}

// call logs a call whose inputs and outputs are random, but for the handle that it gives out.
func (k *worker) call(which int, given uint64, inside func(), args ...uint64) {
	e := busyExports[which]
	k.at.LR = e.site
	resolved, in, out := []event.Arg{}, []event.Arg{event.Word("sp", 0x7001fd00)}, []event.Arg{}
	if which == openFile {
		resolved = append(resolved, event.Text("path", fmt.Sprintf(`game:\data\%d.bin`, k.r.Uint32())))
	}
	if s := e.signature; s != nil {
		in, out = append(in, event.Inputs(s, k.captures(s.In, which, 0))), append(out, event.Outputs(s, k.captures(s.Out, which, given)))
	}
	k.w.Call(k.at, e.Export, args, resolved, in...)
	if inside != nil {
		inside()
	}
	k.w.Return(k.at, e.Export, 0, out...)
}

func (k *worker) captures(plan []abi.Capture, which int, given uint64) []abi.Captured {
	found := make([]abi.Captured, len(plan))
	for i, c := range plan {
		switch kind := c.Type().Kind; {
		case which == sleep || given == 0 && kind == abi.KindHandle || c.IsText():
		case kind == abi.KindHandle:
			found[i] = abi.Captured{Held: true, Data: binary.BigEndian.AppendUint32(nil, uint32(given))}
		case c.Form == abi.AsBuffer:
			found[i] = abi.Captured{Held: true, Hashed: true, Size: k.r.Uint32N(1 << 20), Hash: k.r.Uint32()}
		default:
			found[i] = abi.Captured{Held: true, Data: binary.BigEndian.AppendUint64(nil, -k.r.Uint64N(1<<20))}
		}
	}
	return found
}

// BenchmarkScale streams logs of about 1 GB and 10 GB a side from their writers.
// It comes first because it reports the most memory that the process has held.
func BenchmarkScale(b *testing.B) {
	for _, events := range []int{4_000_000, 40_000_000} {
		b.Run(fmt.Sprint(events, "-events"), func(b *testing.B) {
			for b.Loop() {
				var pipes both[io.Reader]
				for side := range pipes {
					r, w := io.Pipe()
					go func() { w.CloseWithError(workload{threads: 8, events: events}.write(w, Side(side))) }()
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

// BenchmarkMillionEvents also reports how many times as fast the diff is as the command in
// XEPARITY_DIFF_BASELINE, which is given the two paths: "python3 testdata/baseline.py".
func BenchmarkMillionEvents(b *testing.B) {
	for _, style := range []struct {
		name    string
		noisy   bool
		respell func(line []byte) []byte
	}{
		{"as-written", false, bytes.TrimSpace},
		{"noisy", true, bytes.TrimSpace},
		{"required-keys", false, func(line []byte) []byte {
			kind, cycle, payload := bytes.Index(line, []byte(`"kind"`)), bytes.Index(line, []byte(`"guest_cycle"`)), bytes.Index(line, []byte(`"payload"`))
			return fmt.Appendf(nil, "{%s%s", line[kind:cycle], line[payload:])
		}},
		{"sorted-and-spaced", false, func(line []byte) []byte {
			var decoded fields
			_ = json.Unmarshal(line, &decoded)
			sorted, _ := json.MarshalIndent(decoded, "", "")
			return bytes.ReplaceAll(sorted, []byte("\n"), []byte(" "))
		}},
	} {
		b.Run(style.name, func(b *testing.B) {
			canary, ours := writeLog(b, Canary, style.noisy, style.respell), writeLog(b, Ours, style.noisy, style.respell)
			for b.Loop() {
				if r, err := Files(b.Context(), canary, ours, Options{}); err != nil || (r.ExitCode != 0) != style.noisy {
					b.Fatal(r, err)
				}
			}
			timeBaseline(b, canary, ours)
		})
	}
}

func writeLog(b *testing.B, side Side, noisy bool, respell func([]byte) []byte) string {
	var written, text bytes.Buffer
	if err := (workload{8, 1_000_000, noisy}).write(&written, side); err != nil {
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

// timeBaseline reports the time of XEPARITY_DIFF_BASELINE, if that is set, over the diff's.
func timeBaseline(b *testing.B, canary, ours string) {
	command := strings.Fields(os.Getenv("XEPARITY_DIFF_BASELINE"))
	if len(command) == 0 {
		return
	}
	start := time.Now()
	if output, err := exec.Command(command[0], append(command[1:], canary, ours)...).CombinedOutput(); len(output) > 0 || errors.Is(err, exec.ErrNotFound) {
		b.Fatalf("the baseline failed: %v\n%s", err, output)
	}
	b.ReportMetric(float64(time.Since(start))*float64(b.N)/float64(b.Elapsed()), "x-baseline")
}
