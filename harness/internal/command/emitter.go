package command

import (
	"io"

	"github.com/xeparity/xeparity/harness/internal/emitter"
	"github.com/xeparity/xeparity/harness/internal/outfile"
)

type emitterCmd struct {
	Out string `short:"o" type:"output" placeholder:"FILE" help:"Write it to FILE."`
}

func init() {
	register(row{
		name:    "emitter",
		help:    "Print the C99 header with which your own engine writes snapshots and event logs.",
		example: "xeparity emitter -o xeparity.h",
		new:     func() runner { return new(emitterCmd) },
	})
}

func (c *emitterCmd) Run(env *Env) error {
	if c.Out != "" {
		return env.Write(outfile.Bytes(c.Out, []byte(emitter.Header)))
	}
	_, err := io.WriteString(env.Stdout, emitter.Header)
	return err
}
