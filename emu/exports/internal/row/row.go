// Package row writes the rows of the export table.
package row

import (
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/kernel"
)

// Full is the row of a function that keeps its whole contract. The fields of A
// are its arguments, in order.
func Full[A any, R kernel.Result](name string, run func(*kernel.Thread, A) R) kernel.Export {
	return kernel.Export{Export: abi.Export{Name: name}, Support: kernel.Full, Handler: kernel.NewHandler(run), SystemService: strings.HasPrefix(name, "Nt")}
}

// Partial is the row of a function that leaves out what note says.
func Partial[A any, R kernel.Result](name, note string, run func(*kernel.Thread, A) R) kernel.Export {
	e := Full(name, run)
	e.Support, e.Note = kernel.Partial, note
	return e
}

// Alike gives each of several exports the same partial row.
func Alike[A any, R kernel.Result](note string, run func(*kernel.Thread, A) R, names ...string) []kernel.Export {
	rows := make([]kernel.Export, len(names))
	for i, name := range names {
		rows[i] = Partial(name, note, run)
	}
	return rows
}

// Answers is the row of a function that ignores its arguments and always returns one value.
func Answers[R kernel.Result](name, note string, value R) kernel.Export {
	return Partial(name, note, Always(value))
}

// Ignored is the row of a function without a result that has nothing to act on here.
func Ignored(name, note string) kernel.Export { return Partial(name, note, Ignore) }

// Acquiring marks the row of a function that takes the lock at its first argument.
func Acquiring(lock kernel.Lock, e kernel.Export) kernel.Export {
	e.Acquires = lock
	return e
}

// Variable is the row of an exported variable.
func Variable(name string, locate func(k *kernel.Kernel) uint32) kernel.Export {
	return kernel.Export{Export: abi.Export{Name: name}, Support: kernel.Full, Locate: locate}
}

// FixedVariable is the row of a variable that starts with a value of fixed size at addr.
func FixedVariable(name string, addr abi.Ptr, value any) kernel.Export {
	return Variable(name, func(k *kernel.Kernel) uint32 { return k.Place(addr, value) })
}

// None is the arguments of an export that takes none.
type None struct{}

// Proc adapts an export that has no result.
func Proc[A any](run func(*kernel.Thread, A)) func(*kernel.Thread, A) kernel.Void {
	return func(t *kernel.Thread, a A) kernel.Void {
		run(t, a)
		return 0
	}
}

// Ignore serves an export that has no result and nothing to do on this machine.
func Ignore(*kernel.Thread, None) kernel.Void { return 0 }

// Always serves an export whose result on this machine never changes.
func Always[R kernel.Result](r R) func(*kernel.Thread, None) R {
	return func(*kernel.Thread, None) R { return r }
}

// SameBytes is the note of every export that gives random bytes.
const SameBytes = "The bytes are the same in every run."
