package kernel

import (
	"reflect"
	"sync"
	"unsafe"
)

// Result is what an export may return. A 32-bit one reaches r3 sign-extended.
type Result interface {
	~uint8 | ~uint32 | ~int32 | ~uint64
}

// Void is the result of an export that leaves r3 alone.
type Void uint8

// Handler is an export's code with its argument types erased.
type Handler interface {
	invoke(t *Thread) uint64
	// Types returns the struct of its arguments, and its result.
	Types() (args, result reflect.Type)
}

// NewHandler makes a handler of a function. The fields of A are the export's arguments, in order.
func NewHandler[A any, R Result](run func(*Thread, A) R) Handler { return &typed[A, R]{run: run} }

type typed[A any, R Result] struct {
	run func(*Thread, A) R

	once   sync.Once
	params []parameter
}

func (h *typed[A, R]) parameters() []parameter {
	h.once.Do(func() { h.params = parametersOf(reflect.TypeFor[A]()) })
	return h.params
}

func (h *typed[A, R]) Types() (args, result reflect.Type) {
	return reflect.TypeFor[A](), reflect.TypeFor[R]()
}

func (h *typed[A, R]) invoke(t *Thread) uint64 {
	var args A
	params := h.parameters()
	for i := range params {
		p := &params[i]
		raw := t.FPR[p.fpr]
		if p.fpr == 0 {
			raw = t.MustArgument(i)
		}
		switch field := unsafe.Add(unsafe.Pointer(&args), p.offset); p.size {
		case 1:
			*(*uint8)(field) = uint8(raw)
		case 2:
			*(*uint16)(field) = uint16(raw)
		case 4:
			*(*uint32)(field) = uint32(raw)
		default:
			*(*uint64)(field) = raw
		}
	}
	r := h.run(t, args)
	if _, isVoid := any(r).(Void); isVoid {
		return 0
	}
	t.GPR[3] = uint64(r)
	if unsafe.Sizeof(r) == 4 {
		t.GPR[3] = uint64(int32(r))
	}
	return t.GPR[3]
}

// parameter is one field of an export's arguments.
type parameter struct {
	fpr          int // for a float, else 0
	offset, size uintptr
}

func parametersOf(args reflect.Type) []parameter {
	params := make([]parameter, args.NumField())
	floats := 0
	for i := range params {
		field := args.Field(i)
		p := parameter{offset: field.Offset, size: field.Type.Size()}
		zero := reflect.Zero(field.Type)
		switch {
		case field.Type.Kind() == reflect.Float64:
			floats++
			p.fpr = floats
		case !zero.CanUint() && !zero.CanInt():
			panic("BUG: argument " + field.Name + " does not fit a register")
		}
		params[i] = p
	}
	return params
}

// argument returns an integer argument by position. The first eight are in
// registers, and the rest in doubleword slots of the caller's frame.
func (t *Thread) argument(position int) (uint64, bool) {
	const inRegisters, firstSlot = 8, 0x50
	if position < inRegisters {
		return t.GPR[3+position], true
	}
	return t.k.space.Load(uint32(t.GPR[1])+firstSlot+8*uint32(position-inRegisters), 8)
}

// MustArgument returns the current call's integer argument at a position, for a variadic export.
func (t *Thread) MustArgument(position int) uint64 {
	value, ok := t.argument(position)
	if !ok {
		t.Fault("its arguments on the stack cannot be read, with r1 = 0x%08x", uint32(t.GPR[1]))
	}
	return value
}
