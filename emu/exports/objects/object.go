package objects

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addObject(table *kernel.Table) {
	table.Add(
		row.Full("NtClose", ntClose),
		row.Full("NtDuplicateObject", ntDuplicateObject),
		row.Full("ObReferenceObject", row.Proc(obReferenceObject)),
		row.Full("ObDereferenceObject", row.Proc(obDereferenceObject)),
		row.Full("ObReferenceObjectByHandle", obReferenceObjectByHandle),
		row.Partial("ObReferenceObjectByName", "Finds no devices, links or directories.", obReferenceObjectByName),
		row.Partial("ObOpenObjectByName", "Finds no devices, links or directories.", obOpenObjectByName),
		row.Full("ObOpenObjectByPointer", obOpenObjectByPointer),
		row.Full("ObLookupThreadByThreadId", obLookupThreadByThreadID),
		row.Full("ObLookupAnyThreadByThreadId", obLookupThreadByThreadID),
		row.Full("ObIsTitleObject", obIsTitleObject),

		typeVariable("ExThreadObjectType", abi.ThreadObjectType, 0x65726854),
		typeVariable("ExEventObjectType", abi.EventObjectType, 0x76657645),
		typeVariable("ExMutantObjectType", abi.MutantObjectType, 0x6174754D),
		typeVariable("ExSemaphoreObjectType", abi.SemaphoreObjectType, 0x616D6553),
		typeVariable("ExTimerObjectType", abi.TimerObjectType, 0x656D6954),
		typeVariable("IoCompletionObjectType", abi.CompletionObjectType, 0x706D6F43),
		typeVariable("IoDeviceObjectType", abi.DeviceObjectType, 0x69766544),
		typeVariable("IoFileObjectType", abi.FileObjectType, 0x656C6946),
		typeVariable("ObDirectoryObjectType", abi.DirectoryObjectType, 0x65726944),
		typeVariable("ObSymbolicLinkObjectType", abi.LinkObjectType, 0x626D7953),
	)
}

// typeVariable is the row of an OBJECT_TYPE, of which only the pool tag is filled in.
func typeVariable(name string, addr abi.Ptr, tag uint32) kernel.Export {
	return row.Variable(name, func(k *kernel.Kernel) uint32 { return k.Place(addr+abi.TypePoolTag, tag) - abi.TypePoolTag })
}

func obReferenceObject(t *kernel.Thread, a struct{ object abi.BodyPtr }) {
	if o := t.Kernel().ByBody(a.object); o != nil {
		kernel.Reference(o)
	}
}

func obDereferenceObject(t *kernel.Thread, a struct{ object abi.BodyPtr }) {
	if o := t.Kernel().ByBody(a.object); o != nil {
		kernel.Dereference(o)
	}
}

// checkType accepts any object for a null type. absent is the status for no object.
func checkType(o kernel.Object, typ abi.Ptr, absent abi.Status) abi.Status {
	switch {
	case o == nil:
		return absent
	case typ != 0 && typ != kernel.TypeAddress(o):
		return abi.StatusObjectTypeMismatch
	}
	return abi.StatusSuccess
}

// returnReference writes the address of o at out, or null if s is a failure.
func returnReference(t *kernel.Thread, out abi.Ptr, o kernel.Object, s abi.Status) abi.Status {
	if s.Failed() {
		t.Write32(out, 0)
		return s
	}
	t.Write32(out, o.Head().Pointer)
	kernel.Reference(o)
	return s
}

func obReferenceObjectByHandle(t *kernel.Thread, a struct {
	handle         abi.Handle
	typ, objectOut abi.Ptr
}) abi.Status {
	o := t.ByHandle(a.handle)
	return returnReference(t, a.objectOut, o, checkType(o, a.typ, abi.StatusInvalidHandle))
}

func obReferenceObjectByName(t *kernel.Thread, a struct {
	name      abi.ANSIPtr
	_         uint32 // attributes
	typ       abi.Ptr
	_         uint32 // the parse context
	objectOut abi.Ptr
}) abi.Status {
	o := t.Kernel().Named(t.ReadANSI(a.name))
	return returnReference(t, a.objectOut, o, checkType(o, a.typ, abi.StatusObjectNameNotFound))
}

func obOpenObjectByName(t *kernel.Thread, a struct {
	name      abi.AttributesPtr
	typ       abi.Ptr
	_         uint32 // the parse context
	handleOut abi.Ptr
}) abi.Status {
	if a.name == 0 {
		return abi.StatusInvalidParameter
	}
	_, name := t.ReadAttributes(a.name)
	if name == "" {
		return abi.StatusObjectNameInvalid
	}
	o := t.Kernel().Named(name)
	if s := checkType(o, a.typ, abi.StatusObjectNameNotFound); s.Failed() {
		return s
	}
	return t.ReturnHandle(a.handleOut, o)
}

// obOpenObjectByPointer also opens a dispatcher object in the guest's own memory, as Xenia does.
func obOpenObjectByPointer(t *kernel.Thread, a struct {
	object    abi.ObjectPtr
	handleOut abi.Ptr
}) abi.Status {
	o := t.Kernel().ByBody(abi.BodyPtr(a.object))
	if o == nil {
		o = t.ByPointer(a.object)
	}
	if o == nil {
		return abi.StatusInvalidParameter
	}
	return t.ReturnHandle(a.handleOut, o)
}

func obLookupThreadByThreadID(t *kernel.Thread, a struct {
	id        abi.Opaque
	threadOut abi.Ptr
}) abi.Status {
	if found := t.Kernel().ThreadByID(uint32(a.id)); found != nil {
		return returnReference(t, a.threadOut, found, abi.StatusSuccess)
	}
	return returnReference(t, a.threadOut, nil, abi.StatusInvalidParameter)
}

func obIsTitleObject(t *kernel.Thread, a struct{ object abi.BodyPtr }) uint32 {
	o := t.Kernel().ByBody(a.object)
	if thread, ok := o.(*kernel.Thread); ok {
		return abi.Bit(t.Kernel().Peek8(thread.Body()+abi.KThreadProcessType) == abi.TitleProcess)
	}
	return abi.Bit(o != nil)
}

func ntDuplicateObject(t *kernel.Thread, a struct {
	handle    abi.Handle
	handleOut abi.Ptr
	options   abi.Flags
}) abi.Status {
	return Duplicate(t, a.handle, a.handleOut, a.options)
}

// Duplicate writes a further handle to h's object at out, unless that is null.
func Duplicate(t *kernel.Thread, h abi.Handle, out abi.Ptr, options abi.Flags) abi.Status {
	const closeSource = 1
	o, s := kernel.ObjectByHandle[kernel.Object](t, h)
	if s.Failed() {
		return s
	}
	if out != 0 {
		s = t.ReturnHandle(out, o)
	}
	if options&closeSource != 0 {
		t.CloseHandle(h)
	}
	return s
}

func ntClose(t *kernel.Thread, a struct{ handle abi.Handle }) abi.Status {
	return t.CloseHandle(a.handle)
}
