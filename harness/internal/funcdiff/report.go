package funcdiff

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/harness/internal/event/selflog"
	"github.com/xeparity/xeparity/harness/internal/functions"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// function names the one whose code ran up to a step.
func (s *Step) function(names *image.Names) string {
	addr := s.Site - 4
	if s.Kind == Leaves {
		addr = s.Addr
	}
	if symbol, ok := names.At(addr); ok {
		return symbol.Name
	}
	return functions.NameOf(names, addr)
}

func (s *Step) describe(names *image.Names) string {
	name := func(addr uint32) string { return term.Plain(functions.NameOf(names, addr)) }
	switch s.Kind {
	case Enters:
		return fmt.Sprintf("%s calls %s", name(s.Site-4), name(s.Addr))
	case Leaves:
		return fmt.Sprintf("%s returns to %s", name(s.Addr), name(s.Site))
	case Calls:
		return fmt.Sprintf("%s calls %s", name(s.Site-4), s.Export)
	}
	return fmt.Sprintf("%s returns to %s", s.Export, name(s.Site))
}

// Write describes the parting, below a line that has named its Function.
func (p *Parting) Write(w io.Writer, names *image.Names, sides [2]string) {
	if p.Last != nil {
		fmt.Fprintf(w, "  last alike: %s\n", p.Last.describe(names))
	}
	a, b := p.Steps[0], p.Steps[1]
	if a.Shape != b.Shape {
		fmt.Fprintf(w, "  then on %s: %s\n  then on %s: %s\n", sides[0], a.describe(names), sides[1], b.describe(names))
	} else {
		fmt.Fprintf(w, "  then: %s, with\n", a.describe(names))
	}
	for _, i := range p.Values {
		name := fmt.Sprint("argument ", i+1)
		if a.Kind != Calls {
			name = selflog.StepRegisters[i]
		}
		fmt.Fprintf(w, "    %s = %#x on %s, %#x on %s\n", name, a.Values[i], sides[0], b.Values[i], sides[1])
	}
	var exports []string
	for _, s := range slices.Backward(p.Inputs) {
		if !slices.Contains(exports, s.Export) {
			exports = append(exports, s.Export)
		}
	}
	if len(exports) == 0 {
		fmt.Fprintln(w, "  Until then, the kernels had given this thread the same numbers and data.")
		return
	}
	fmt.Fprintf(w, "  Until then, the kernels had given this thread different numbers or data in %s, the latest first.\n", strings.Join(exports, ", "))
}
