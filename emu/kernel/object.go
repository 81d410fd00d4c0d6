package kernel

import (
	"fmt"
	"maps"
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/vfs"
)

// ObjectType is the code that logs and snapshots give an object's type.
type ObjectType uint32

// The object types.
const (
	EventType ObjectType = iota + 1
	MutantType
	SemaphoreType
	TimerType
	ThreadType
	FileType
	IOCompletionType
	ModuleType
	EnumeratorType
	ListenerType
)

// Object is a kernel object. Each type embeds a Header.
type Object interface {
	waitable
	Head() *Header
	// Details is the object's state, for snapshots and digests. Values are
	// bools, strings, integers, Addresses, and slices of those.
	Details() map[string]any
}

// Address is a word in Details that reads best in hex.
type Address uint32

// A Destroyer is an object that has something to undo when its last reference goes.
type Destroyer interface{ Destroy() }

// A closer is told each time that it has lost a handle.
type closer interface{ closing() }

// Header is what all objects have.
type Header struct {
	Serial uint64 // counts objects in order of creation
	Type   ObjectType
	Name   string
	Handle uint32 // the first that it was given, or 0
	// Pointer is its body in guest memory, which starts with a dispatcher header.
	Pointer uint32
	// Wrapped is set when the guest owns that memory and the kernel only came upon it.
	Wrapped bool
	// SignalledBy is the thread that last signalled it, or 0, and SignalledAt its call site.
	SignalledBy, SignalledAt uint32

	k         *Kernel
	handles   int
	refs      int // handles, waits and all other holders
	guestRefs int // those of them that the guest holds by pointer
	waiters   []*Thread
}

// Head returns h.
func (h *Header) Head() *Header { return h }

// Kernel returns the kernel that the object belongs to.
func (h *Header) Kernel() *Kernel { return h.k }

// Body returns Pointer as an address.
func (h *Header) Body() abi.Ptr { return abi.Ptr(h.Pointer) }

// The header that precedes a body that the kernel allocated.
const (
	objectHeaderSize = 0x18
	objectTypeBefore = 0x08 // how far before the body its OBJECT_TYPE's address is
)

type objectTable struct {
	serial       uint64
	live         map[uint64]Object
	byPointer    map[abi.Ptr]Object
	byName       map[string]Object  // by vfs.Fold
	threads      map[uint32]*Thread // by id
	titleObjects map[abi.Ptr]*TitleObject
	handles      []Object  // by slot; slot 0 is never given out
	free         freeSlots // those below len(handles)
	host         []Object  // the kernel's own modules, by slot
}

func newObjectTable() objectTable {
	return objectTable{
		live:         map[uint64]Object{},
		byPointer:    map[abi.Ptr]Object{},
		byName:       map[string]Object{},
		threads:      map[uint32]*Thread{},
		titleObjects: map[abi.Ptr]*TitleObject{},
		handles:      []Object{nil},
		host:         []Object{nil},
	}
}

// Objects returns every live object, in order of creation.
func (k *Kernel) Objects() []Object {
	objects := make([]Object, 0, len(k.objects.live))
	for _, serial := range slices.Sorted(maps.Keys(k.objects.live)) {
		objects = append(objects, k.objects.live[serial])
	}
	return objects
}

// describeObjects adds to d what decides when objects go, and whom they wake.
func (k *Kernel) describeObjects(d map[string]any) {
	var state []byte
	for _, o := range k.Objects() {
		h := o.Head()
		state = fmt.Append(state, h.Serial, h.guestRefs, k.Named(h.Name) == o)
		for _, t := range h.waiters {
			state = fmt.Appendf(state, " %d", t.ID)
		}
		state = append(state, '\n')
	}
	var due []uint64
	for _, a := range k.timers.alarms {
		due = append(due, a.due)
	}
	slices.Sort(due)
	d["objects"], d["alarms"] = string(state), due
}

// CreateObject makes o an object with a zeroed body of so many bytes, at least a
// dispatcher header's, and a first handle.
func (k *Kernel) CreateObject(o Object, typ ObjectType, name string, size uint32) (abi.Handle, abi.Status) {
	if k.handlesExhausted() {
		return 0, abi.StatusInsufficientResources
	}
	if !k.allocateObject(o, typ, name, size) {
		return 0, abi.StatusNoMemory
	}
	first := k.openHandle(o)
	o.Head().Handle = uint32(first)
	k.announce(o)
	return first, abi.StatusSuccess
}

func (k *Kernel) allocateObject(o Object, typ ObjectType, name string, size uint32) bool {
	block := k.Allocate(objectHeaderSize + min(max(size, abi.DispatcherSize), mem.PhysicalSize))
	if block == 0 {
		return false
	}
	h := o.Head()
	h.Name, h.Pointer = name, uint32(block+objectHeaderSize)
	k.register(o, typ)
	k.Poke32(h.Body()-objectTypeBefore, uint32(TypeAddress(o)))
	return true
}

func (k *Kernel) register(o Object, typ ObjectType) {
	h := o.Head()
	k.objects.serial++
	h.k, h.Type, h.Serial = k, typ, k.objects.serial
	k.objects.live[h.Serial], k.objects.byPointer[h.Body()] = o, o
}

func (k *Kernel) announce(o Object) {
	if k.observer != nil {
		k.observer.Create(k.current, o)
	}
}

// Named returns the object that is shared under a name, or nil.
func (k *Kernel) Named(name string) Object { return k.objects.byName[vfs.Fold(name)] }

// Publish shares o under its name, if it has one, until its last handle is closed.
func (k *Kernel) Publish(o Object) {
	if name := o.Head().Name; name != "" {
		k.objects.byName[vfs.Fold(name)] = o
	}
}

// OpenOrCreate opens the object that has a name, or creates o and calls initialize.
func (k *Kernel) OpenOrCreate(name string, o Object, typ ObjectType, size uint32, initialize func()) (abi.Handle, abi.Status) {
	switch existing := k.Named(name); {
	case existing == nil:
	case existing.Head().Type != typ:
		return 0, abi.StatusObjectTypeMismatch
	case k.handlesExhausted():
		return 0, abi.StatusInsufficientResources
	default:
		return k.openHandle(existing), abi.StatusObjectNameExists
	}
	h, s := k.CreateObject(o, typ, name, size)
	if !s.Failed() {
		k.Publish(o)
		initialize()
	}
	return h, s
}

// CreateNamed serves the NtCreate calls of objects that may be shared by name.
func (t *Thread) CreateNamed(out abi.Ptr, attributes abi.AttributesPtr, o Object, typ ObjectType, size uint32, initialize func()) abi.Status {
	t.ProbeOptional(out)
	_, name := t.ReadAttributes(attributes)
	h, s := t.k.OpenOrCreate(name, o, typ, size, initialize)
	if !s.Failed() {
		t.WriteOptional(out, uint32(h))
	}
	return s
}

// Retain keeps o alive until a matching Release.
func Retain(o Object) { o.Head().refs++ }

// Release undoes a Retain, and destroys o after the last.
func Release(o Object) {
	h := o.Head()
	h.refs--
	if h.refs > 0 {
		return
	}
	if d, ok := o.(Destroyer); ok {
		d.Destroy()
	}
	k := h.k
	delete(k.objects.live, h.Serial)
	if k.objects.byPointer[h.Body()] == o {
		delete(k.objects.byPointer, h.Body())
	}
	if !h.Wrapped {
		k.Free(h.Body() - objectHeaderSize)
	}
	if k.observer != nil {
		k.observer.Destroy(o)
	}
}

// ByBody returns the object that the kernel made at p, or nil.
func (k *Kernel) ByBody(p abi.BodyPtr) Object {
	if o := k.objects.titleObjects[abi.Ptr(p)]; o != nil {
		return o
	}
	if o := k.objects.byPointer[abi.Ptr(p)]; o != nil && !o.Head().Wrapped {
		return o
	}
	return nil
}

// Reference is Retain on the guest's behalf. Its references are counted apart,
// so that one dereference too many cannot take the kernel's own.
func Reference(o Object) {
	o.Head().guestRefs++
	Retain(o)
}

// Dereference gives up one of the guest's references to o, if it has any.
func Dereference(o Object) {
	if h := o.Head(); h.guestRefs > 0 {
		h.guestRefs--
		Release(o)
	}
}

// TypeAddress returns the address of o's OBJECT_TYPE, or 0.
func TypeAddress(o Object) abi.Ptr {
	if made, ok := o.(*TitleObject); ok {
		return made.typ
	}
	return typeVariables[o.Head().Type]
}

var typeVariables = map[ObjectType]abi.Ptr{
	ThreadType: abi.ThreadObjectType, EventType: abi.EventObjectType, MutantType: abi.MutantObjectType, SemaphoreType: abi.SemaphoreObjectType,
	TimerType: abi.TimerObjectType, IOCompletionType: abi.CompletionObjectType, FileType: abi.FileObjectType,
}
