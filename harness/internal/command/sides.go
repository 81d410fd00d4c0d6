package command

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/jit"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/compare"
	"github.com/xeparity/xeparity/harness/internal/side"
)

// sideKinds are the sides that are not our machine.
var sideKinds = []side.Kind{side.Cmd, side.Dir}

// boundFlags stop another engine.
type boundFlags struct {
	Timeout time.Duration `default:"5m" placeholder:"TIME" help:"Stop another engine after this long, and fail."`
	MaxLog  Count         `default:"4B" placeholder:"BYTES" help:"Likewise, once its log is this large."`
}

func (f boundFlags) bounds(t *title) (side.Bounds, error) {
	if f.Timeout <= 0 || f.MaxLog == 0 {
		return side.Bounds{}, errors.New("--timeout and --max-log must be more than 0")
	}
	return side.Bounds{Until: t.flags.Until, Timeout: f.Timeout, MaxLog: int64(min(f.MaxLog, 1<<62))}, nil
}

// otherSide returns a side that is not our machine.
func otherSide(env *Env, name side.Name) (side.Side, error) {
	if name.Kind == side.Dir {
		return side.Folder{Layout: side.Layout(env.Path(name.Argument))}, nil
	}
	return side.NewCommand(name.Argument, env.host())
}

// parties makes the sides of a comparison, and counts what their JITs run natively.
type parties struct {
	*title
	jitFlags
	eager, profiled jit.Tally
}

// named returns a side. seed, if not nil, replaces the flags' schedule.
func (p *parties) named(text string, seed *uint64) (party compare.Party, err error) {
	name, err := side.Parse(text, sideKinds...)
	if err != nil {
		return party, err
	}
	if name.IsOwn() {
		return p.machine(name.Kind, seed)
	}
	if name.Kind == side.Dir {
		// Were one of these an output, it would be gone before it was read.
		p.env.Protect(compare.Outputs(side.Layout(p.env.Path(name.Argument)))...)
	}
	if party.Side, err = otherSide(p.env, name); err != nil {
		return party, fmt.Errorf("%s: %w", name, err)
	}
	party.Name = name.String()
	if command, ok := party.Side.(*side.Command); ok {
		party.Name = string(side.Cmd) + filepath.Base(command.Program())
	}
	return party, nil
}

// machine gives plain "jit" both kinds of JIT: the eager one, which translates
// even code that runs once, and as its twin the one that exec runs.
func (p *parties) machine(kind side.Kind, seed *uint64) (party compare.Party, err error) {
	options := jit.Options{Kind: jit.Eager, Tally: &p.eager}
	if kind == side.ProfiledJIT {
		options = jit.Options{Kind: jit.Profiled, Tally: &p.profiled}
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

// nativeShares gives the share of instructions that each kind of JIT ran natively.
func (p *parties) nativeShares() map[string]string {
	shares := map[string]string{}
	for kind, tally := range map[side.Kind]*jit.Tally{side.EagerJIT: &p.eager, side.ProfiledJIT: &p.profiled} {
		if _, all := tally.Counts(); all > 0 {
			shares[string(kind)] = tally.String()
		}
	}
	return shares
}
