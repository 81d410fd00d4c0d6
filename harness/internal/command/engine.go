package command

import (
	"fmt"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/jit"
	"github.com/xeparity/xeparity/harness/internal/side"
)

// The names of the default engines.
const (
	interpEngine = string(side.Interp)
	jitEngine    = string(side.JIT)
)

// defaultEngine is the JIT where there is one.
func defaultEngine() string {
	if jit.Available() {
		return jitEngine
	}
	return interpEngine
}

// jitFlags adjust the JIT wherever a command uses it.
type jitFlags struct {
	JITOff []string `name:"jit-off" placeholder:"FAMILY" help:"Have the JIT leave these families of instructions to the interpreter, such as float,vector."`
}

// engineNamed returns an engine. A JIT gets these options, but for the kind if its name gives one.
func (f jitFlags) engineNamed(name string, options jit.Options) (_ emu.Engine, err error) {
	options.Interpret, err = jit.ParseFamilies(f.JITOff)
	if err != nil {
		return nil, fmt.Errorf("--jit-off: %w", err)
	}
	parsed, err := side.Parse(name)
	switch {
	case err != nil:
		return nil, err
	case parsed.Kind == side.Interp:
		return emu.Interpreter, nil
	case parsed.Kind == side.EagerJIT:
		options.Kind = jit.Eager
	case parsed.Kind == side.ProfiledJIT && options.Kind == jit.Eager:
		options.Kind = jit.Profiled
	}
	return emu.JIT(options), nil
}

// nativeTally counts what each kind of JIT runs natively.
type nativeTally struct{ eager, profiled jit.Tally }

// shares gives that as a share of all its instructions, by the kind's name.
func (n *nativeTally) shares() map[string]string {
	shares := map[string]string{}
	for kind, tally := range map[side.Kind]*jit.Tally{side.EagerJIT: &n.eager, side.ProfiledJIT: &n.profiled} {
		if _, all := tally.Counts(); all > 0 {
			shares[string(kind)] = tally.String()
		}
	}
	return shares
}

// engineFlags choose the engine of a command that runs one.
type engineFlags struct {
	Engine string `placeholder:"jit|interp" help:"The engine. The JIT by default, where there is one."`
	jitFlags
}

func (f engineFlags) engine(env *Env) (emu.Engine, error) { return f.pooledEngine(env, nil) }

func (f engineFlags) pooledEngine(env *Env, pool *jit.Pool) (emu.Engine, error) {
	name := env.Engine(f.Engine)
	if name == "" {
		name = defaultEngine()
	}
	var options jit.Options
	switch {
	case env.call == nil:
	case name == string(side.ProfiledJIT): // a scenario's guest would end within the warm-up
		options = jit.Options{Kind: jit.Early, Tally: &env.native.profiled}
	default:
		options = jit.Options{Kind: jit.Eager, Tally: &env.native.eager}
	}
	options.Pool = pool
	return f.engineNamed(name, options)
}
