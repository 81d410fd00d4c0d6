package instrument

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/event/selflog"
	"github.com/xeparity/xeparity/harness/internal/testguest"
)

func instrumented(t tester, guest *emu.Guest, o Options) (*Title, *emu.Guest) {
	title, err := Instrument(guest.Image, nil, o)
	check(t, err)
	return title, &emu.Guest{Image: title.Image, Name: guest.Name, Medium: guest.Medium}
}

func assemble(t tester, source string) *emu.Guest {
	im, err := asm.Assemble([]asm.Source{{Name: "guest.s", Text: []byte(source)}}, asm.Options{})
	check(t, err)
	return &emu.Guest{Image: im, Name: "default.xex"}
}

// Threads that are preempted inside the shim lose nothing, and never wait for each other there.
func TestRacingGuestsLogWhatTheMachineDoes(t *testing.T) {
	contended := 0
	rapid.Check(t, func(t *rapid.T) {
		o := Options{Unbuffered: rapid.Bool().Draw(t, "unbuffered"), Functions: Window{To: rapid.Uint32Range(0, 20).Draw(t, "window")}}
		title, guest := instrumented(t, testguest.Draw(t), o)
		r := runTitle(t, title, guest, emu.Config{Policy: kernel.Seeded(rapid.Uint64().Draw(t, "seed"))}, 50_000_000)
		r.checkLogs(t)
		if r.stop.Kind != kernel.Exit {
			t.Fatalf("it stopped with %v", r.stop)
		}
		for line := range bytes.Lines(r.text.Bytes()) {
			if _, header, ok := bytes.Cut(line, []byte(selflog.Marker)); ok && (header[0]-selflog.Digit)%(1<<selflog.KindBits) == selflog.Copy {
				contended++
			}
		}
	})
	if contended == 0 {
		t.Error("no thread ever found the batch in use")
	}
}

// awkward are arguments for any export. r31 is a lone page of the heap, which ends in text with no terminator.
var awkward = []string{
	"0", "1", "3", "33", "0x1001", "0xFFFF", "-1", "0x7FC80000", "0x7FD00000", "0xFFD00000", "0x12345678", "0x1122334482001000",
	"r31", "0xFC0(r31)", "0xFFC(r31)", "0xFFF(r31)", "0x1000(r31)", "0x90(r1)", "pointers", "pointers + 8", "counted", "words", "words + 1", `"text"`, `L"wide"`,
}

// The shim applies any plan to any arguments as abi.Call.Take does, and follows no wild pointer.
func TestAwkwardCallsLogWhatTheMachineDoes(t *testing.T) {
	var signatures []*abi.Signature
	for _, e := range abi.All() {
		s := abi.SignatureOf(e.Name)
		if s != nil && len(s.In)+len(s.Out) > 0 && s.Traits == 0 && s.Start.Place == abi.Absent && s.Frees.Place == abi.Absent {
			signatures = append(signatures, s)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		var calls strings.Builder
		for range 6 {
			s := signatures[rapid.Uint32().Draw(t, "export")*abi.HashFactor%uint32(len(signatures))]
			args := rapid.SliceOfN(rapid.SampledFrom(awkward), len(s.Args), len(s.Args)).Draw(t, s.Name)
			fmt.Fprintf(&calls, "call %s, %s\n", s.Name, strings.Join(args, ", "))
		}
		title, guest := instrumented(t, assemble(t, `
function _start
	call NtAllocateVirtualMemory, page, size, 0x3000, 4
	load r31, [page]
	call RtlFillMemoryUlong, r31, 0x1000, 0x41424344
`+calls.String()+`
	return 0
	.data
page:	.long 0
size:	.long 0x1000
pointers: .long 0, counted, words, 0x7FD00000, 5, words, 0, 0
counted: ansi_string "game:\\a"
words:	.fill 600, 4, 0x01020304
	.long 0`), Options{})
		r := runTitle(t, title, guest, emu.Config{SkipMissing: true}, 2_000_000)
		r.checkLogs(t)
		if inKernelCall := r.stop.PC < title.symbols["shim_end"]; r.stop.Kind == kernel.Fault && !inKernelCall {
			t.Fatalf("the shim faulted: %v", r.stop)
		}
	})
}

const talker = `
function _start
	li r31, 300
1:	call RtlInitAnsiString, 0x90(r1), "some text"
	andi. r3, r31, 63
	bne 2f
	print "not a record, and no line end"
2:	addic. r31, r31, -1
	bne 1b
	return 0`

func TestDamagedTextIsAnErrorExceptAtItsEnd(t *testing.T) {
	title, guest := instrumented(t, assemble(t, talker), Options{})
	r := runTitle(t, title, guest, emu.Config{}, 10_000_000)
	lines := slices.Collect(bytes.Lines(r.text.Bytes()))
	convert := func(text []byte) (string, error) {
		var log strings.Builder
		err := selflog.Convert(&log, bytes.NewReader(text))
		return log.String(), err
	}
	whole, err := convert(r.text.Bytes())
	check(t, err)
	rapid.Check(t, func(t *rapid.T) {
		log, err := convert(r.text.Bytes()[:rapid.IntRange(len(lines[0]), r.text.Len()).Draw(t, "cut")])
		if err != nil || !strings.HasPrefix(whole, log) {
			t.Fatalf("a text that is cut gave %v, or no start of the log", err)
		}

		i := rapid.IntRange(0, len(lines)-2).Draw(t, "line")
		line := bytes.Clone(lines[i])
		at := rapid.IntRange(bytes.Index(line, []byte(selflog.Marker))+selflog.HeaderSize, len(line)-2).Draw(t, "at")
		switch rapid.SampledFrom([]string{"lost", "twice", "torn", "mixed", "changed"}).Draw(t, "damage") {
		case "lost":
			line = nil
		case "twice":
			line = bytes.Repeat(line, 2)
		case "torn":
			line = append(line[:at], '\n')
		case "mixed":
			line = slices.Insert(line, at, []byte("w> 01000004 a warning\n")...)
		default:
			line[at] ^= 1 << rapid.IntRange(0, 6).Draw(t, "bit")
		}
		if _, err := convert(bytes.Join(slices.Concat(lines[:i], [][]byte{line}, lines[i+1:]), nil)); err == nil {
			t.Fatalf("the damage was not noticed")
		}
	})
}

// What is printed when a guest stops for good holds its last call, with no help from the machine.
func TestNothingIsLostBeforeAWaitOrAnExit(t *testing.T) {
	for last, body := range map[string]string{
		"KeWaitForSingleObject":   "call KeWaitForSingleObject, event, 0, 0, 0, 0",
		"HalReturnToFirmware":     "call HalReturnToFirmware, 1",
		"ExTerminateThread":       "call ExTerminateThread, 1",
		"KeEnableFpuExceptions":   "call KeEnableFpuExceptions, 0; exit 0",
		"RtlEnterCriticalSection": "call RtlEnterCriticalSection, lock; call RtlLeaveCriticalSection, lock; thread child, holder; join child; call RtlEnterCriticalSection, lock",
	} {
		title, guest := instrumented(t, assemble(t, `
function _start
	.rept 120	# past those that are printed at once
	call KeGetCurrentProcessType
	.endr
	`+body+`
	return 0
function holder
	call RtlEnterCriticalSection, lock
	return 0
	.data
child:	.long 0
event:	.long 0, 0, 0, 0
lock:	.long 0x01000000, 0, 0, 0, -1, 0, 0`), Options{})
		r := runTitle(t, title, guest, emu.Config{}, 10_000_000)
		var printed bytes.Buffer
		check(t, selflog.Convert(&printed, &r.text))
		got, want := callsOf(t, &printed)[1], callsOf(t, &r.machines)[1]
		if !r.stop.Final() || len(got) != len(want) || got[len(got)-1].export.Name != last {
			t.Errorf("%s: %d of %d calls were printed by %v", last, len(got), len(want), r.stop.Kind)
		}
	}
}

// An engine that has loaded one byte wrongly is found out, wherever that is.
func TestTheTitleChecksItsImage(t *testing.T) {
	plain := assemble(t, talker+"\n.data; .space 0x20000")
	rapid.Check(t, func(t *rapid.T) {
		title, guest := instrumented(t, plain, Options{})
		addr := plain.Image.End() - rapid.Uint32Range(1, 0x28000).Draw(t, "from the end")
		guest.Image.Bytes(addr, 1)[0] ^= 1 << rapid.IntRange(0, 7).Draw(t, "bit")
		changed := runTitle(t, title, guest, emu.Config{}, 350_000).decoder.Start.Changed
		if len(changed) != 1 || addr-changed[0].Addr >= changed[0].Size {
			t.Fatalf("a change at %#x was reported as %x", addr, changed)
		}
	})
}

func BenchmarkTenMegabyteTitle(b *testing.B) {
	guest := assemble(b, talker+"\ncall XexGetProcedureAddress; .rept 300000; bl _start; blr; .endr; .fill 2000000, 4, 0x60000000")
	for b.Loop() {
		title, _ := instrumented(b, guest, Options{})
		_, err := title.Encode()
		check(b, err)
	}
}
