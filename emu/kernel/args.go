package kernel

import "reflect"

// Args are the arguments of the call that an observer is being told of.
type Args struct {
	t *Thread
	e *Export
}

// ArgKind says which field of an Arg holds its value.
type ArgKind uint8

// The kinds of resolved argument.
const (
	Unsigned  ArgKind = iota // Number
	Signed                   // Number
	Word                     // Number, best read in hex
	Text                     // Text
	OneObject                // Ref
)

// Arg is what an argument means, in terms that no engine's allocator or clock affects.
type Arg struct {
	Name   string
	Kind   ArgKind
	Number uint64
	Text   string
	Ref    Ref
}

// Ref is an object, or the dispatcher header that the call is about to wrap as one.
type Ref struct {
	Object  Object // nil before the first touch
	Pointer uint32
	Type    ObjectType
}

type argBuffers struct {
	raw      []uint64
	resolved []Arg
}

func (a Args) parameters() []parameter {
	if a.e.Handler == nil {
		return nil
	}
	return a.e.Handler.parameters()
}

// Raw returns the arguments' bits. A missing export shows r3 to r10.
func (a Args) Raw() []uint64 {
	if a.e.Handler == nil {
		return a.t.GPR[3:11]
	}
	buffers, params := &a.t.k.args, a.parameters()
	buffers.raw = buffers.raw[:0]
	for i := range params {
		value, _ := params[i].raw(a.t)
		buffers.raw = append(buffers.raw, value)
	}
	return buffers.raw
}

// Resolved returns those arguments that mean the same in any engine.
func (a Args) Resolved() []Arg {
	buffers, params := &a.t.k.args, a.parameters()
	resolved := buffers.resolved[:0]
	for i := range params {
		p := &params[i]
		raw, ok := p.raw(a.t)
		if p.resolver == nil || !ok {
			continue
		}
		resolved = append(resolved, Arg{Name: p.name})
		if last := len(resolved) - 1; !p.resolver.resolve(a.t, raw, &resolved[last]) {
			resolved = resolved[:last]
		}
	}
	buffers.resolved = resolved
	return resolved
}

// A resolver is an argument type that says what its values mean. resolve runs
// only while logging, so it must change nothing and never fault: it peeks. It
// returns false to leave the argument out.
type resolver interface {
	resolve(t *Thread, raw uint64, arg *Arg) bool
}

// resolverOf logs plain numbers as they are, and named types only if they say how.
func resolverOf(zero reflect.Value) resolver {
	if r := namedResolver(zero.Interface()); r != nil {
		return r
	}
	switch {
	case zero.Type().PkgPath() != "":
		return nil
	case zero.CanInt():
		return signed(64 - zero.Type().Bits())
	case zero.CanUint():
		return number(Unsigned)
	}
	return number(Word)
}

type number ArgKind

func (n number) resolve(_ *Thread, raw uint64, arg *Arg) bool {
	arg.Kind, arg.Number = ArgKind(n), raw
	return true
}

// signed is a number that is narrower than 64 bits by so many.
type signed uint

func (shift signed) resolve(_ *Thread, raw uint64, arg *Arg) bool {
	arg.Kind, arg.Number = Signed, uint64(int64(raw<<shift)>>shift)
	return true
}

func (a *Arg) setText(text string) bool {
	a.Kind, a.Text = Text, text
	return true
}
