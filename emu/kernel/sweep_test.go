package kernel_test

import (
	"runtime/metrics"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/kernel"
)

// This guest makes some objects, then the calls in its script: each is a
// module's name, an ordinal and twelve arguments.
const caller = `
function _start
	call NtCreateEvent, handles, 0, 0, 1
	call NtCreateSemaphore, handles, 0, 1, 2
	call NtCreateMutant, handles, 0, 1
	call NtCreateTimer, handles, 0, 0
	call NtCreateIoCompletion, handles, 0, 0, 0
	call NtCreateFile, handles, 0xC0000000, attributes, handles+8, 0, 0, 0, 2, 0
	thread handles, callback, 0, 1
	call KeInitializeEvent, event, 0, 1
	call KeInitializeMutant, mutant, 1
	call KeInitializeTimerEx, timer, 0
	call KeInitializeQueue, queue, 0
	load r14, script
1:	call XexGetModuleHandle, [0(r14)], handles
	call XexGetProcedureAddress, [handles], [4(r14)], handles
	assert r3, 0
	call [handles], [8(r14)], [12(r14)], [16(r14)], [20(r14)], [24(r14)], [28(r14)], [32(r14)], [36(r14)], [40(r14)], [44(r14)], [48(r14)], [52(r14)]
	lwzu r3, 56(r14)
	cmpwi r3, 0
	bne 1b
	return 0
callback: blr

	.section .rodata
xboxkrnl.exe: .asciz "xboxkrnl.exe"
xam.xex: .asciz "xam.xex"
xbdm.xex: .asciz "xbdm.xex"
format:	.asciz "%s%n%*Z%S"

	.data
	.balign 16
script:	.space 56*17
handles: .space 16
attributes: .long 0, path, 0
path:	ansi_string "cache:\\file"
	.balign 16
event:	.space 64
mutant:	.space 64
timer:	.space 64
queue:	.space 64
zeros:	.space 0x2000
ones:	.space 0x2000, 0xFF
loop:	.rept 0x100
	.long loop
	.endr
`

const (
	argumentCount = 12

	firstHandle = 0xF800000C // after the title's and the main thread's
	unmapped    = 0x6EAD0000
)

type call struct {
	Export *kernel.Export
	Args   [argumentCount]uint32
}

// prying does all that an observer may, which must be safe whatever the guest passes.
type prying struct{ kernel.NoObserver }

func (prying) Create(_ *kernel.Thread, o kernel.Object) { o.Details() }

func (prying) Call(t *kernel.Thread, e *kernel.Export, a kernel.Args) {
	s := abi.SignatureOf(e.Name)
	call := abi.Call{Memory: t.Kernel().Space(), Args: a.Append(nil, s)}
	for _, value := range call.Args {
		a.Object(abi.KindObject, uint32(value))
	}
	if s != nil {
		for _, step := range slices.Concat(s.In, s.Out) {
			call.Take(&step, &abi.Captured{})
		}
	}
	t.Backtrace()
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// survive fails unless the calls end in a stop of the guest's making, having
// taken little host memory. A panic or a hang fails the test by itself.
func (g guest) survive(t failer, calls ...call) {
	const budget, mostBytes = 5000, 64 << 20
	m := g.boot(t, emu.Config{Observer: prying{}})
	defer m.Close()
	for i, c := range calls {
		poke(m, g.labels["script"]+56*uint32(i), append([]uint32{g.labels[c.Export.Module], uint32(c.Export.Ordinal)}, c.Args[:]...)...)
	}
	before := allocated()
	stop := m.Kernel.Run(budget)
	switch used := allocated() - before; {
	case stop.Err != nil || stop.Kind == kernel.Fault && stop.Reason == "":
		t.Fatal(calls, " ended in ", stop.Err)
	case used > mostBytes:
		t.Fatal(calls, " took ", used, " bytes of host memory")
	case m.Kernel.Counts().Imports < 14:
		t.Fatal("the guest never reached its script: ", stop.Reason)
	}
	m.Kernel.Details()
	for _, o := range m.Kernel.Objects() {
		o.Details()
	}
	for _, thread := range m.Kernel.Threads() {
		thread.Backtrace()
	}
}

func TestEveryExportSurvivesWildPointers(t *testing.T) {
	g := assemble(t, caller)
	for _, e := range functions() {
		for _, wild := range []uint32{0, unmapped, g.labels["ones"]} {
			g.survive(t, call{e, [argumentCount]uint32(slices.Repeat([]uint32{wild}, argumentCount))})
		}
	}
}

// A few calls, with real objects, buffers and nonsense in each other's places.
func TestExportsSurviveConfusion(t *testing.T) {
	g := assemble(t, caller)
	var values []uint32
	for _, label := range []string{"zeros", "ones", "loop", "event", "mutant", "timer", "queue", "attributes", "path", "format", "callback"} {
		values = append(values, g.labels[label])
	}
	for i := range uint32(7) {
		values = append(values, firstHandle+4*i)
	}
	m := g.boot(t, emu.Config{})
	main := m.Kernel.Main()
	values = append(values, main.Pointer, main.PCR, main.StackBase-1, m.Kernel.Title().Pointer, 0xFFFFFFFE, 0, 1, 2, 16, 0x1000, 1<<31-1, 1<<32-1, unmapped)
	m.Close()
	// Most runs would end at their first bad pointer, if good ones were not common.
	value := rapid.OneOf(rapid.SampledFrom(values), rapid.SampledFrom([]uint32{g.labels["zeros"], 0, 1}))
	exports := rapid.SampledFrom(functions())
	calls := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) call {
		return call{exports.Draw(t, "export"), [argumentCount]uint32(rapid.SliceOfN(value, argumentCount, argumentCount).Draw(t, "args"))}
	}), 4, 16)
	rapid.Check(t, func(t *rapid.T) { g.survive(t, calls.Draw(t, "calls")...) })
}
