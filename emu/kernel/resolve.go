package kernel

import (
	"unicode/utf16"

	"github.com/xeparity/xeparity/emu/abi"
)

type resolverFunc func(t *Thread, raw uint64, arg *Arg) bool

func (f resolverFunc) resolve(t *Thread, raw uint64, arg *Arg) bool { return f(t, raw, arg) }

// namedResolver returns nil for a type whose values an allocator or a clock may have chosen.
func namedResolver(zero any) resolverFunc {
	switch zero.(type) {
	case abi.ANSIPtr:
		return resolveAnsiPtr
	case abi.AttributesPtr:
		return resolveAttributesPtr
	case abi.BodyPtr:
		return resolveBodyPtr
	case abi.Boolean:
		return resolveBoolean
	case abi.ExceptionPtr:
		return resolveExceptionPtr
	case abi.Flags:
		return resolveFlags
	case abi.Handle:
		return resolveHandle
	case abi.ObjectPtr:
		return resolveObjectPtr
	case abi.OffsetPtr:
		return resolveOffsetPtr
	case abi.Procedure:
		return resolveProcedure
	case abi.SizePtr:
		return resolveSizePtr
	case abi.StringPtr:
		return resolveStringPtr
	case abi.DueTime:
		return resolveTimeout
	case abi.TimeoutPtr:
		return resolveTimeoutPtr
	case abi.WidePtr:
		return resolveWidePtr
	}
	return nil
}

func resolveAnsiPtr(t *Thread, raw uint64, arg *Arg) bool {
	text, ok := t.k.ansiString(abi.Ptr(raw))
	return ok && arg.setText(text)
}

func resolveAttributesPtr(t *Thread, raw uint64, arg *Arg) bool {
	return raw != 0 && resolveAnsiPtr(t, uint64(t.k.Peek32(abi.Ptr(raw)+4)), arg)
}

func resolveBodyPtr(t *Thread, raw uint64, arg *Arg) bool {
	arg.Kind, arg.Ref = OneObject, Ref{Object: t.k.ByBody(abi.BodyPtr(raw)), Pointer: uint32(raw)}
	return arg.Ref.Object != nil
}

func resolveBoolean(t *Thread, raw uint64, arg *Arg) bool {
	return number(Unsigned).resolve(t, min(raw, 1), arg)
}

func resolveExceptionPtr(t *Thread, raw uint64, arg *Arg) bool {
	return raw != 0 && resolveFlags(t, uint64(t.k.Peek32(abi.Ptr(raw))), arg)
}

func resolveFlags(t *Thread, raw uint64, arg *Arg) bool { return number(Word).resolve(t, raw, arg) }

func resolveHandle(t *Thread, raw uint64, arg *Arg) bool {
	o := t.ByHandle(abi.Handle(raw))
	if o == nil {
		return raw != 0 && arg.setText("invalid handle")
	}
	arg.Kind, arg.Ref.Object = OneObject, o
	return true
}

func resolveObjectPtr(t *Thread, raw uint64, arg *Arg) bool {
	p := abi.Ptr(raw)
	arg.Kind, arg.Ref = OneObject, Ref{Object: t.k.known(p), Pointer: uint32(p)}
	if arg.Ref.Object != nil {
		return true
	}
	kind, ok := t.k.dispatcherKindAt(p)
	arg.Ref.Type = kind.objectType
	return ok
}

func resolveOffsetPtr(t *Thread, raw uint64, arg *Arg) bool {
	return raw != 0 && signed(0).resolve(t, t.k.peek64(abi.Ptr(raw)), arg)
}

func resolveProcedure(t *Thread, raw uint64, arg *Arg) bool {
	if abi.Procedure(raw).IsName() {
		return resolveStringPtr(t, raw, arg)
	}
	return number(Unsigned).resolve(t, raw, arg)
}

func resolveSizePtr(t *Thread, raw uint64, arg *Arg) bool {
	return number(Unsigned).resolve(t, uint64(t.k.Peek32(abi.Ptr(raw))), arg)
}

func resolveStringPtr(t *Thread, raw uint64, arg *Arg) bool {
	text, ok := t.k.PeekText(abi.Ptr(raw), abi.NarrowChars, maxString)
	return ok && arg.setText(string(abi.NarrowChars.Encode(text)))
}

func resolveTimeout(t *Thread, raw uint64, arg *Arg) bool {
	if int64(raw) > 0 {
		return arg.setText("absolute")
	}
	return signed(0).resolve(t, raw, arg)
}

func resolveTimeoutPtr(t *Thread, raw uint64, arg *Arg) bool {
	if raw == 0 {
		return arg.setText("forever")
	}
	return resolveTimeout(t, t.k.peek64(abi.Ptr(raw)), arg)
}

func resolveWidePtr(t *Thread, raw uint64, arg *Arg) bool {
	text, ok := t.k.PeekText(abi.Ptr(raw), abi.WideChars, maxString)
	return ok && arg.setText(string(utf16.Decode(text)))
}
