package command

import (
	"fmt"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/jit"
)

// The engines' names.
const (
	interpEngine = "interp"
	jitEngine    = "jit"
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

// engineNamed returns an engine. An eager JIT translates even code that runs
// once, so that what is compared or tested is native code.
func (f jitFlags) engineNamed(name string, eager bool) (emu.Engine, error) {
	families, err := jit.ParseFamilies(f.JITOff)
	switch {
	case err != nil:
		return nil, fmt.Errorf("--jit-off: %w", err)
	case name == interpEngine:
		return emu.Interpreter, nil
	case name == jitEngine:
		return emu.JIT(jit.Options{Eager: eager, Interpret: families}), nil
	}
	return nil, fmt.Errorf("unknown engine %q: there are %s and %s", name, jitEngine, interpEngine)
}

// engineFlags choose the engine of a command that runs one.
type engineFlags struct {
	Engine string `placeholder:"jit|interp" help:"The engine. The JIT by default, where there is one."`
	jitFlags
}

func (f engineFlags) engine(env *Env) (emu.Engine, error) {
	name := env.Engine(f.Engine)
	if name == "" {
		name = defaultEngine()
	}
	return f.engineNamed(name, env.call != nil)
}
