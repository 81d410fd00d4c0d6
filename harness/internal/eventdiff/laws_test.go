package eventdiff

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/sid"
	"github.com/xeparity/xeparity/harness/internal/testguest"
)

// drawTwins returns the logs of two engines that behave alike.
func drawTwins(t *rapid.T) (logs both[plainLog]) {
	program, r := drawProgram(t), drawRand(t)
	for side := range logs {
		logs[side], _ = program.run(r)
	}
	return logs
}

// drawRuns returns the logs of one guest under two schedules of our own machine.
func drawRuns(t *rapid.T) both[plainLog] {
	guest := testguest.Draw(t)
	return both[plainLog]{parsePlain(t, testguest.Record(t, guest).Log), parsePlain(t, testguest.Record(t, guest).Log)}
}

func drawDamaged(t *rapid.T) both[plainLog] {
	logs := drawTwins(t)
	return both[plainLog]{logs[Canary].damaged(t), logs[Ours].damaged(t)}
}

var someRules = rules.Set{
	{Verb: rules.Event, Kind: event.KindKernelReturn, Call: "Nt*", Field: keyReturnValue},
	{Verb: rules.Event, Field: keyResolved},
	{Verb: rules.Event, Field: "extra"},
	{Verb: rules.Skip, Call: "NtCreateEvent"},
	{Verb: rules.Skip, Kind: event.KindWaitBegin},
	{Verb: rules.Skip, Kind: "vfs.*"},
}

func drawOptions(t *rapid.T, logs both[plainLog]) Options {
	r := drawRand(t)
	o := Options{Prefix: r.IntN(4) == 0, Strict: r.IntN(8) == 0}
	if r.IntN(6) == 0 {
		o.TIDMap = TIDMap{sortedKeys(logs[Canary])[0]: uint32(r.IntN(20))}
	}
	if !o.Strict && r.IntN(3) == 0 {
		o.Rules = slices.DeleteFunc(slices.Clone(someRules), func(rules.Rule) bool { return r.IntN(2) == 0 })
	}
	return o
}

func TestEqualsThePlainModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		logs := drawDamaged(t)
		options := drawOptions(t, logs)
		result := diffPlain(t, logs, options)
		want, tied := runModel(logs, options)
		if got := outcomeOf(result); !tied && !reflect.DeepEqual(got.upToDivergence(), want.upToDivergence()) {
			t.Fatalf("got  %q\nwant %q", fmt.Sprint(got), fmt.Sprint(want))
		}
		if (result.ExitCode == 0) != (result.Findings == Findings{}) {
			t.Fatalf("exit code %d for %+v", result.ExitCode, result.Findings)
		}
	})
}

func TestInterleavingAndSpellingChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		logs := drawDamaged(t)
		options := drawOptions(t, logs)
		if first, second := diffPlain(t, logs, options), diffPlain(t, logs, options); !reflect.DeepEqual(first, second) {
			t.Fatalf("first  %+v\nsecond %+v", first, second)
		}
	})
}

// Each run of a program has its own tids, handles and floating events.
func TestRenamingAndFloatingChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		canary := drawProgram(t)
		ours := canary
		for range rapid.IntRange(0, 3).Draw(t, "changes") {
			tid := uint32(rapid.IntRange(0, len(ours)-1).Draw(t, "thread"))
			at := len(ours[tid]) - 1 - rapid.IntRange(0, len(ours[tid])-1).Draw(t, "event")
			ours = ours.edited(tid, at, at, plainEvent{"mem.write", fields{"size": uint64(at)}})
		}
		verdicts := func() map[uint32]string {
			r := drawRand(t)
			first, canaryTIDs := canary.run(r)
			second, oursTIDs := ours.run(r)
			result, byThread := diffPlain(t, both[plainLog]{first, second}, Options{}), map[uint32]string{}
			for thread := range canary {
				row := rowOf(t, result, Canary, canaryTIDs[thread])
				if row.OursTID != oursTIDs[thread] {
					t.Fatalf("thread %d is paired wrongly: %+v", thread, row)
				}
				byThread[thread] = fmt.Sprint(row.Matched, row.FirstDivergence != nil, result.Findings)
			}
			return byThread
		}
		if first, second := verdicts(), verdicts(); !maps.Equal(first, second) {
			t.Fatalf("first  %v\nsecond %v", first, second)
		}
	})
}

func rowOf(t *rapid.T, r *Result, side Side, tid uint32) Thread {
	i := slices.IndexFunc(r.Threads, func(row Thread) bool { return both[uint32]{row.CanaryTID, row.OursTID}[side] == tid })
	if i < 0 {
		t.Fatalf("thread %d of %s is in no pair: %+v", tid, side, r)
	}
	return r.Threads[i]
}

// The negative gate: logs that agree stop agreeing at the very event that is
// changed, dropped or inserted.
func TestAnyOneFaultIsFound(t *testing.T) {
	for name, draw := range map[string]func(*rapid.T) both[plainLog]{"generated logs": drawTwins, "real schedules": drawRuns} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			logs := draw(t)
			if r := diffPlain(t, logs, Options{}); r.ExitCode != 0 || r.Matched == 0 {
				t.Fatalf("engines that behave alike diverge: %+v", r)
			}
			for range 3 {
				checkOneFault(t, logs)
			}
		}))
	}
}

func checkOneFault(t *rapid.T, logs both[plainLog]) {
	r := drawRand(t)
	side := Side(r.IntN(2))
	l := logs[side]
	tid := sortedKeys(l)[r.IntN(len(l))]
	aligned := slices.DeleteFunc(inCalls(l[tid]), func(e modelEvent) bool { return e.isWrap() || e.contendsFor() != nil })
	// Each kind of event is as likely as another, however rare.
	byKind := map[string][]int{}
	for position, e := range aligned {
		byKind[e.kind] = append(byKind[e.kind], position)
	}
	positions := byKind[sortedKeys(byKind)[r.IntN(len(byKind))]]
	position := positions[r.IntN(len(positions))]
	e := aligned[position]

	field := kindField
	switch changes := changesTo(e, l); {
	case r.IntN(4) > 0 && len(changes) > 0:
		field = sortedKeys(changes)[r.IntN(len(changes))]
		logs[side] = l.edited(tid, e.index, e.index+1, changes[field])
	case r.IntN(2) == 0:
		logs[side] = l.edited(tid, e.index, e.index, plainEvent{"thread.suspend", fields{}})
	default:
		logs[side], field = l.edited(tid, e.index, e.index+1), "" // any field may be the first to differ
	}
	result := diffPlain(t, logs, Options{})
	row := rowOf(t, result, side, tid)
	d := row.FirstDivergence
	if result.ExitCode != 1 || d == nil || d.Position != uint64(position) || row.Matched != d.Position {
		t.Fatalf("a fault at position %d of %s thread %d (%s) gave %+v, %+v", position, side, tid, field, row, d)
	}
	if index := (both[*uint64]{d.CanaryIdx, d.OursIdx})[side]; field != "" && (d.Field != field || *index != uint64(e.index)) {
		t.Fatalf("a fault in %s at index %d gave %+v", field, e.index, d)
	}
}

// changesTo returns, for each compared value of an event, the event with the
// least change to it that must be found.
func changesTo(e modelEvent, l plainLog) map[string]plainEvent {
	changes := map[string]plainEvent{}
	e.with(func(field string, v any) any {
		if other, compared := changed(e, field, v, l); compared {
			changes[field] = e.with(func(path string, v any) any {
				if path == field {
					return other
				}
				return v
			})
		}
		return v
	})
	return changes
}

func changed(e modelEvent, field string, v any, l plainLog) (other any, compared bool) {
	key := strings.TrimPrefix(field, "payload.")
	isResult := key == keyReturnValue || key == keyStatus
	switch {
	case slices.Contains(guides[e.kind], key), isEngineChosen(key), key == "args_resolved.hint",
		// TestAnyOneWrongValueIsFound knows what these mean.
		strings.HasPrefix(key, "args["), isCaptured(field),
		isResult && e.call == "KeQuerySystemTime",
		// A create's SID is what gives the object its identity.
		e.kind == event.KindHandleCreate && key == keyObject:
		return nil, false
	case isResult && e.call == "ExAllocatePool":
		return 1 - min(v.(uint64), 1), true
	}
	switch v := v.(type) {
	case uint64:
		return v ^ 1, true
	case bool:
		return !v, true
	case sid.ID:
		return nextObject(l, v), true
	}
	return fmt.Sprint(v, "x"), true
}

// nextObject returns the object created after one, and so mostly one that
// differs in nothing but its ordinal.
func nextObject(l plainLog, id sid.ID) sid.ID {
	var ids []sid.ID
	for _, tid := range sortedKeys(l) {
		for _, e := range l[tid] {
			if e.kind == event.KindHandleCreate {
				ids = append(ids, e.payload[keyObject].(sid.ID))
			}
		}
	}
	return ids[(slices.Index(ids, id)+1)%len(ids)]
}
