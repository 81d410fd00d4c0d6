package kernel

import "github.com/xeparity/xeparity/emu/abi"

// TitleObject is an object of a type that the title defines. Its body is the
// title's, so a dispatcher header there is wrapped like any other.
type TitleObject struct {
	Header
	typ abi.Ptr
}

// Details implements Object.
func (o *TitleObject) Details() map[string]any { return map[string]any{"object_type": Address(o.typ)} }

// waitableAt returns the address of the dispatcher header that stands for o.
func (o *TitleObject) waitableAt() abi.ObjectPtr {
	at := abi.Ptr(o.k.Peek32(o.typ + abi.TypeWaitable))
	if at < abi.NullGuard {
		at += o.Body()
	}
	return abi.ObjectPtr(at)
}

// callRoutine calls one of the type's routines, if it has it.
func (o *TitleObject) callRoutine(offset abi.Ptr, args ...uint32) {
	if routine, t := o.k.Peek32(o.typ+offset), o.k.current; routine != 0 && t != nil && !t.exited {
		t.Call(routine, args...)
	}
}

// closing tells the type how many handles there were.
func (o *TitleObject) closing() { o.callRoutine(abi.TypeClose, o.Pointer, uint32(o.handles+1)) }

// Destroy implements Destroyer.
func (o *TitleObject) Destroy() {
	delete(o.k.objects.titleObjects, o.Body())
	o.callRoutine(abi.TypeDelete, o.Pointer)
}

// CreateTitleObject makes an object of the OBJECT_TYPE at typ, with no handle or reference yet.
func (k *Kernel) CreateTitleObject(typ abi.Ptr, name string, size uint32) (*TitleObject, abi.Status) {
	o := &TitleObject{typ: typ}
	if !k.allocateObject(o, 0, name, size) {
		return nil, abi.StatusInsufficientResources
	}
	delete(k.objects.byPointer, o.Body())
	k.objects.titleObjects[o.Body()] = o
	k.announce(o)
	return o, abi.StatusSuccess
}
