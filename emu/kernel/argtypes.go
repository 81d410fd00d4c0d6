package kernel

// Argument types that are not logged as resolved, since an allocator or a
// clock may have chosen their values.
type (
	ptr    uint32 // a guest address
	opaque uint32 // a context value, which may be an address
)

// flags is a word of bits.
type flags uint32

func (flags) resolve(t *Thread, raw uint64, arg *Arg) bool { return number(Word).resolve(t, raw, arg) }

// boolean is NT's BOOLEAN, of which only the low byte counts.
type boolean uint8

func (boolean) resolve(t *Thread, raw uint64, arg *Arg) bool {
	return number(Unsigned).resolve(t, min(raw, 1), arg)
}

// truth returns 1 or 0, as the guest spells them.
func truth(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// handle names an object in the handle table.
type handle uint32

func (handle) resolve(t *Thread, raw uint64, arg *Arg) bool {
	o := t.byHandle(handle(raw))
	if o == nil {
		return raw != 0 && arg.setText("invalid handle")
	}
	arg.Kind, arg.Ref.Object = OneObject, o
	return true
}

// objectPtr is the address of an object's body or of a dispatcher header.
type objectPtr uint32

func (objectPtr) resolve(t *Thread, raw uint64, arg *Arg) bool {
	p := ptr(raw)
	arg.Kind, arg.Ref = OneObject, Ref{Object: t.k.known(p), Pointer: uint32(p)}
	if arg.Ref.Object != nil {
		return true
	}
	kind, ok := t.k.dispatcherKindAt(p)
	arg.Ref.Type = kind.objectType
	return ok
}

// sizePtr is the address of a size that the call reads and then updates.
type sizePtr uint32

func (sizePtr) resolve(t *Thread, raw uint64, arg *Arg) bool {
	return number(Unsigned).resolve(t, uint64(t.k.peek32(ptr(raw))), arg)
}

// timeout is an NT timeout.
type timeout int64

func (timeout) resolve(t *Thread, raw uint64, arg *Arg) bool {
	if int64(raw) > 0 {
		return arg.setText("absolute")
	}
	return signed(0).resolve(t, raw, arg)
}

// timeoutPtr is the address of an NT timeout, or null for none.
type timeoutPtr uint32

func (timeoutPtr) resolve(t *Thread, raw uint64, arg *Arg) bool {
	if raw == 0 {
		return arg.setText("forever")
	}
	return timeout(0).resolve(t, t.k.peek64(ptr(raw)), arg)
}

// stringPtr is the address of bytes that end in a zero.
type stringPtr uint32

func (stringPtr) resolve(t *Thread, raw uint64, arg *Arg) bool {
	text, ok := t.k.terminated(ptr(raw), narrowChars, maxString)
	return ok && arg.setText(string(narrowChars.encode(text)))
}

// ansiPtr is the address of an ANSI_STRING.
type ansiPtr uint32

func (ansiPtr) resolve(t *Thread, raw uint64, arg *Arg) bool {
	text, ok := t.k.ansiString(ptr(raw))
	return ok && arg.setText(text)
}

// attributesPtr is the address of an OBJECT_ATTRIBUTES, or null. It is logged as the name there.
type attributesPtr uint32

// objectAttributes is OBJECT_ATTRIBUTES.
type objectAttributes struct {
	Root  handle
	Name  ansiPtr
	Flags uint32
}

func (attributesPtr) resolve(t *Thread, raw uint64, arg *Arg) bool {
	return raw != 0 && ansiPtr(0).resolve(t, uint64(t.k.peek32(ptr(raw)+4)), arg)
}

// readAttributes returns the attributes at p and the name that they hold, both empty for null.
func (t *Thread) readAttributes(p attributesPtr) (a objectAttributes, name string) {
	if p != 0 {
		t.readStruct(ptr(p), &a)
	}
	if a.Name != 0 {
		name = t.readANSI(a.Name)
	}
	return a, name
}
