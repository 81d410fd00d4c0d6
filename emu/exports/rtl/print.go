package rtl

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/printf"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addPrint(table *kernel.Table) {
	table.Add(row.Full("DbgPrint", dbgPrint), row.Full("wsprintfA", sprintf[abi.StringPtr](abi.NarrowChars)), row.Full("wsprintfW", sprintf[abi.WidePtr](abi.WideChars)))
	table.Add(printfFamily[abi.StringPtr](abi.NarrowChars, "printf")...)
	table.Add(printfFamily[abi.WidePtr](abi.WideChars, "wprintf")...)
}

// unbounded is the size of sprintf's buffer.
const unbounded = 1<<32 - 1

// printfFamily returns the six functions for one size of character.
func printfFamily[F abi.StringPtr | abi.WidePtr](c abi.Charset, suffix string) []kernel.Export {
	return []kernel.Export{
		row.Full("_sc"+suffix, func(t *kernel.Thread, a struct{ format F }) int32 {
			return int32(len(formatText(t, c, abi.Ptr(a.format), variadic(t, 1))))
		}),
		row.Full("_vsc"+suffix, func(t *kernel.Thread, a struct {
			format F
			list   abi.Ptr
		}) int32 {
			return int32(len(formatText(t, c, abi.Ptr(a.format), vaList(t, a.list))))
		}),
		row.Full("s"+suffix, sprintf[F](c)),
		row.Full("vs"+suffix, func(t *kernel.Thread, a struct {
			buffer abi.Ptr
			format F
			list   abi.Ptr
		}) int32 {
			return printTo(t, a.buffer, unbounded, c, abi.Ptr(a.format), vaList(t, a.list))
		}),
		row.Full("_sn"+suffix, func(t *kernel.Thread, a struct {
			buffer abi.Ptr
			size   uint32
			format F
		}) int32 {
			return printTo(t, a.buffer, a.size, c, abi.Ptr(a.format), variadic(t, 3))
		}),
		row.Full("_vsn"+suffix, func(t *kernel.Thread, a struct {
			buffer abi.Ptr
			size   uint32
			format F
			list   abi.Ptr
		}) int32 {
			return printTo(t, a.buffer, a.size, c, abi.Ptr(a.format), vaList(t, a.list))
		}),
	}
}

type sprintfArgs[F any] struct {
	buffer abi.Ptr
	format F
}

func sprintf[F abi.StringPtr | abi.WidePtr](c abi.Charset) func(*kernel.Thread, sprintfArgs[F]) int32 {
	return func(t *kernel.Thread, a sprintfArgs[F]) int32 {
		return printTo(t, a.buffer, unbounded, c, abi.Ptr(a.format), variadic(t, 2))
	}
}

func dbgPrint(t *kernel.Thread, a struct{ format abi.StringPtr }) abi.Status {
	t.Kernel().Print(abi.NarrowChars.Encode(formatText(t, abi.NarrowChars, abi.Ptr(a.format), variadic(t, 1))))
	return abi.StatusSuccess
}

// printTo keeps Microsoft's rules: text that just fits gets no terminator, and
// text that is cut gets none either and returns -1.
func printTo(t *kernel.Thread, buffer abi.Ptr, size uint32, c abi.Charset, format abi.Ptr, args printf.Arguments) int32 {
	text := formatText(t, c, format, args)
	length := uint32(len(text))
	if buffer == 0 && size == 0 {
		return int32(length)
	}
	t.WriteBytes(buffer, c.Encode(append(text, 0)[:min(length+1, size)]))
	if length > size {
		return -1
	}
	return int32(length)
}

func formatText(t *kernel.Thread, c abi.Charset, format abi.Ptr, args printf.Arguments) []uint16 {
	text, ok := printf.Format(t.ReadText(format, c), c == abi.WideChars, args)
	if !ok {
		t.Fault("the formatted text is over the limit of %d characters", printf.MaxLength)
	}
	return text
}

// formatArguments gives each argument a doubleword. Callers put a double in
// the general registers too when the function is variadic.
type formatArguments struct {
	t    *kernel.Thread
	next func() uint64
}

// variadic returns the call's own arguments, from a position on.
func variadic(t *kernel.Thread, position int) formatArguments {
	return formatArguments{t, func() uint64 {
		position++
		return t.MustArgument(position - 1)
	}}
}

func vaList(t *kernel.Thread, p abi.Ptr) formatArguments {
	return formatArguments{t, func() uint64 {
		p += 8
		return t.Read64(p - 8)
	}}
}

func charsetOf(wide bool) abi.Charset {
	if wide {
		return abi.WideChars
	}
	return abi.NarrowChars
}

func (f formatArguments) Next() uint64 { return f.next() }

func (f formatArguments) String(addr uint32, wide bool, limit int) []uint16 {
	return f.t.ReadUpTo(abi.Ptr(addr), charsetOf(wide), limit)
}

func (f formatArguments) Counted(addr uint32, wide bool) []uint16 {
	if f.t.ReadCounted(abi.Ptr(addr)).Buffer == 0 {
		return nil
	}
	return f.t.CountedText(abi.Ptr(addr), charsetOf(wide))
}

func (f formatArguments) Store(addr, size uint32, count uint64) {
	f.t.Store(abi.Ptr(addr), size, count)
}
