package command

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/jit"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/compare"
	"github.com/xeparity/xeparity/harness/internal/instrument"
	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/side"
)

// programKinds are the sides that start another engine.
var programKinds = []side.Kind{side.Cmd, side.XeniaKind}

// boundFlags stop another engine.
type boundFlags struct {
	Timeout time.Duration `default:"5m" placeholder:"TIME" help:"Stop another engine after this long, and fail."`
	MaxLog  Count         `default:"4000M" placeholder:"BYTES" help:"Likewise, once its log is this large."`
}

func (f boundFlags) bounds(t *title) (side.Bounds, error) {
	if f.Timeout <= 0 || f.MaxLog == 0 {
		return side.Bounds{}, errors.New("--timeout and --max-log must be more than 0")
	}
	return side.Bounds{Until: t.flags.Until, Timeout: f.Timeout, MaxLog: int64(min(f.MaxLog, 1<<62))}, nil
}

// programParty returns a side of one of the programKinds.
func programParty(name side.Name, host side.Host) (compare.Party, error) {
	if name.Kind == side.XeniaKind {
		xenia, err := side.NewXenia(name.Argument, host)
		if err != nil {
			return compare.Party{}, fmt.Errorf("%s: %w", name, err)
		}
		return compare.Party{Name: "xenia", Side: xenia}, nil
	}
	command, err := side.NewCommand(name.Argument, host)
	if err != nil {
		return compare.Party{}, fmt.Errorf("%s: %w", name, err)
	}
	return compare.Party{Name: string(side.Cmd) + filepath.Base(command.Program()), Side: command}, nil
}

func isMachine(p compare.Party) bool {
	_, ok := p.Side.(*side.Machine)
	return ok
}

// areXenia says which of the parties are Xenia.
func areXenia(parties [2]compare.Party) (are [2]bool) {
	for i, p := range parties {
		_, are[i] = p.Side.(*side.Xenia)
	}
	return are
}

// stage returns the guest as both parties can run it, and an empty folder. done removes both.
func (t *title) stage(parties [2]compare.Party, shim instrument.Options) (stage *side.Stage, scratch string, done func(), err error) {
	if areXenia(parties) != [2]bool{} && (t.input != nil || t.Discs != nil) {
		return nil, "", nil, errors.New("--input and --disc cannot be given to Xenia, so the sides would differ by them")
	}
	scratch, remove, err := outfile.Scratch()
	if err != nil {
		return nil, "", nil, err
	}
	t.hide(scratch)
	stage, err = side.Prepare(t.env.Context, t.Guest, []side.Side{parties[0].Side, parties[1].Side}, filepath.Join(scratch, "title"), shim)
	if err != nil {
		remove()
		return nil, "", nil, err
	}
	return stage, scratch, func() { stage.Close(); remove() }, nil
}

// compare completes the options with the guest as both sides can run it, and compares them.
func (t *title) compare(o compare.Options, flags shimFlags) (*compare.Result, error) {
	shim, err := flags.options(o.Until)
	if err != nil {
		return nil, err
	}
	stage, scratch, done, err := t.stage(o.Parties, shim)
	if err != nil {
		return nil, err
	}
	defer done()
	o.Stage, o.Scratch, o.Durability = stage, scratch, t.env.durability()
	if !isMachine(o.Parties[0]) || !isMachine(o.Parties[1]) {
		o.Title = describeGuest(stage.Guest) // another loader may rightly patch imports differently
	}
	return compare.Run(t.env.Context, o)
}

// parties makes the sides of a comparison, and counts what their JITs run natively.
type parties struct {
	*title
	jitFlags
	native nativeTally
}

// named returns a side. seed, if not nil, replaces the flags' schedule.
func (p *parties) named(text string, seed *uint64) (party compare.Party, err error) {
	name, err := side.Parse(text, append(slices.Clip(programKinds), side.Dir)...)
	switch {
	case err != nil:
		return party, err
	case name.IsOwn():
		return p.machine(name.Kind, seed)
	case name.Kind == side.Dir:
		folder := side.Layout(p.env.Path(name.Argument))
		p.env.Protect(compare.Outputs(folder)...) // as an output, each would be gone before it was read
		return compare.Party{Name: name.String(), Side: side.Folder{Layout: folder}}, nil
	}
	return programParty(name, p.env.host())
}

// machine gives plain "jit" both kinds of JIT: the eager one, which translates
// even code that runs once, and as its twin the one that exec runs.
func (p *parties) machine(kind side.Kind, seed *uint64) (party compare.Party, err error) {
	options := jit.Options{Kind: jit.Eager, Tally: &p.native.eager}
	if kind == side.ProfiledJIT {
		options = jit.Options{Kind: jit.Profiled, Tally: &p.native.profiled}
	}
	engine, err := p.engineNamed(string(kind), options)
	if err != nil {
		return party, err
	}
	party.Name = string(kind)
	party.Side = &side.Machine{
		Seed: *cmp.Or(seed, &p.flags.Seed), Limit: p.limit(), HashDisc: p.hashDisc, Check: p.checkEnded,
		Config: func() emu.Config {
			config := p.config(engine, nil)
			if seed != nil {
				config.Policy = kernel.Seeded(*seed)
			}
			return config
		},
	}
	if kind == side.JIT {
		party.Twin = new(compare.Party)
		*party.Twin, err = p.machine(side.ProfiledJIT, seed)
	}
	return party, err
}
