package kernel

func init() {
	implement(
		full("NtClose", ntClose),
		full("NtDuplicateObject", ntDuplicateObject),
		full("ObReferenceObject", proc(obReferenceObject)),
		full("ObDereferenceObject", proc(obDereferenceObject)),
		full("ObReferenceObjectByHandle", obReferenceObjectByHandle),
		partial("ObReferenceObjectByName", "Finds no devices, links or directories.", obReferenceObjectByName),
		partial("ObOpenObjectByName", "Finds no devices, links or directories.", obOpenObjectByName),
		full("ObOpenObjectByPointer", obOpenObjectByPointer),
		full("ObLookupThreadByThreadId", obLookupThreadByThreadID),
		full("ObLookupAnyThreadByThreadId", obLookupThreadByThreadID),
		full("ObIsTitleObject", obIsTitleObject),
	)
}

// bodyPtr is the address of an object's body. Unlike an objectPtr, it never wraps a header.
type bodyPtr uint32

func (bodyPtr) resolve(t *Thread, raw uint64, arg *Arg) bool {
	arg.Kind, arg.Ref = OneObject, Ref{Object: t.k.byBody(bodyPtr(raw)), Pointer: uint32(raw)}
	return arg.Ref.Object != nil
}

// byBody returns the object that the kernel made at p, or nil.
func (k *Kernel) byBody(p bodyPtr) Object {
	if o := k.executive.titleObjects[ptr(p)]; o != nil {
		return o
	}
	if o := k.objects.byPointer[ptr(p)]; o != nil && !o.Head().Wrapped {
		return o
	}
	return nil
}

// reference is retain on the guest's behalf. Its references are counted apart,
// so that one dereference too many cannot take the kernel's own.
func (h *Header) reference() {
	h.guestRefs++
	h.refs++
}

func obReferenceObject(t *Thread, a struct{ object bodyPtr }) {
	if o := t.k.byBody(a.object); o != nil {
		o.Head().reference()
	}
}

func obDereferenceObject(t *Thread, a struct{ object bodyPtr }) {
	if o := t.k.byBody(a.object); o != nil && o.Head().guestRefs > 0 {
		o.Head().guestRefs--
		release(o)
	}
}

// typeAddress returns the address of o's OBJECT_TYPE, or 0.
func typeAddress(o Object) ptr {
	if made, ok := o.(*titleObject); ok {
		return made.typ
	}
	for i := range objectKinds {
		if typ := objectKinds[i].typ; typ != 0 && typ == o.Head().Type {
			return objectTypeAddress(i)
		}
	}
	return 0
}

// checkType accepts any object for a null type. absent is the status for no object.
func checkType(o Object, typ ptr, absent status) status {
	switch {
	case o == nil:
		return absent
	case typ != 0 && typ != typeAddress(o):
		return statusObjectTypeMismatch
	}
	return statusSuccess
}

// returnReference writes the address of o at out, or null if s is a failure.
func (t *Thread) returnReference(out ptr, o Object, s status) status {
	if s.failed() {
		t.write32(out, 0)
		return s
	}
	t.write32(out, o.Head().Pointer)
	o.Head().reference()
	return s
}

func obReferenceObjectByHandle(t *Thread, a struct {
	handle         handle
	typ, objectOut ptr
}) status {
	o := t.byHandle(a.handle)
	return t.returnReference(a.objectOut, o, checkType(o, a.typ, statusInvalidHandle))
}

func obReferenceObjectByName(t *Thread, a struct {
	name      ansiPtr
	_         uint32 // attributes
	typ       ptr
	_         uint32 // the parse context
	objectOut ptr
}) status {
	o := t.k.named(t.readANSI(a.name))
	return t.returnReference(a.objectOut, o, checkType(o, a.typ, statusObjectNameNotFound))
}

func obOpenObjectByName(t *Thread, a struct {
	name      attributesPtr
	typ       ptr
	_         uint32 // the parse context
	handleOut ptr
}) status {
	_, name := t.readAttributes(a.name)
	if name == "" {
		return statusObjectNameInvalid
	}
	o := t.k.named(name)
	if s := checkType(o, a.typ, statusObjectNameNotFound); s.failed() {
		return s
	}
	return t.returnHandle(a.handleOut, o)
}

// obOpenObjectByPointer also opens a dispatcher object in the guest's own memory, as Xenia does.
func obOpenObjectByPointer(t *Thread, a struct {
	object    objectPtr
	handleOut ptr
}) status {
	o := t.k.byBody(bodyPtr(a.object))
	if o == nil {
		o = t.byPointer(a.object)
	}
	if o == nil {
		return statusInvalidParameter
	}
	return t.returnHandle(a.handleOut, o)
}

// obLookupThreadByThreadID finds a thread for as long as anything refers to it, even after its exit.
func obLookupThreadByThreadID(t *Thread, a struct {
	id        opaque
	threadOut ptr
}) status {
	if found := t.k.objects.threads[uint32(a.id)]; found != nil {
		return t.returnReference(a.threadOut, found, statusSuccess)
	}
	return t.returnReference(a.threadOut, nil, statusInvalidParameter)
}

func obIsTitleObject(t *Thread, a struct{ object bodyPtr }) uint32 {
	o := t.k.byBody(a.object)
	if thread, ok := o.(*Thread); ok {
		return truth(t.k.peek8(thread.body()+kthreadProcessType) == titleProcess)
	}
	return truth(o != nil)
}

func ntDuplicateObject(t *Thread, a struct {
	handle    handle
	handleOut ptr
	options   flags
}) status {
	const closeSource = 1
	o, s := lookup[Object](t, a.handle)
	if s.failed() {
		return s
	}
	if a.handleOut != 0 {
		s = t.returnHandle(a.handleOut, o)
	}
	if a.options&closeSource != 0 {
		t.closeHandle(a.handle)
	}
	return s
}

func ntClose(t *Thread, a struct{ handle handle }) status { return t.closeHandle(a.handle) }
