package kernel

import (
	"fmt"
	"strings"
	"sync"

	"github.com/xeparity/xeparity/emu/abi"
)

// Support is how much of an export's contract this kernel keeps.
type Support string

// The support levels.
const (
	Full    Support = "full"
	Partial Support = "partial"
	Missing Support = "missing"
)

// Export is one row of the export table. All machines share it; none changes it.
type Export struct {
	abi.Export
	Support Support
	Note    string // what a partial export leaves out

	known   bool
	handler handler                // a function's
	locate  func(k *Kernel) uint32 // a variable's: sets it up, and returns its address
}

// String gives the module, the name and the ordinal.
func (e *Export) String() string {
	return fmt.Sprintf("%s!%s (ordinal %d)", e.Module, e.Name, e.Ordinal)
}

// Known reports whether the export is in the table.
func (e *Export) Known() bool { return e.known }

// implemented holds the rows that have code, by name. Each subject's file adds its own.
var implemented = map[string]*Export{}

func implement(rows ...*Export) {
	for _, e := range rows {
		if implemented[e.Name] != nil {
			panic("BUG: " + e.Name + " is implemented twice")
		}
		implemented[e.Name] = e
	}
}

// full is the row of a function that keeps its whole contract. The fields of A
// are its arguments, in order; their names and types say how each is logged.
func full[A any, R result](name string, run func(*Thread, A) R) *Export {
	return &Export{Export: abi.Export{Name: name}, Support: Full, handler: &typed[A, R]{run: run}}
}

// partial is the row of a function that leaves out what note says.
func partial[A any, R result](name, note string, run func(*Thread, A) R) *Export {
	e := full(name, run)
	e.Support, e.Note = Partial, note
	return e
}

// variable is the row of an exported variable. locate runs once in each
// machine, when the variable is first asked for.
func variable(name string, locate func(k *Kernel) uint32) *Export {
	return &Export{Export: abi.Export{Name: name}, Support: Full, locate: locate}
}

type exportKey struct {
	module  string
	ordinal uint16
}

var table = sync.OnceValues(func() ([]*Export, map[exportKey]*Export) {
	known := abi.All()
	rows, index := make([]*Export, len(known)), make(map[exportKey]*Export, len(known))
	missing := make([]Export, len(known))
	for i, o := range known {
		e := implemented[o.Name]
		if e == nil || e.Module != "" {
			e = &missing[i]
			e.Support = Missing
		}
		e.Export, e.known = o, true
		rows[i], index[exportKey{o.Module, o.Ordinal}] = e, e
	}
	return rows, index
})

// Exports returns the export table, by module and ordinal.
func Exports() []*Export {
	rows, _ := table()
	return rows
}

// Lookup returns a row of the table, or a new missing one for an ordinal that has none.
func Lookup(module string, number uint16) *Export {
	_, index := table()
	if e := index[exportKey{strings.ToLower(module), number}]; e != nil {
		return e
	}
	name := fmt.Sprintf("ordinal_%d", number)
	return &Export{Export: abi.Export{Module: module, Ordinal: number, Name: name}, Support: Missing}
}

// variableAddress returns where an implemented variable is in this machine.
func (k *Kernel) variableAddress(e *Export) uint32 {
	if _, ok := k.exported[e]; !ok {
		k.exported[e] = e.locate(k)
	}
	return k.exported[e]
}

// answers is the row of a function that ignores its arguments and always returns one value.
func answers[R result](name, note string, value R) *Export {
	return partial(name, note, always(value))
}

// ignored is the row of a function without a result that has nothing to act on here.
func ignored(name, note string) *Export { return partial(name, note, ignore) }

// implementAll gives each of several exports the same partial row.
func implementAll[A any, R result](note string, run func(*Thread, A) R, names ...string) {
	for _, name := range names {
		implement(partial(name, note, run))
	}
}
