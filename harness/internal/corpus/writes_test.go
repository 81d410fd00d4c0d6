package corpus

import (
	"slices"
	"testing"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	_ "github.com/xeparity/xeparity/emu/testflags"
)

type span struct{ addr, size uint32 }

// within reports whether spans, alone or together, cover s.
func (s span) within(spans []span) bool {
	return slices.ContainsFunc(spans, func(o span) bool {
		covered := o.size - (s.addr - o.addr)
		return s.addr >= o.addr && s.addr-o.addr < o.size && (covered >= s.size || span{s.addr + covered, s.size - covered}.within(spans))
	})
}

type openCall struct {
	abi.Call
	signature        *abi.Signature
	declared, writes []span
}

// declare adds what the signature allows, as memory now stands. Whether the
// call succeeds does not matter, and text may have a terminator.
func (c *openCall) declare() {
	for _, step := range slices.Concat(c.signature.Out, c.signature.Unlogged) {
		step.When = abi.Always
		if addr, size, ok := c.Locate(&step); ok {
			c.declared = append(c.declared, span{addr, size + 2*abi.Bit(step.IsText() && size < 1<<31)})
		}
	}
}

// auditor holds what each call writes to its signature.
type auditor struct {
	kernel.NoObserver
	open   map[*kernel.Thread][]*openCall
	report func(export string, w span)
	writes int
}

func (a *auditor) Call(t *kernel.Thread, e *kernel.Export, args kernel.Args) {
	s := abi.SignatureOf(e.Name)
	c := &openCall{Call: abi.Call{Memory: t.Kernel().Space(), Args: args.Append(nil, s)}, signature: s}
	if a.open[t] = append(a.open[t], c); s != nil {
		c.declare()
	}
}

func (a *auditor) write(t *kernel.Thread, addr, size uint32) {
	// The kernel may write its own heap, and frames of its own below the caller's.
	own := addr >= abi.SystemHeap && mem.Virtual4K.Contains(addr) || addr >= t.StackLimit && addr < uint32(t.GPR[1])+0x10
	if open := a.open[t]; t.Inside() != nil && size > 0 && !own {
		open[len(open)-1].writes = append(open[len(open)-1].writes, span{addr, size})
	}
}

func (a *auditor) Return(t *kernel.Thread, e *kernel.Export, result uint64) {
	c := a.open[t][len(a.open[t])-1]
	if a.open[t] = a.open[t][:len(a.open[t])-1]; len(c.writes) == 0 {
		return
	}
	c.Result = result
	c.declare()
	for _, w := range c.writes {
		a.writes++
		if !w.within(c.declared) {
			a.report(e.Name, w)
		}
	}
}

// undeclared are the writes that no capture can describe.
var undeclared = map[string]string{
	"NtReadFileScatter":    "the pages after the first",
	"sprintf":              "%n",
	"__C_specific_handler": "the records of the unwind that it starts",
}

func TestHandlersWriteOnlyWhatTheyDeclare(t *testing.T) {
	guests, err := Extract("../../../testdata/scripts", t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	a, seen := &auditor{}, map[string]bool{}
	for _, g := range guests {
		guest, err := emu.Open(g.Path(), nil)
		if err != nil {
			continue // it is meant to be refused
		}
		a.open = map[*kernel.Thread][]*openCall{}
		a.report = func(export string, w span) {
			if undeclared[export] == "" && !seen[export] {
				t.Errorf("%s: %s wrote %d bytes at 0x%08x, which its signature does not declare", g, export, w.size, w.addr)
			}
			seen[export] = true
		}
		if m, err := guest.Boot(emu.Config{Observer: a, SkipMissing: true}); err == nil {
			m.Kernel.OnWrite(a.write)
			m.Kernel.Run(Budget)
			m.Close()
		}
		guest.Close()
	}
	for export := range undeclared {
		if !seen[export] {
			t.Errorf("%s needs no exception", export)
		}
	}
	if a.writes < 1000 {
		t.Errorf("only %d writes were checked, in %d guests", a.writes, len(guests))
	}
}
