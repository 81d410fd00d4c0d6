package instrument

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/kernel"
	_ "github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/emu/vfs"
	"github.com/xeparity/xeparity/harness/internal/corpus"
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/event/selflog"
	"github.com/xeparity/xeparity/harness/internal/record"
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func check(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// staged returns an instrumented copy of a guest.
func staged(t tester, guest *emu.Guest, o Options, dir string) (*Title, *emu.Guest) {
	title, files, err := Files(guest, o)
	check(t, err)
	if len(title.DLLs) == 0 {
		inPlace := *guest
		inPlace.Image = title.Image
		return title, &inPlace
	}
	check(t, vfs.Extract(context.Background(), dir, files, nil))
	copied, err := emu.Open(filepath.Join(dir, guest.Name), nil)
	check(t, err)
	return title, copied
}

// titleCalls shows the machine's recorder the title's calls as the title made them, and not the shim's own.
type titleCalls struct {
	kernel.Observer
	title *Title
	// hidden is for each thread whether each call that it is in is the shim's own.
	hidden map[*kernel.Thread][]bool
}

// asTitle runs f with the link register that the title had, if the call has come through the shim's frame.
func (o *titleCalls) asTitle(t *kernel.Thread, f func()) {
	if lr := uint32(t.LR); lr > o.title.symbols["shim"] && lr < o.title.symbols["shim_end"] {
		defer func(lr uint64) { t.LR = lr }(t.LR)
		t.LR = uint64(t.Kernel().Peek32(abi.Ptr(t.Kernel().Peek32(abi.Ptr(t.GPR[1])) - 4)))
	}
	f()
}

func (o *titleCalls) instrumented(im *image.Image) bool {
	return im.End() == o.title.End() || slices.ContainsFunc(o.title.DLLs, func(dll *image.Image) bool { return dll.End() == im.End() })
}

func (o *titleCalls) Call(t *kernel.Thread, e *kernel.Export, args kernel.Args) {
	lr := uint32(t.LR)
	hide := lr > o.title.symbols["begin"] && lr < o.title.symbols["hook"]
	if m := t.Kernel().ModuleAt(lr); m != nil && !o.instrumented(m.Image) || !abi.IsSystem(e.Module) {
		hide = true // the caller was loaded from memory, or the callee is a DLL that is missing
	}
	o.hidden[t] = append(o.hidden[t], hide)
	if !hide {
		o.asTitle(t, func() { o.Observer.Call(t, e, args) })
	}
}

func (o *titleCalls) Return(t *kernel.Thread, e *kernel.Export, result uint64) {
	calls := o.hidden[t]
	o.hidden[t] = calls[:len(calls)-1]
	if !calls[len(calls)-1] {
		o.asTitle(t, func() { o.Observer.Return(t, e, result) })
	}
}

// run is what one run of an instrumented title has left.
type run struct {
	stop          kernel.Stop
	text          bytes.Buffer // its debug output
	own, machines bytes.Buffer // the two logs
	decoder       *selflog.Decoder
}

func runTitle(t tester, title *Title, guest *emu.Guest, config emu.Config, budget uint64) *run {
	r := new(run)
	recorder := record.New(&r.machines, "ours")
	config.Observer, config.Debug = &titleCalls{recorder, title, map[*kernel.Thread][]bool{}}, &r.text
	m, err := guest.Boot(config)
	check(t, err)
	defer m.Close()
	r.stop, err = m.Run(context.Background(), budget)
	check(t, cmp.Or(err, recorder.Flush()))
	r.decoder = selflog.NewDecoder(&r.own, "ours")
	_, _ = r.decoder.Write(r.text.Bytes()) // Close tells
	title.Drain(m.Space, r.decoder)
	check(t, r.decoder.Close())
	return r
}

// call is the events of one call, with all that a title can know of them.
type call struct {
	export *selflog.Export
	site   string
	// payloads are by kind.
	payloads map[string]map[string]any
}

// callsOf returns each thread's calls. A kernel APC that runs as a call returns is
// inside it to the shim and after it to the machine, so they go by their starts.
func callsOf(t tester, log *bytes.Buffer) map[uint32][]*call {
	calls, open := map[uint32][]*call{}, map[uint32][]*call{}
	for line := range bytes.Lines(log.Bytes()) {
		var e struct {
			Kind    string         `json:"kind"`
			TID     uint32         `json:"tid"`
			LR      string         `json:"lr"`
			Payload map[string]any `json:"payload"`
		}
		check(t, json.Unmarshal(line, &e))
		stack := open[e.TID]
		switch e.Kind {
		case event.KindImportCall:
			module, _ := e.Payload["module"].(string)
			ordinal, _ := e.Payload["ord"].(float64)
			c := &call{selflog.ExportOf(module, uint16(ordinal)), e.LR, map[string]map[string]any{e.Kind: e.Payload}}
			calls[e.TID], open[e.TID] = append(calls[e.TID], c), append(stack, c)
		case event.KindKernelReturn:
			for stack[len(stack)-1].export.Name != e.Payload["name"] { // an exception has left it
				stack = stack[:len(stack)-1]
			}
			open[e.TID] = stack[:len(stack)-1]
			fallthrough
		case event.KindKernelCall, event.KindThreadCreate:
			stack[len(stack)-1].payloads[e.Kind] = e.Payload
		}
	}
	return calls
}

// normalize takes from the machine's record of a call what the title cannot know, or sees otherwise.
func (c *call) normalize(own *call) {
	e, start, end, created := c.export, c.payloads[event.KindKernelCall], c.payloads[event.KindKernelReturn], c.payloads[event.KindThreadCreate]
	start["sp"] = own.payloads[event.KindKernelCall]["sp"] // the machine sees the shim's
	resolved, _ := start["args_resolved"].(map[string]any)
	maps.DeleteFunc(resolved, func(key string, value any) bool {
		_, isText := value.(string)
		return !isText || !slices.ContainsFunc(e.In, func(c abi.Capture) bool { return c.Name == key && c.IsText() })
	})
	if text, _ := end["printed"].(string); len(text) > MaxPrinted {
		end["printed"] = text[:MaxPrinted]
	}
	if e.Result.Bits == 32 { // the machine extends it, and status has the rest
		delete(end, "return_value")
		delete(own.payloads[event.KindKernelReturn], "return_value")
	}
	delete(created, "stack_start")
	delete(created, "stack_end")
	const null = "0x00000000"
	args, _ := start["args"].([]any)
	given, _ := own.payloads[event.KindKernelCall]["args"].([]any)
	switch i := e.NewThread(); {
	case i < 0:
		delete(c.payloads, event.KindThreadCreate)
	case given[e.Out[i].Arg] == null: // the shim gave room for the id
		args[e.Out[i].Arg] = null
		if out, ok := end["out"].(map[string]any); ok {
			out[e.Out[i].Name] = nil
		}
	}
	if e.Traits&abi.Frames != 0 {
		delete(c.payloads, event.KindKernelReturn)
		delete(own.payloads, event.KindKernelReturn)
	}
}

func raised(c *call) bool  { return c.payloads[event.KindKernelReturn]["status"] == "0xc0000005" }
func unwinds(c *call) bool { return c.export.Traits&abi.Frames != 0 }

// checkLogs holds the title's own log against the machine's, and returns how many calls they share.
func (r *run) checkLogs(t tester) (shared int) {
	own := callsOf(t, &r.own)
	for tid, want := range callsOf(t, &r.machines) {
		got := own[tid]
		// The shim is not told when an export raises an exception, nor when a handler has it called again.
		if i := slices.IndexFunc(want, raised); i >= 0 {
			got, want = got[:min(i, len(got))], want[:i]
		}
		// A run may end with a thread in the shim, after a call's record or before its return's.
		stopped := r.decoder.Exit == nil || tid != r.decoder.Start.Thread
		excused := stopped && (len(got) == len(want)+1 || r.decoder.Ended)
		if len(got) != len(want) && !excused {
			t.Fatalf("thread %d: the title logged %d calls, and the machine %d", tid, len(got), len(want))
		}
		for i := range min(len(got), len(want)) {
			g, w := got[i], want[i]
			w.normalize(g)
			if g.payloads[event.KindKernelReturn] == nil && (stopped && i == len(got)-1 || slices.ContainsFunc(got[i:], unwinds)) {
				delete(w.payloads, event.KindKernelReturn)
				delete(w.payloads, event.KindThreadCreate)
			}
			if g.site != w.site || !reflect.DeepEqual(g.payloads, w.payloads) {
				t.Fatalf("thread %d, call %d:\nthe title logged   %s %v\nthe machine logged %s %v", tid, i, g.site, g.payloads, w.site, w.payloads)
			}
			shared++
		}
	}
	return shared
}

func configOf(g corpus.Guest) (c emu.Config) {
	for flag := range slices.Chunk(g.Flags, 2) {
		switch flag[0] {
		case "--seed":
			seed, _ := strconv.ParseUint(flag[1], 10, 64)
			c.Policy = kernel.Seeded(seed)
		case "--unimplemented":
			c.SkipMissing = flag[1] == "continue"
		}
	}
	return c
}

// unaffected are guests that must end as they do without the shim: they unwind through it, or pass arguments on the stack.
var unaffected = []string{"kernel_exceptions/callback", "kernel_exceptions/pointer", "file_"}

func TestScenarioGuestsLogWhatTheMachineDoes(t *testing.T) {
	guests, err := corpus.Extract("../../../testdata/scripts", t.TempDir())
	check(t, err)
	ran, events, alike := 0, 0, 0
	for _, g := range guests {
		guest, err := emu.Open(g.Path(), nil)
		if err != nil {
			continue // its scenario is about that
		}
		defer guest.Close()
		plain, err := guest.Boot(configOf(g))
		if err != nil || guest.Image.Format != image.XEX || guest.Image.IsDLL {
			continue
		}
		want, _ := plain.Run(t.Context(), corpus.Budget/10)
		plain.Close()
		if plain.Kernel.Counts().Instructions < 10 {
			continue // it may not get as far as its entry point
		}
		t.Run(strings.ReplaceAll(g.String(), "/", "_"), func(t *testing.T) {
			title, copied := staged(t, guest, Options{}, t.TempDir())
			r := runTitle(t, title, copied, configOf(g), corpus.Budget/4+2*uint64(len(title.Data)))
			ran, events = ran+1, events+r.checkLogs(t)
			if len(r.decoder.Start.Changed) > 0 {
				t.Errorf("it found its image changed: %x", r.decoder.Start.Changed)
			}
			switch {
			case r.stop.Kind == want.Kind && r.stop.ExitCode == want.ExitCode, !want.Final(), !r.stop.Final():
				alike++
			case slices.ContainsFunc(unaffected, func(prefix string) bool { return strings.HasPrefix(g.String(), prefix) }):
				t.Errorf("it ends otherwise than without the shim: %s", r.stop.Reason)
			default:
				t.Logf("%v ends otherwise: %s", g, r.stop.Reason)
			}
		})
	}
	// The rest count time, or look at the entry point, the unwind table or a tiny stack.
	if alike < ran*9/10 || events < 10_000 {
		t.Error("too few guests ran as they do without the shim")
	}
	t.Logf("%d guests logged %d calls, and %d of them ended as they do without the shim", ran, events, alike)
}
