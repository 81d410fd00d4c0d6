package kernel

func init() {
	const note = "The kernel allocates the object, whatever its type's routines."
	implement(
		partial("ObCreateObject", note, obCreateObject),
		full("ObInsertObject", obInsertObject),
	)
}

// OBJECT_TYPE.
const (
	typeClose  = 0x08
	typeDelete = 0x0C
	// typeWaitable holds the address of what a wait uses, or its offset in the body.
	typeWaitable = 0x14
)

// titleObject is an object of a type that the title defines. Its body is the
// title's, so a dispatcher header there is wrapped like any other.
type titleObject struct {
	Header
	typ ptr
}

func (o *titleObject) Details() map[string]any { return map[string]any{"object_type": Address(o.typ)} }

// waitableAt returns the address of the dispatcher header that stands for o.
func (o *titleObject) waitableAt() objectPtr {
	at := ptr(o.k.peek32(o.typ + typeWaitable))
	if at < nullGuard {
		at += o.body()
	}
	return objectPtr(at)
}

// callRoutine calls one of the type's routines, if it has it.
func (o *titleObject) callRoutine(offset ptr, args ...uint32) {
	if routine, t := o.k.peek32(o.typ+offset), o.k.current; routine != 0 && t != nil && !t.exited {
		t.call(routine, args...)
	}
}

// closing tells the type how many handles there were.
func (o *titleObject) closing() { o.callRoutine(typeClose, o.Pointer, uint32(o.handles+1)) }

func (o *titleObject) destroy() {
	delete(o.k.executive.titleObjects, o.body())
	o.callRoutine(typeDelete, o.Pointer)
}

func obCreateObject(t *Thread, a struct {
	typ       ptr
	name      attributesPtr
	size      uint32
	objectOut ptr
}) status {
	k, o := t.k, &titleObject{typ: a.typ}
	t.read32(a.typ + typeWaitable)
	_, name := t.readAttributes(a.name)
	if !k.allocateObject(o, 0, name, a.size) {
		return t.returnReference(a.objectOut, nil, statusInsufficientResources)
	}
	delete(k.objects.byPointer, o.body())
	if k.executive.titleObjects == nil {
		k.executive.titleObjects = map[ptr]*titleObject{}
	}
	k.executive.titleObjects[o.body()] = o
	k.announce(o)
	return t.returnReference(a.objectOut, o, statusSuccess)
}

// obInsertObject trades the creator's reference for a handle.
func obInsertObject(t *Thread, a struct {
	object     bodyPtr
	_          uint32 // the attributes, which ObCreateObject has had
	references uint16
	handleOut  ptr
}) status {
	k := t.k
	o := k.executive.titleObjects[ptr(a.object)]
	if o == nil {
		return statusInvalidParameter
	}
	s := statusObjectNameCollision
	if k.named(o.Name) == nil {
		s = t.returnHandle(a.handleOut, o)
	}
	if !s.failed() {
		k.publish(o)
		for range a.references {
			o.reference()
		}
	}
	obDereferenceObject(t, struct{ object bodyPtr }{a.object})
	return s
}
