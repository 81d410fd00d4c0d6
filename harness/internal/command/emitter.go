package command

import (
	"github.com/xeparity/xeparity/harness/internal/emitter"
	"github.com/xeparity/xeparity/harness/internal/outfile"
)

type emitterCmd struct {
	Out string `short:"o" type:"output" placeholder:"FILE" help:"Write it to FILE."`
}

func (c *emitterCmd) Run(env *Env) error {
	if c.Out != "" {
		return env.Write(outfile.Bytes(c.Out, emitter.Header()))
	}
	_, err := env.Stdout.Write(emitter.Header())
	return err
}
