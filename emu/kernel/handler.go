package kernel

import (
	"math"
	"reflect"
	"strings"
	"sync"
	"unicode"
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
	parameters() []parameter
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

func (h *typed[A, R]) invoke(t *Thread) uint64 {
	var args A
	params := h.parameters()
	for i := range params {
		p := &params[i]
		raw, ok := p.raw(t)
		if !ok {
			t.MustArgument(p.position)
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
	name     string
	position int
	fpr      int // for a float, else 0
	offset   uintptr
	size     uintptr
	resolver resolver // nil for one that is not logged
}

func parametersOf(args reflect.Type) []parameter {
	params := make([]parameter, args.NumField())
	floats := 0
	for i := range params {
		field := args.Field(i)
		p := parameter{name: snakeCase(field.Name), position: i, offset: field.Offset, size: field.Type.Size()}
		zero := reflect.Zero(field.Type)
		switch {
		case field.Type.Kind() == reflect.Float64:
			floats++
			p.fpr = floats
		case !zero.CanUint() && !zero.CanInt():
			panic("BUG: argument " + field.Name + " does not fit a register")
		}
		if field.Name != "_" {
			p.resolver = resolverOf(zero)
		}
		params[i] = p
	}
	return params
}

// raw returns the argument's bits, cut to its width.
func (p *parameter) raw(t *Thread) (uint64, bool) {
	if p.fpr != 0 {
		return t.FPR[p.fpr], true
	}
	value, ok := t.argument(p.position)
	return value & (math.MaxUint64 >> (64 - 8*p.size)), ok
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

// snakeCase turns threadID into thread_id.
func snakeCase(name string) string {
	var b strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) && !unicode.IsUpper(rune(name[i-1])) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}
