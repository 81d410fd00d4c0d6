package objects

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addTitleObject(table *kernel.Table) {
	const note = "The kernel allocates the object, whatever its type's routines."
	table.Add(
		row.Partial("ObCreateObject", note, obCreateObject),
		row.Full("ObInsertObject", obInsertObject),
	)
}

func obCreateObject(t *kernel.Thread, a struct {
	typ       abi.Ptr
	name      abi.AttributesPtr
	size      uint32
	objectOut abi.Ptr
}) abi.Status {
	t.Read32(a.typ + abi.TypeWaitable)
	_, name := t.ReadAttributes(a.name)
	o, s := t.Kernel().CreateTitleObject(a.typ, name, a.size)
	return returnReference(t, a.objectOut, o, s)
}

// obInsertObject trades the creator's reference for a handle.
func obInsertObject(t *kernel.Thread, a struct {
	object     abi.BodyPtr
	_          uint32 // the attributes, which ObCreateObject has had
	references uint16
	handleOut  abi.Ptr
}) abi.Status {
	k := t.Kernel()
	o, ok := k.ByBody(a.object).(*kernel.TitleObject)
	if !ok {
		return abi.StatusInvalidParameter
	}
	s := abi.StatusObjectNameCollision
	if k.Named(o.Name) == nil {
		s = t.ReturnHandle(a.handleOut, o)
	}
	if !s.Failed() {
		k.Publish(o)
		for range a.references {
			kernel.Reference(o)
		}
	}
	obDereferenceObject(t, struct{ object abi.BodyPtr }{a.object})
	return s
}
