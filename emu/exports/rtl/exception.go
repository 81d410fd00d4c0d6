package rtl

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
)

func addException(table *kernel.Table) {
	const note = "Does not go up past a callback, such as an APC or a DLL's entry point."
	table.Add(
		row.Partial("RtlRaiseException", note, row.Proc(rtlRaiseException)),
		row.Partial("RtlRaiseStatus", note, row.Proc(rtlRaiseStatus)),
		row.Partial("RtlUnwind", note, row.Proc(rtlUnwind)),
		row.Partial("RtlUnwind2", note, row.Proc(rtlUnwind)),
		row.Full("__C_specific_handler", row.Proc(cSpecificHandler)),
		row.Full("DbgBreakPoint", row.Proc(dbgBreakPoint)),
		row.Full("DbgBreakPointWithStatus", row.Proc(dbgBreakPoint)),
		row.Full("RtlCaptureContext", row.Proc(rtlCaptureContext)),
		row.Full("RtlLookupFunctionEntry", rtlLookupFunctionEntry),
		row.Partial("RtlVirtualUnwind", "Does not fill the context pointers.", rtlVirtualUnwind),
		row.Full("RtlCaptureStackBackTrace", rtlCaptureStackBackTrace),
		row.Full("RtlGetCallersAddress", row.Proc(rtlGetCallersAddress)),
	)
}

func rtlRaiseException(t *kernel.Thread, a struct{ exception abi.ExceptionPtr }) {
	const namesThread = 0x406D1388
	var record abi.ExceptionRecord
	t.ReadStruct(abi.Ptr(a.exception), &record)
	if record.Code == namesThread {
		nameThread(t, abi.Ptr(record.Information[1]), record.Information[2])
	} else {
		t.RaiseInCaller(&record, abi.Ptr(a.exception))
	}
}

// nameThread takes the exception as a debugger would. Some titles pass a name that they have freed.
func nameThread(t *kernel.Thread, name abi.Ptr, id uint32) {
	const self, longestName = 0xFFFFFFFF, 64
	if id == self {
		id = t.ID
	}
	text, _ := t.Kernel().PeekText(name, abi.NarrowChars, longestName)
	for i, c := range text {
		if c < ' ' || c > '~' {
			text[i] = '?'
		}
	}
	if named := t.Kernel().ThreadByID(id); named != nil {
		named.Label = string(abi.NarrowChars.Encode(text))
	}
}

func rtlRaiseStatus(t *kernel.Thread, a struct{ status abi.Flags }) {
	t.RaiseInCaller(&abi.ExceptionRecord{Code: abi.Status(a.status), Flags: abi.Noncontinuable}, 0)
}

func dbgBreakPoint(t *kernel.Thread, _ row.None) {
	t.RaiseInCaller(&abi.ExceptionRecord{Code: abi.StatusBreakpoint}, 0)
}

func rtlUnwind(t *kernel.Thread, a struct {
	frame, target abi.Ptr
	exception     abi.ExceptionPtr
	result        abi.Opaque
}) {
	t.UnwindTo(uint32(a.frame), uint32(a.target), abi.Ptr(a.exception), uint32(a.result))
}

func rtlCaptureContext(t *kernel.Thread, a struct{ contextOut abi.Ptr }) {
	t.WriteContext(a.contextOut, &t.State, uint32(t.LR))
}

func rtlLookupFunctionEntry(t *kernel.Thread, a struct{ address abi.Ptr }) abi.Ptr {
	return t.Kernel().FunctionEntry(uint32(a.address))
}

// rtlVirtualUnwind returns the address of the call in the caller.
func rtlVirtualUnwind(t *kernel.Thread, a struct{ pc, function, context, inFunctionOut, establisherOut abi.Ptr }) abi.Ptr {
	k, s := t.Kernel(), t.State
	t.Probe(a.function, 8, mem.Read)
	t.Probe(a.context, abi.ContextSize, mem.Read)
	k.LoadContext(a.context, &s)
	inBody := k.UnwindFrame(a.function, uint32(a.pc), &s)
	t.WriteContext(a.context, &s, s.PC)
	t.Write8(a.inFunctionOut, uint8(abi.Bit(inBody)))
	t.Write32(a.establisherOut, uint32(s.GPR[1]))
	return abi.Ptr(s.LR) - 4
}

// rtlCaptureStackBackTrace stores return addresses, and their sum as a hash.
func rtlCaptureStackBackTrace(t *kernel.Thread, a struct {
	skip, count       uint32
	traceOut, hashOut abi.Ptr
}) uint32 {
	sites := t.Backtrace()
	sites = sites[min(a.skip, uint32(len(sites))):]
	sites = sites[:min(a.count, uint32(len(sites)))]
	var hash uint32
	for i := range sites {
		sites[i] += 4
		hash += sites[i]
	}
	t.WriteStruct(a.traceOut, sites)
	t.WriteOptional(a.hashOut, hash)
	return uint32(len(sites))
}

// rtlGetCallersAddress gives where its caller returns to, and where that returns to, or null past the top.
func rtlGetCallersAddress(t *kernel.Thread, a struct{ callerOut, callersCallerOut abi.Ptr }) {
	sites := t.Backtrace()
	for i, out := range [...]abi.Ptr{a.callerOut, a.callersCallerOut} {
		if i+1 < len(sites) {
			t.WriteOptional(out, sites[i+1]+4)
		} else {
			t.WriteOptional(out, 0)
		}
	}
}

func cSpecificHandler(t *kernel.Thread, a struct{ record, establisher, context, dispatcher abi.Ptr }) {
	t.RunScopes(a.record, a.establisher, a.context, a.dispatcher)
}
