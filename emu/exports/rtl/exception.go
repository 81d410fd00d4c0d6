package rtl

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
)

func addException(table *kernel.Table) {
	table.Add(
		row.Full("RtlRaiseException", row.Proc(rtlRaiseException)),
		row.Full("RtlRaiseStatus", row.Proc(rtlRaiseStatus)),
		row.Full("RtlUnwind", row.Proc(rtlUnwind)),
		row.Full("RtlUnwind2", row.Proc(rtlUnwind)),
		row.Full("__C_specific_handler", row.Proc(cSpecificHandler)),
		row.Full("DbgBreakPoint", row.Proc(dbgBreakPoint)),
		row.Full("DbgBreakPointWithStatus", row.Proc(dbgBreakPoint)),
		row.Full("DebugBreak", row.Proc(dbgBreakPoint)),
		row.Full("RaiseException", row.Proc(raiseException)),
		row.Partial("SetUnhandledExceptionFilter", "Only UnhandledExceptionFilter calls it.", setUnhandledExceptionFilter),
		row.Full("UnhandledExceptionFilter", unhandledExceptionFilter),
		row.Full("RtlCaptureContext", row.Proc(rtlCaptureContext)),
		row.Full("RtlLookupFunctionEntry", rtlLookupFunctionEntry),
		row.Partial("RtlVirtualUnwind", "Does not fill the context pointers.", rtlVirtualUnwind),
		row.Full("RtlCaptureStackBackTrace", rtlCaptureStackBackTrace),
		row.Full("RtlGetCallersAddress", row.Proc(rtlGetCallersAddress)),
	)
}

func rtlRaiseException(t *kernel.Thread, a struct{ exception abi.ExceptionPtr }) {
	var record abi.ExceptionRecord
	t.ReadStruct(abi.Ptr(a.exception), &record)
	raise(t, &record, abi.Ptr(a.exception))
}

func raiseException(t *kernel.Thread, a struct {
	code, flags abi.Flags
	count       uint32
	parameters  abi.Ptr
}) {
	record := abi.ExceptionRecord{Code: abi.Status(a.code), Flags: uint32(a.flags & abi.Noncontinuable)}
	if a.parameters != 0 {
		record.Count = min(a.count, uint32(len(record.Information)))
		t.ReadStruct(a.parameters, record.Information[:record.Count])
	}
	raise(t, &record, 0)
}

func raise(t *kernel.Thread, record *abi.ExceptionRecord, p abi.Ptr) {
	const namesThread = 0x406D1388
	if record.Code == namesThread {
		nameThread(t, abi.Ptr(record.Information[1]), record.Information[2])
	} else {
		t.RaiseInCaller(record, p)
	}
}

func setUnhandledExceptionFilter(t *kernel.Thread, a struct{ filter abi.Ptr }) abi.Ptr {
	s := kernel.ServiceOf[*service](t.Kernel())
	former := s.filter
	s.filter = a.filter
	return former
}

// unhandledExceptionFilter gives the filter's verdict, or with none has the search go on.
func unhandledExceptionFilter(t *kernel.Thread, a struct{ pointers abi.Ptr }) uint32 {
	if filter := kernel.ServiceOf[*service](t.Kernel()).filter; filter != 0 {
		return t.Call(uint32(filter), uint32(a.pointers))
	}
	return 0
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
	t.WriteContext(a.contextOut, t.State, uint32(t.LR))
}

func rtlLookupFunctionEntry(t *kernel.Thread, a struct{ address abi.Ptr }) abi.Ptr {
	return t.Kernel().FunctionEntry(uint32(a.address))
}

// rtlVirtualUnwind returns the address of the call in the caller.
func rtlVirtualUnwind(t *kernel.Thread, a struct{ pc, function, context, inFunctionOut, establisherOut abi.Ptr }) abi.Ptr {
	k, s := t.Kernel(), *t.State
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
