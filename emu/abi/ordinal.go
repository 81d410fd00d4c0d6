// Package abi describes what a guest sees of the console's system modules. It
// imports nothing of the project, so that the diffs can use it.
//
// Each module's file has a line for each export, in order: four hex digits of
// ordinal, f for a function or v for a variable, the name, and for many
// functions a signature, in the notation that types.txt describes. The numbers
// and names are those that the Xenia project has collected.
package abi

import (
	"cmp"
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// The system modules, as executables spell them.
const (
	Kernel = "xboxkrnl.exe"
	XAM    = "xam.xex"
	XBDM   = "xbdm.xex"
)

// Export is one export of a system module.
type Export struct {
	Module   string
	Ordinal  uint16
	Name     string
	Variable bool
}

var (
	//go:embed xboxkrnl.txt
	kernelText string
	//go:embed xam.txt
	xamText string
	//go:embed xbdm.txt
	xbdmText string
)

// modules are parsed one at a time on first use: most guests need only the kernel.
var modules = [...]*module{
	{name: Kernel, text: kernelText},
	{name: XAM, text: xamText},
	{name: XBDM, text: xbdmText},
}

// row is a signature, which is parsed on first use.
type row struct {
	text      string
	signature atomic.Pointer[Signature]
}

type module struct {
	name, text string

	once    sync.Once
	exports []Export
	rows    []row             // beside exports
	byName  map[string]uint16 // an index into exports
}

func (m *module) parsed() *module {
	m.once.Do(func() {
		count := strings.Count(m.text, "\n")
		m.exports = make([]Export, 0, count)
		m.rows = make([]row, count)
		m.byName = make(map[string]uint16, count)
		for line := range strings.Lines(m.text) {
			ord, err := strconv.ParseUint(line[:4], 16, 16)
			if err != nil {
				panic("BUG: the table of " + m.name + ": " + err.Error())
			}
			name, signature, _ := strings.Cut(line[len("0000 f "):len(line)-1], " ")
			m.rows[len(m.exports)].text = signature
			m.byName[name] = uint16(len(m.exports))
			m.exports = append(m.exports, Export{m.name, uint16(ord), name, line[5] == 'v'})
		}
	})
	return m
}

// ByName finds an export by its exact name, which is unique across modules.
func ByName(name string) (Export, bool) {
	if m, i := find(name); m != nil {
		return m.exports[i], true
	}
	return Export{}, false
}

// SignatureOf returns the signature of an export, or nil if the table has none.
func SignatureOf(name string) *Signature {
	m, i := find(name)
	if m == nil || m.rows[i].text == "" {
		return nil
	}
	r := &m.rows[i]
	if r.signature.Load() == nil {
		r.signature.CompareAndSwap(nil, parseSignature(name, r.text))
	}
	return r.signature.Load()
}

func find(name string) (_ *module, index uint16) {
	for _, m := range modules {
		if i, ok := m.parsed().byName[name]; ok {
			return m, i
		}
	}
	return nil, 0
}

// ByOrdinal finds an export of a module, whose name may be in either case.
func ByOrdinal(module string, ord uint16) (Export, bool) {
	if m := findModule(module); m != nil {
		i, ok := slices.BinarySearchFunc(m.parsed().exports, ord, func(e Export, ord uint16) int {
			return cmp.Compare(e.Ordinal, ord)
		})
		if ok {
			return m.exports[i], true
		}
	}
	return Export{}, false
}

// IsSystem reports whether a name, in either case, is that of a system module.
func IsSystem(module string) bool { return findModule(module) != nil }

func findModule(name string) *module {
	for _, m := range modules {
		if strings.EqualFold(name, m.name) {
			return m
		}
	}
	return nil
}

// All lists every export: the kernel's, XAM's, then XBDM's, each by ordinal.
func All() []Export {
	var all []Export
	for _, m := range modules {
		all = append(all, m.parsed().exports...)
	}
	return all
}
