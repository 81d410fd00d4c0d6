package command

import (
	"fmt"

	"github.com/xeparity/xeparity/emu"
)

// The engines' names.
const (
	interpEngine = "interp"
	jitEngine    = "jit"
)

// defaultEngine is the JIT where there is one.
func defaultEngine() string { return interpEngine }

// jitFlags adjust the JIT wherever a command uses it.
type jitFlags struct{}

// engineNamed returns an engine. An eager JIT translates even code that runs
// once, so that what is compared or tested is native code.
func (f jitFlags) engineNamed(name string, _ bool) (emu.Engine, error) {
	switch name {
	case interpEngine:
		return emu.Interpreter, nil
	case jitEngine:
		return nil, emu.ErrNoJIT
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
