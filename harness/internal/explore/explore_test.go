package explore

import (
	"context"
	"reflect"
	"runtime"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/kernel"
	_ "github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/harness/internal/testguest"
)

func options(seed uint64) Options {
	return Options{Config: func() emu.Config { return emu.Config{} }, Limit: emu.Unbounded, Seed: seed, Schedules: 1000, Shards: 1}
}

// turns notes who ran up to each kernel call, and when.
type turns struct {
	kernel.NoObserver
	calls [][2]uint64
}

func (o *turns) Call(t *kernel.Thread, _ *kernel.Export, _ kernel.Args) {
	o.calls = append(o.calls, [2]uint64{uint64(t.ID), t.Now()})
}

// A trial finds its preemptions with breakpoints. What it prints must give the
// same run without them, and no schedule may break a guest that is right.
func TestPrintedScheduleReplaysTheTrial(t *testing.T) {
	preemptions := 0
	rapid.Check(t, func(t *rapid.T) {
		ctx := context.Background()
		e, err := New(ctx, testguest.Draw(t), options(rapid.Uint64().Draw(t, "seed")))
		if err != nil {
			t.Fatal(err)
		}
		var tried, replayed turns
		f, err := e.try(ctx, e.draw(rapid.Uint64Range(1, 1000).Draw(t, "number")), emu.Config{Observer: &tried}, false)
		if err != nil || e.changed(f.Outcome) {
			t.Fatalf("got %+v, %v", f, err)
		}
		preemptions += len(f.Schedule.Preemptions)
		var schedule kernel.Schedule
		if err := schedule.UnmarshalText([]byte(f.Schedule.String())); err != nil {
			t.Fatal(err)
		}
		outcome, err := e.run(ctx, emu.Config{Policy: schedule.Policy(), Observer: &replayed}, false)
		if err != nil || outcome != f.Outcome || !reflect.DeepEqual(tried, replayed) {
			t.Fatalf("%v gives %+v, %v; the trial gave %+v", schedule, outcome, err, f.Outcome)
		}
	})
	if preemptions < 20 {
		t.Errorf("only %d preemptions were reached", preemptions)
	}
}

func TestResultDoesNotDependOnCores(t *testing.T) {
	img, err := asm.Assemble([]asm.Source{{Name: "race.s", Text: []byte(`
function _start
	thread handle, bump
	call bump
	join handle
	return [counter]
function bump
	call KeReleaseSemaphore, semaphore, 1, 1, 0
	load r4, counter
	lwz r5, 0(r4)
	addi r5, r5, 1
	stw r5, 0(r4)
	return 0
	.data
handle:	.long 0
counter: .long 0
semaphore: .long 0x05000000, 0, 0, 0, 2`)}}, asm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	search := func(cores int) []any {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		e, err := New(t.Context(), &emu.Guest{Image: img, Name: "default.xex"}, options(0))
		if err != nil {
			t.Fatal(err)
		}
		f, err := e.Search(t.Context())
		noise, noiseErr := e.Noise(t.Context(), 24)
		if f == nil || err != nil || noiseErr != nil || len(noise.Rules) == 0 {
			t.Fatalf("got %+v, %v and %+v, %v", f, err, noise, noiseErr)
		}
		return []any{f, noise}
	}
	if one, many := search(1), search(7); !reflect.DeepEqual(one, many) {
		t.Errorf("on one core %+v, on seven %+v", one, many)
	}
}

func FuzzSchedule(f *testing.F) {
	f.Add("3,1,2@1500,patience=90000")
	f.Fuzz(func(t *testing.T, text string) {
		var first, second kernel.Schedule
		if first.UnmarshalText([]byte(text)) != nil {
			return
		}
		if err := second.UnmarshalText([]byte(first.String())); err != nil || !reflect.DeepEqual(first, second) {
			t.Fatalf("%q prints as %q, which reads as %+v, %v", text, first, second, err)
		}
	})
}
