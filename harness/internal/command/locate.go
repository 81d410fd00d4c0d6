package command

import (
	"errors"
	"fmt"
	"strings"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/jit"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/compare"
	"github.com/xeparity/xeparity/harness/internal/functions"
	"github.com/xeparity/xeparity/harness/internal/gdb"
	"github.com/xeparity/xeparity/harness/internal/locate"
	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/side"
	"github.com/xeparity/xeparity/harness/internal/term"
)

const stubPrefix = "gdb:"

type locateCmd struct {
	Canary     string   `default:"interp" placeholder:"ENGINE" help:"The reference engine."`
	Ours       string   `default:"jit" placeholder:"ENGINE" help:"The engine to compare with it."`
	Emit       string   `type:"output" placeholder:"FILE" help:"Save the instruction as a conform case that wants canary's results."`
	Exhaustive bool     `help:"Compare every register and all memory in use after every instruction. Far slower."`
	From       string   `placeholder:"ADDRESS" help:"Let a stub run to this address or symbol first, and follow the thread that gets there."`
	Ignore     []string `placeholder:"NAME,..." help:"Do not compare these of a stub's registers, such as fpscr; or with xenia: or cmd:, these functions."`
	runFlags
	functionFlags
	jitFlags

	native nativeTally
}

func (c *locateCmd) Run(env *Env) error {
	if c.hasProgram() {
		return c.locateFunction(env)
	}
	t, err := c.open(env)
	if err != nil {
		return err
	}
	defer t.Close()
	if err := env.ExpectToWrite(c.Emit); err != nil {
		return err
	}
	search := c.betweenEngines
	if strings.HasPrefix(c.Canary, stubPrefix) || strings.HasPrefix(c.Ours, stubPrefix) {
		search = c.againstStub
	}
	bar := env.Progress("instructions compared:", 0)
	result, err := search(t, locate.Options{Limit: t.limit(), Exhaustive: c.Exhaustive, Progress: bar.Add})
	bar.Close()
	switch {
	case errors.As(err, new(locate.CodeError)):
		fmt.Fprintf(env.Stdout, "%s: %s\n", env.Style.Bad("STOP"), term.Plain(err.Error()))
		return exit(exitStop)
	case err != nil:
		return err
	}
	return c.conclude(env, result)
}

func (c *locateCmd) engines() [2]string {
	return [...]string{locate.Canary: c.Canary, locate.Ours: c.Ours}
}

func (c *locateCmd) betweenEngines(t *title, options locate.Options) (locate.Result, error) {
	if c.From != "" || len(c.Ignore) > 0 {
		return locate.Result{}, errors.New("--from and --ignore need an engine that is a GDB stub")
	}
	var engines [2]locate.Engine
	for i, name := range c.engines() {
		engine, err := c.configOf(t, name)
		if err == nil && name == jitEngine {
			engines[i].Usual, err = c.configOf(t, string(side.ProfiledJIT))
		}
		if err != nil {
			return locate.Result{}, err
		}
		engines[i].Config, engines[i].Uniform = engine, name == interpEngine
	}
	return locate.Between(t.env.Context, t.Guest, engines, options)
}

func (c *locateCmd) configOf(t *title, name string) (func() emu.Config, error) {
	options := jit.Options{Kind: jit.Eager, Tally: &c.native.eager}
	if name == string(side.ProfiledJIT) {
		options = jit.Options{Tally: &c.native.profiled}
	}
	engine, err := c.engineNamed(name, options)
	return func() emu.Config { return t.config(engine, nil) }, err
}

func (c *locateCmd) againstStub(t *title, common locate.Options) (result locate.Result, err error) {
	options := locate.StubOptions{Options: common}
	if c.From != "" {
		if options.From, err = parseCodeAddress(functions.Names(t.Image), c.From); err != nil {
			return result, fmt.Errorf("--from: %w", err)
		}
	}
	for _, name := range c.Ignore {
		r := ppc.RegisterNamed(strings.ToLower(name))
		if r == ppc.NoRegister {
			return result, fmt.Errorf("--ignore: there is no register %q", name)
		}
		options.Ignore = append(options.Ignore, r)
	}
	var parties [2]locate.Party
	for i, name := range c.engines() {
		p := &parties[i]
		if p.Name = name; !strings.HasPrefix(name, stubPrefix) {
			if p.Engine, err = c.engineNamed(name, jit.Options{Kind: jit.Eager}); err != nil {
				return result, err
			}
		}
	}
	// Only now, since a stub's guest does not outlive its debugger.
	for i := range parties {
		if p := &parties[i]; p.Engine == nil {
			if p.Stub, err = dialStub(t.env, p.Name); err != nil {
				return result, fmt.Errorf("%s: %w", p.Name, err)
			}
			defer p.Stub.Close()
		}
	}
	return locate.AgainstStub(t.env.Context, t.Guest, parties, options)
}

func dialStub(env *Env, name string) (*gdb.Client, error) {
	address, err := gdbAddress(env, strings.TrimPrefix(name, stubPrefix))
	if err != nil {
		return nil, err
	}
	return gdb.Dial(env.Context, address)
}

func (c *locateCmd) conclude(env *Env, result locate.Result) error {
	d := result.Difference
	switch {
	case result.Unplaced != "":
		fmt.Fprintf(env.Stdout, "%s %s\n", env.Style.Bad("DIVERGENCE"), result.Unplaced)
		return exit(exitFinding)
	case d == nil && result.Endless && c.Limit == nil:
		return errEndless
	case d == nil:
		if !c.Quiet || result.Stopped {
			fmt.Fprintf(env.Stdout, "%s: %s\n", env.Style.Good("No divergence"), term.Plain(result.End))
		}
		if shares := compare.DescribeNative(c.native.shares()); !c.Quiet && shares != "" {
			fmt.Fprintln(env.Stdout, shares)
		}
		return nil
	}
	names := [...]string{term.Plain(c.Canary), term.Plain(c.Ours)}
	for i, usual := range result.Usual {
		if usual {
			names[i] = string(side.ProfiledJIT)
		}
	}
	fmt.Fprintf(env.Stdout, "%s in ", env.Style.Bad("DIVERGENCE"))
	d.Write(env.Stdout, names)
	if c.Emit == "" {
		return exit(exitFinding)
	}
	text, err := d.Case()
	if err != nil {
		fmt.Fprintf(env.Stderr, "%s: %s was not written: %v\n", program, term.Plain(c.Emit), err)
	} else if err := env.Write(outfile.Bytes(c.Emit, []byte(text))); err != nil {
		return err
	}
	return exit(exitFinding)
}
