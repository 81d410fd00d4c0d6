package eventdiff

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/testguest"
)

// valuesGuest passes and is given every sort of value. Its first two calls, which
// only one side makes, move all of that side's handles and blocks.
const valuesGuest = `
function _start
	load r3, [shift]; cmpwi r3, 0; beq 1f
	call ExAllocatePoolWithTag, [size], 0
	call NtCreateMutant, handle, 0, 0
1:	call ExAllocatePool, 64; mr r31, r3
	call ExAllocatePool, 64; mr r30, r3
	call KeInitializeEvent, 16(r31), 0, 1
	call KeWaitForSingleObject, 16(r31), 0, 0, 0, moment
	call NtCreateEvent, handle, 0, 0, 0
	call NtCreateEvent, 0x90(r1), 0, 0, 1
	call NtSetEvent, [handle], 0x94(r1)
	call NtWaitForSingleObjectEx, [0x90(r1)], 1, 0, moment
	call XGetVideoMode, 0(r30)
	call DbgPrint, "block %%08x, number %%d\n", r30, 7
	thread handle, worker, r31
	join handle
	call ExFreePool, r30
	return 0
function worker
	call KeResetEvent, 16(r3)
	return 0
	.data
moment:	.quad -10
handle:	.long 0
size:	.long %d
shift:	.long %d
`

var (
	shifting     = []string{"ExAllocatePoolWithTag", "NtCreateMutant"}
	callName     = regexp.MustCompile(`"name":"(\w+)"`)
	argumentList = regexp.MustCompile(`"args":\[(.*?)\]`)
	otherValues  = regexp.MustCompile(`"lr":"(0x8[0-9a-f]+)","payload":\{"module"|"ctx_ptr":"(0x[0-9a-f]+)"|"printed":"block ([0-9a-f]+)|number (7)`)
	captures     = regexp.MustCompile(`"(?:in|out)":\{"(\w+)":"`)
)

// values returns where in a line the last hex digit of each compared value is.
func values(line []byte) (ends []int) {
	var signature *abi.Signature
	if name := callName.FindSubmatch(line); name != nil && slices.Contains(shifting, string(name[1])) {
		return nil
	} else if name != nil {
		signature = abi.SignatureOf(string(name[1]))
	}
	if list := argumentList.FindSubmatchIndex(line); list != nil {
		at := list[2]
		for i, argument := range bytes.Split(line[list[2]:list[3]], []byte(",")) {
			if kind := signature.Args[min(i, len(signature.Args)-1)].Kind; i < len(signature.Args) && kind != abi.KindUnused && kind != abi.KindBool {
				ends = append(ends, at+len(argument)-len(`0"`))
			}
			at += len(argument) + 1
		}
	}
	for _, match := range otherValues.FindAllSubmatchIndex(line, -1) {
		ends = append(ends, slices.Max(match[2:])-1)
	}
	if match := captures.FindSubmatchIndex(line); match != nil {
		plan := slices.Concat(signature.In, signature.Out)
		i := slices.IndexFunc(plan, func(c abi.Capture) bool { return c.Name == string(line[match[2]:match[3]]) })
		ends = append(ends, match[1]+int(plan[i].Type().Bits/4)-1)
	}
	return ends
}

// The negative gate, for arguments, call sites, inputs and outputs.
func TestAnyOneWrongValueIsFound(t *testing.T) {
	var skipping Options
	for _, call := range shifting {
		skipping.Rules = append(skipping.Rules, someRules[3])
		skipping.Rules[len(skipping.Rules)-1].Call = call
	}
	rapid.Check(t, func(t *rapid.T) {
		var logs both[[][]byte]
		for side := range logs {
			guest := testguest.Assemble(t, fmt.Sprintf(valuesGuest, rapid.IntRange(1, 0x20000).Draw(t, "size"), side))
			logs[side] = [][]byte{testguest.Log(t, guest, 100)}
		}
		if r := diffLogs(t, logs[Canary], logs[Ours], skipping); r.ExitCode != 0 || !slices.ContainsFunc(r.Absorbed, func(a Tally) bool { return a.Rule == Allocator }) {
			t.Fatalf("other handles and addresses give %q and absorb %v", keysOf(r), r.Absorbed)
		}
		r := drawRand(t)
		side := r.IntN(2)
		var places []int
		at := 0
		for line := range bytes.Lines(logs[side][0]) {
			for _, end := range values(line) {
				places = append(places, at+end)
			}
			at += len(line)
		}
		text, place := logs[side][0], places[r.IntN(len(places))]
		digit, _ := strconv.ParseUint(string(text[place]), 16, 8)
		text[place] = strconv.FormatUint(digit^8>>r.IntN(2), 16)[0]
		if result := diffLogs(t, logs[Canary], logs[Ours], skipping); result.ExitCode != 1 {
			t.Fatalf("a change at the end of %s passes", text[bytes.LastIndexByte(text[:place], '\n')+1:place+1])
		}
	})
}
