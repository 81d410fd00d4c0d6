package kernel

import (
	"fmt"
	"maps"
	"slices"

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

// A destroyer has something to undo when its last reference goes.
type destroyer interface{ destroy() }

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

func (h *Header) body() ptr { return ptr(h.Pointer) }

// The header that precedes a body that the kernel allocated.
const (
	objectHeaderSize = 0x18
	objectTypeBefore = 0x08 // how far before the body its OBJECT_TYPE's address is
)

type objectTable struct {
	serial    uint64
	live      map[uint64]Object
	byPointer map[ptr]Object
	byName    map[string]Object  // by vfs.Fold
	threads   map[uint32]*Thread // by id
	handles   []Object           // by slot; slot 0 is never given out
	free      freeSlots          // those below len(handles)
	host      []Object           // the kernel's own modules, by slot
}

func newObjectTable() objectTable {
	return objectTable{
		live:      map[uint64]Object{},
		byPointer: map[ptr]Object{},
		byName:    map[string]Object{},
		threads:   map[uint32]*Thread{},
		handles:   []Object{nil},
		host:      []Object{nil},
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
		state = fmt.Append(state, h.Serial, h.guestRefs, k.named(h.Name) == o)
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

// create makes o an object with a zeroed body of so many bytes, at least a
// dispatcher header's, and a first handle.
func (k *Kernel) create(o Object, typ ObjectType, name string, size uint32) (handle, status) {
	if k.handlesExhausted() {
		return 0, statusInsufficientResources
	}
	if !k.allocateObject(o, typ, name, size) {
		return 0, statusNoMemory
	}
	first := k.openHandle(o)
	o.Head().Handle = uint32(first)
	k.announce(o)
	return first, statusSuccess
}

func (k *Kernel) allocateObject(o Object, typ ObjectType, name string, size uint32) bool {
	block := k.allocate(objectHeaderSize + min(max(size, dispatcherSize), mem.PhysicalSize))
	if block == 0 {
		return false
	}
	h := o.Head()
	h.Name, h.Pointer = name, uint32(block+objectHeaderSize)
	k.register(o, typ)
	k.poke32(h.body()-objectTypeBefore, uint32(typeAddress(o)))
	return true
}

func (k *Kernel) register(o Object, typ ObjectType) {
	h := o.Head()
	k.objects.serial++
	h.k, h.Type, h.Serial = k, typ, k.objects.serial
	k.objects.live[h.Serial], k.objects.byPointer[h.body()] = o, o
}

func (k *Kernel) announce(o Object) {
	if k.observer != nil {
		k.observer.Create(k.current, o)
	}
}

// named returns the object that is shared under a name, or nil.
func (k *Kernel) named(name string) Object { return k.objects.byName[vfs.Fold(name)] }

// publish shares o under its name, if it has one, until its last handle is closed.
func (k *Kernel) publish(o Object) {
	if name := o.Head().Name; name != "" {
		k.objects.byName[vfs.Fold(name)] = o
	}
}

// openOrCreate opens the object that has a name, or creates o and calls initialize.
func (k *Kernel) openOrCreate(name string, o Object, typ ObjectType, size uint32, initialize func()) (handle, status) {
	switch existing := k.named(name); {
	case existing == nil:
	case existing.Head().Type != typ:
		return 0, statusObjectTypeMismatch
	case k.handlesExhausted():
		return 0, statusInsufficientResources
	default:
		return k.openHandle(existing), statusObjectNameExists
	}
	h, s := k.create(o, typ, name, size)
	if !s.failed() {
		k.publish(o)
		initialize()
	}
	return h, s
}

// createNamed serves the NtCreate calls of objects that may be shared by name.
func (t *Thread) createNamed(out ptr, attributes attributesPtr, o Object, typ ObjectType, size uint32, initialize func()) status {
	_, name := t.readAttributes(attributes)
	h, s := t.k.openOrCreate(name, o, typ, size, initialize)
	if !s.failed() {
		t.writeOptional(out, uint32(h))
	}
	return s
}

type queryArgs struct {
	handle         handle
	informationOut ptr
}

// query serves an NtQuery call with the struct that describe returns.
func query[T Object](describe func(*Thread, T) any) func(*Thread, queryArgs) status {
	return func(t *Thread, a queryArgs) status {
		o, s := lookup[T](t, a.handle)
		if !s.failed() {
			t.writeStruct(a.informationOut, describe(t, o))
		}
		return s
	}
}

// retain keeps o alive until a matching release.
func retain(o Object) { o.Head().refs++ }

func release(o Object) {
	h := o.Head()
	if h.refs--; h.refs > 0 {
		return
	}
	if d, ok := o.(destroyer); ok {
		d.destroy()
	}
	k := h.k
	delete(k.objects.live, h.Serial)
	if k.objects.byPointer[h.body()] == o {
		delete(k.objects.byPointer, h.body())
	}
	if !h.Wrapped {
		k.deallocate(h.body() - objectHeaderSize)
	}
	if k.observer != nil {
		k.observer.Destroy(o)
	}
}
