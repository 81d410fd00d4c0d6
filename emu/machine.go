package emu

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/xeparity/xeparity/emu/content"
	"github.com/xeparity/xeparity/emu/exports"
	"github.com/xeparity/xeparity/emu/exports/console"
	"github.com/xeparity/xeparity/emu/exports/xam"
	"github.com/xeparity/xeparity/emu/input"
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/jit"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/emu/vfs"
)

// Engine makes the engine of a new machine.
type Engine func(*mem.Space) (ppc.Engine, error)

// Interpreter is the engine that defines every instruction, and runs everywhere.
func Interpreter(space *mem.Space) (ppc.Engine, error) { return interp.New(space), nil }

// JIT is the engine that translates to native code, where jit.Available says so.
func JIT(options jit.Options) Engine {
	return func(space *mem.Space) (ppc.Engine, error) { return jit.New(space, options) }
}

// Config is how to run a guest. The zero value is the interpreter under seed 0, unobserved.
type Config struct {
	Engine Engine
	Policy kernel.Policy
	// Cache is what cache: holds at first. It is never written to.
	Cache *vfs.Medium
	// Input is what the player does; nothing, if it is nil.
	Input *input.Script
	// Console takes parts away, to match another engine.
	Console console.Settings
	// TimeScale slows the processor: instructions take this percentage of their
	// usual virtual time. Values up to 100 change nothing.
	TimeScale uint32
	// Speedup makes it 1<<Speedup times as fast instead.
	Speedup uint8
	// SkipMissing goes on past a call to a missing export.
	SkipMissing bool
	// Debug receives what the guest prints.
	Debug    io.Writer
	Observer kernel.Observer
}

// Machine is one run of a guest. It is not safe for concurrent use.
type Machine struct {
	Kernel *kernel.Kernel
	Guest  *Guest
	Space  *mem.Space
	Files  *vfs.FS

	engine ppc.Engine
}

// Boot loads the guest into a new machine, which has run nothing yet.
func (g *Guest) Boot(c Config) (_ *Machine, err error) {
	if c.Engine == nil {
		c.Engine = Interpreter
	}
	if c.Policy == nil {
		c.Policy = kernel.Seeded(0)
	}
	if c.Debug == nil {
		c.Debug = io.Discard
	}
	m := &Machine{Guest: g, Files: g.mount(c.Cache)}
	m.Space, err = mem.New()
	if err != nil {
		return nil, err
	}
	m.engine, err = c.Engine(m.Space)
	if err != nil {
		m.Space.Close()
		return nil, err
	}
	m.Kernel, err = kernel.New(kernel.Config{
		Space: m.Space, Engine: m.engine, Files: m.Files,
		Title: g.Image, TitlePath: m.Files.TitlePath(g.Name),
		Exports: exports.Table(), Services: exports.NewServices(c.Console, xam.Config{Content: g.Content, Input: c.Input}),
		Policy: c.Policy, TimeScale: c.TimeScale, Speedup: c.Speedup, SkipMissing: c.SkipMissing, Debug: c.Debug, Observer: c.Observer,
	})
	if err != nil {
		m.Close()
		return nil, fmt.Errorf("%s: %w", g.Path, err)
	}
	return m, nil
}

// Close frees the machine.
func (m *Machine) Close() {
	if m.Kernel != nil {
		m.Kernel.Close()
	}
	m.engine.Close()
	m.Space.Close()
}

// Written lists what the guest has saved: its changes to each drive in a
// directory of the drive's name, and the content that it changed in "content".
func (m *Machine) Written() ([]vfs.File, error) {
	files, err := m.Files.Written()
	if err != nil {
		return nil, err
	}
	saved, err := content.Files("content", xam.SavedContent(m.Kernel), m.Guest.Image.TitleID)
	return append(files, saved...), err
}

// UnplayedInput returns the places in Config.Input that the run has not got past.
func (m *Machine) UnplayedInput() []string { return xam.Player(m.Kernel).Unplayed() }

// Unbounded is a limit that no run reaches.
const Unbounded = math.MaxUint64

// stride is how many instructions Run retires between looks at its context.
const stride = 1 << 20

// Run goes on until the guest has retired limit instructions in all, or stops.
// Its error is the context's, after which it may be called again, or the host's
// failure to read the guest's files.
func (m *Machine) Run(ctx context.Context, limit uint64) (kernel.Stop, error) {
	for {
		stop := m.Kernel.Run(min(limit, m.Kernel.Counts().Instructions+stride))
		if stop.Kind != kernel.Budget || m.Kernel.Counts().Instructions >= limit {
			return stop, stop.Err
		}
		if err := ctx.Err(); err != nil {
			return stop, err
		}
	}
}
