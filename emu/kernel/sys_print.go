package kernel

import "github.com/xeparity/xeparity/emu/kernel/internal/printf"

func init() {
	implement(full("DbgPrint", dbgPrint))
	implement(printfFamily[stringPtr](narrowChars, "printf")...)
	implement(printfFamily[widePtr](wideChars, "wprintf")...)
}

// unbounded is the size of sprintf's buffer.
const unbounded = 1<<32 - 1

// printfFamily returns the six functions for one size of character.
func printfFamily[F stringPtr | widePtr](c charset, suffix string) []*Export {
	return []*Export{
		full("_sc"+suffix, func(t *Thread, a struct{ format F }) int32 {
			return int32(len(t.format(c, ptr(a.format), t.variadic(1))))
		}),
		full("_vsc"+suffix, func(t *Thread, a struct {
			format F
			list   ptr
		}) int32 {
			return int32(len(t.format(c, ptr(a.format), t.vaList(a.list))))
		}),
		full("s"+suffix, func(t *Thread, a struct {
			buffer ptr
			format F
		}) int32 {
			return t.printTo(a.buffer, unbounded, c, ptr(a.format), t.variadic(2))
		}),
		full("vs"+suffix, func(t *Thread, a struct {
			buffer ptr
			format F
			list   ptr
		}) int32 {
			return t.printTo(a.buffer, unbounded, c, ptr(a.format), t.vaList(a.list))
		}),
		full("_sn"+suffix, func(t *Thread, a struct {
			buffer ptr
			size   uint32
			format F
		}) int32 {
			return t.printTo(a.buffer, a.size, c, ptr(a.format), t.variadic(3))
		}),
		full("_vsn"+suffix, func(t *Thread, a struct {
			buffer ptr
			size   uint32
			format F
			list   ptr
		}) int32 {
			return t.printTo(a.buffer, a.size, c, ptr(a.format), t.vaList(a.list))
		}),
	}
}

func dbgPrint(t *Thread, a struct{ format stringPtr }) status {
	t.k.print(narrowChars.encode(t.format(narrowChars, ptr(a.format), t.variadic(1))))
	return statusSuccess
}

// printTo keeps Microsoft's rules: text that just fits gets no terminator, and
// text that is cut gets none either and returns -1.
func (t *Thread) printTo(buffer ptr, size uint32, c charset, format ptr, args printf.Arguments) int32 {
	text := t.format(c, format, args)
	length := uint32(len(text))
	if buffer == 0 && size == 0 {
		return int32(length)
	}
	t.writeBytes(buffer, c.encode(append(text, 0)[:min(length+1, size)]))
	if length > size {
		return -1
	}
	return int32(length)
}

func (t *Thread) format(c charset, format ptr, args printf.Arguments) []uint16 {
	text, ok := printf.Format(t.readText(format, c), c == wideChars, args)
	if !ok {
		t.fault("the formatted text is over the limit of %d characters", printf.MaxLength)
	}
	return text
}

// formatArguments gives each argument a doubleword. Callers put a double in
// the general registers too when the function is variadic.
type formatArguments struct {
	t    *Thread
	next func() uint64
}

// variadic returns the call's own arguments, from a position on.
func (t *Thread) variadic(position int) formatArguments {
	return formatArguments{t, func() uint64 {
		position++
		return t.mustArgument(position - 1)
	}}
}

func (t *Thread) vaList(p ptr) formatArguments {
	return formatArguments{t, func() uint64 {
		p += 8
		return t.read64(p - 8)
	}}
}

func charsetOf(wide bool) charset {
	if wide {
		return wideChars
	}
	return narrowChars
}

func (f formatArguments) Next() uint64 { return f.next() }

func (f formatArguments) String(addr uint32, wide bool, limit int) []uint16 {
	return f.t.readUpTo(ptr(addr), charsetOf(wide), limit)
}

func (f formatArguments) Counted(addr uint32, wide bool) []uint16 {
	if f.t.readCounted(ptr(addr)).Buffer == 0 {
		return nil
	}
	return f.t.countedText(ptr(addr), charsetOf(wide))
}

func (f formatArguments) Store(addr, size uint32, count uint64) { f.t.store(ptr(addr), size, count) }
