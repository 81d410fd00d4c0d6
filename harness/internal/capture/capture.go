// Package capture records calls of a title's functions as cases: those that a run
// makes, and then others that it makes up, to reach the code that the run did not.
package capture

import (
	"context"
	"fmt"
	"io"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/cases"
	"github.com/xeparity/xeparity/harness/internal/functions"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// Count is how many of some things cases cover.
type Count struct {
	Covered, Total int
}

func (c *Count) add(covered bool) {
	if c.Total++; covered {
		c.Covered++
	}
}

func (c Count) String() string {
	return fmt.Sprintf("%d of %d (%.1f%%)", c.Covered, c.Total, 100*float64(c.Covered)/float64(max(c.Total, 1)))
}

// Coverage says what the cases so far cover. A function is covered if a case starts at
// it. An edge is either way out of a conditional branch, or a target of a jump table.
type Coverage struct {
	Cases            int
	Functions, Edges Count
}

// DefaultEffort is where more work on made-up calls starts to bring little.
const DefaultEffort = 3

// Capture is a machine whose calls are being written down.
type Capture struct {
	// Machine is for the caller to run, before MakeUp, and to close.
	Machine *emu.Machine
	r       *recorder
	main    ppc.State // the first thread's, at first
}

// Start boots a guest, whose functions p holds. Errors in writing are left for out to remember.
func Start(guest *emu.Guest, config emu.Config, p *functions.Program, out io.Writer) (*Capture, error) {
	r := &recorder{out: cases.NewWriter(out), paths: map[edgeFrom]*path{}, seeds: map[uint32]*cases.Case{}}
	config.Engine = func(space *mem.Space) (ppc.Engine, error) {
		engine := interp.New(space)
		r.space, r.engine = space, engine
		return &watcher{engine, r, map[*ppc.State]*thread{}}, nil
	}
	m, err := guest.Boot(config)
	if err != nil {
		return nil, err
	}
	r.code = loadCode(p, m.Space)
	for _, s := range functions.Sections(p.Image) {
		code := make([]byte, s.Size)
		m.Space.Peek(s.Addr, code)
		r.out.Code(s.Addr, code)
	}
	names := p.Names()
	for _, f := range p.Functions {
		r.out.Function(cases.Function{Start: f.Start, End: f.End, Name: term.Plain(functions.NameOf(names, f.Start))})
	}
	return &Capture{m, r, *m.Kernel.Main().State}, nil
}

// MakeUp adds cases for what the run did not reach, in the memory that it left. The
// machine cannot run after this. Its work is in proportion to effort, and it tells done of each function.
func (c *Capture) MakeUp(ctx context.Context, effort int, done func()) error {
	if effort == 0 {
		return nil
	}
	box, err := newSandbox(c.r, &c.main)
	if err != nil {
		return err
	}
	c.r.madeUp = true
	for n := range c.r.Functions {
		if f := &c.r.Functions[n]; c.r.at(f.Start).begins {
			newSearch(box, f).run(effort)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		done()
	}
	return nil
}

// End finishes the file.
func (c *Capture) End() { c.r.out.End() }

// Coverage counts over all functions but imports' thunks.
func (c *Capture) Coverage() Coverage {
	total := Coverage{Cases: c.r.count}
	for n := range c.r.Functions {
		if f := &c.r.Functions[n]; f.Evidence != functions.Import {
			edges := c.r.edgesOf(f)
			total.Functions.add(c.r.at(f.Start).kept > 0)
			total.Edges.Covered += edges.Covered
			total.Edges.Total += edges.Total
		}
	}
	return total
}
