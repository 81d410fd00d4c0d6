package kernel

import (
	"fmt"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
)

// Support is how much of an export's contract its handler keeps.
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

	// Handler is a function's code.
	Handler Handler
	// Locate sets a variable up and returns its address. It runs once in each
	// machine, when the variable is first asked for.
	Locate func(k *Kernel) uint32
	// SystemService is set for a function that NT has return a status for a bad pointer.
	SystemService bool
	// Acquires is set for a function that takes the lock at its first argument.
	Acquires Lock

	known bool
}

// String gives the module, the name and the ordinal.
func (e *Export) String() string {
	return fmt.Sprintf("%s!%s (ordinal %d)", e.Module, e.Name, e.Ordinal)
}

// Known reports whether the export is in the table.
func (e *Export) Known() bool { return e.known }

// Table has a row for every export of the system modules.
type Table struct {
	rows      []*Export
	byName    map[string]*Export
	byOrdinal map[exportKey]*Export
}

type exportKey struct {
	module  string
	ordinal uint16
}

// NewTable returns a table in which every export is missing.
func NewTable() *Table {
	known := abi.All()
	rows := make([]Export, len(known))
	table := &Table{make([]*Export, len(known)), make(map[string]*Export, len(known)), make(map[exportKey]*Export, len(known))}
	for i, o := range known {
		e := &rows[i]
		e.Export, e.Support, e.known = o, Missing, true
		table.rows[i], table.byName[o.Name], table.byOrdinal[exportKey{o.Module, o.Ordinal}] = e, e, e
	}
	return table
}

// Add fills in the missing rows that have these rows' names, before any machine uses the table.
func (table *Table) Add(rows ...Export) {
	for _, row := range rows {
		switch e := table.byName[row.Name]; {
		case e == nil:
			panic("BUG: " + row.Name + " is in no module's table, so no title can import it")
		case e.Support != Missing:
			panic("BUG: " + row.Name + " is implemented twice")
		case e.Variable != (row.Locate != nil):
			panic("BUG: " + row.Name + " is a variable in only one of its table and its code")
		default:
			row.Export, row.known = e.Export, true
			*e = row
		}
	}
}

// All returns the rows, by module and ordinal.
func (table *Table) All() []*Export { return table.rows }

// Lookup returns a row, or a new missing one for an ordinal that has none.
func (table *Table) Lookup(module string, number uint16) *Export {
	if e := table.byOrdinal[exportKey{strings.ToLower(module), number}]; e != nil {
		return e
	}
	name := fmt.Sprintf("ordinal_%d", number)
	return &Export{Export: abi.Export{Module: module, Ordinal: number, Name: name}, Support: Missing}
}

// variableAddress returns where an implemented variable is in this machine.
func (k *Kernel) variableAddress(e *Export) uint32 {
	if _, ok := k.exported[e]; !ok {
		k.exported[e] = e.Locate(k)
	}
	return k.exported[e]
}

// A Service is what the exports of one subject keep in one machine, outside objects and guest memory.
type Service interface {
	// Start runs at boot, before the title is loaded. A device maps its registers here.
	Start(k *Kernel)
	// Describe adds the state to d, as Object.Details gives an object's. The digest covers it.
	Describe(d map[string]any)
}

// ServiceOf returns the one of Config.Services that has type S.
func ServiceOf[S Service](k *Kernel) S {
	for _, s := range k.config.Services {
		if typed, ok := s.(S); ok {
			return typed
		}
	}
	panic(fmt.Sprintf("BUG: the kernel was given no %T", *new(S)))
}
