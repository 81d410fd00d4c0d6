package side

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a sort of engine, as the user spells it. One that ends in a colon takes an argument.
type Kind string

// The kinds.
const (
	Interp      Kind = "interp"
	JIT         Kind = "jit"
	EagerJIT    Kind = "jit:eager"
	ProfiledJIT Kind = "jit:profiled"
	Cmd         Kind = "cmd:"
	XeniaKind   Kind = "xenia:"
	Dir         Kind = "dir:"
	GDB         Kind = "gdb:"
)

// arguments names what follows each colon.
var arguments = map[Kind]string{Cmd: "COMMAND", XeniaKind: "PATH", Dir: "PATH", GDB: "ADDRESS"}

// ownKinds are the engines of our own machine.
var ownKinds = []Kind{Interp, JIT, EagerJIT, ProfiledJIT}

// Name is an engine's name, taken apart.
type Name struct {
	Kind     Kind
	Argument string
}

// IsOwn reports whether the engine is one of our machine's.
func (n Name) IsOwn() bool { return slices.Contains(ownKinds, n.Kind) }

func (n Name) String() string { return string(n.Kind) + n.Argument }

// Parse reads the name of one of our own engines, or of one of the other kinds that a command takes.
func Parse(text string, others ...Kind) (Name, error) {
	var spellings []string
	for _, kind := range slices.Concat(ownKinds, others) {
		argument, ok := strings.CutPrefix(text, string(kind))
		if ok && (strings.TrimSpace(argument) != "") == (arguments[kind] != "") {
			return Name{kind, strings.TrimSpace(argument)}, nil
		}
		spellings = append(spellings, string(kind)+arguments[kind])
	}
	return Name{}, fmt.Errorf("unknown engine %q: there are %s", text, strings.Join(spellings, ", "))
}
