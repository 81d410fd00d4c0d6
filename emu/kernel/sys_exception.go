package kernel

import (
	"github.com/xeparity/xeparity/emu/kernel/internal/frames"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

func init() {
	const note = "Does not go up past a callback, such as an APC or a DLL's entry point."
	implement(
		partial("RtlRaiseException", note, proc(rtlRaiseException)),
		partial("RtlRaiseStatus", note, proc(rtlRaiseStatus)),
		partial("RtlUnwind", note, proc(rtlUnwind)),
		partial("RtlUnwind2", note, proc(rtlUnwind)),
		full("__C_specific_handler", proc(cSpecificHandler)),
		full("DbgBreakPoint", proc(dbgBreakPoint)),
		full("DbgBreakPointWithStatus", proc(dbgBreakPoint)),
		full("RtlCaptureContext", proc(rtlCaptureContext)),
		full("RtlLookupFunctionEntry", rtlLookupFunctionEntry),
		partial("RtlVirtualUnwind", "Does not fill the context pointers.", rtlVirtualUnwind),
		full("RtlCaptureStackBackTrace", rtlCaptureStackBackTrace),
		full("RtlGetCallersAddress", proc(rtlGetCallersAddress)),
	)
}

// raiseInCaller raises an exception as if at the call to the export.
func (t *Thread) raiseInCaller(record *exceptionRecord, p ptr) {
	t.PC = uint32(t.LR) &^ 3
	if record.Address = ptr(t.PC - 4); p != 0 {
		t.write32(p+recordAddress, uint32(record.Address))
	}
	t.raise(record, p, uint32(record.Address), ppc.Stop{})
}

// exceptionPtr is the address of an exception's record. It is logged as its code.
type exceptionPtr uint32

func (exceptionPtr) resolve(t *Thread, raw uint64, arg *Arg) bool {
	return raw != 0 && flags(0).resolve(t, uint64(t.k.peek32(ptr(raw))), arg)
}

func rtlRaiseException(t *Thread, a struct{ exception exceptionPtr }) {
	const namesThread = 0x406D1388
	var record exceptionRecord
	if t.readStruct(ptr(a.exception), &record); record.Code == namesThread {
		t.nameThread(ptr(record.Information[1]), record.Information[2])
	} else {
		t.raiseInCaller(&record, ptr(a.exception))
	}
}

// nameThread takes the exception as a debugger would. Some titles pass a name that they have freed.
func (t *Thread) nameThread(name ptr, id uint32) {
	const self, longestName = 0xFFFFFFFF, 64
	if id == self {
		id = t.ID
	}
	text, _ := t.k.terminated(name, narrowChars, longestName)
	for i, c := range text {
		if c < ' ' || c > '~' {
			text[i] = '?'
		}
	}
	if named := t.k.objects.threads[id]; named != nil {
		named.Label = string(narrowChars.encode(text))
	}
}

func rtlRaiseStatus(t *Thread, a struct{ status flags }) {
	t.raiseInCaller(&exceptionRecord{Code: status(a.status), Flags: noncontinuable}, 0)
}

func dbgBreakPoint(t *Thread, _ none) { t.raiseInCaller(&exceptionRecord{Code: statusBreakpoint}, 0) }

func rtlUnwind(t *Thread, a struct {
	frame, target ptr
	exception     exceptionPtr
	result        opaque
}) {
	t.unwindTo(uint32(a.frame), uint32(a.target), ptr(a.exception), uint32(a.result))
}

func rtlCaptureContext(t *Thread, a struct{ contextOut ptr }) {
	t.writeContext(a.contextOut, &t.State, uint32(t.LR))
}

func rtlLookupFunctionEntry(t *Thread, a addressArgs) ptr {
	if f, ok := t.k.functionAt(uint32(a.address)); ok {
		return ptr(f.Entry)
	}
	return 0
}

// rtlVirtualUnwind returns the address of the call in the caller.
func rtlVirtualUnwind(t *Thread, a struct{ pc, function, context, inFunctionOut, establisherOut ptr }) ptr {
	k, s := t.k, t.State
	t.probe(a.function, 8, mem.Read)
	t.probe(a.context, contextSize, mem.Read)
	k.loadContext(a.context, &s)
	inBody := frames.Read(k.memory(), uint32(a.function)).Step(k.memory(), uint32(a.pc), &s)
	t.writeContext(a.context, &s, s.PC)
	t.write8(a.inFunctionOut, uint8(truth(inBody)))
	t.write32(a.establisherOut, uint32(s.GPR[1]))
	return ptr(s.LR) - 4
}

// rtlCaptureStackBackTrace stores return addresses, and their sum as a hash.
func rtlCaptureStackBackTrace(t *Thread, a struct {
	skip, count       uint32
	traceOut, hashOut ptr
}) uint32 {
	sites := t.Backtrace()
	sites = sites[min(a.skip, uint32(len(sites))):]
	sites = sites[:min(a.count, uint32(len(sites)))]
	var hash uint32
	for i := range sites {
		sites[i] += 4
		hash += sites[i]
	}
	t.writeStruct(a.traceOut, sites)
	t.writeOptional(a.hashOut, hash)
	return uint32(len(sites))
}

// rtlGetCallersAddress gives where its caller returns to, and where that returns to, or null past the top.
func rtlGetCallersAddress(t *Thread, a struct{ callerOut, callersCallerOut ptr }) {
	sites := t.Backtrace()
	for i, out := range [...]ptr{a.callerOut, a.callersCallerOut} {
		if i+1 < len(sites) {
			t.writeOptional(out, sites[i+1]+4)
		} else {
			t.writeOptional(out, 0)
		}
	}
}
