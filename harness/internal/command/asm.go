package command

import (
	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/harness/internal/outfile"
)

type asmCmd struct {
	Sources []string `arg:"" name:"source" type:"input" help:"An assembly file in GNU syntax."`
	Out     string   `short:"o" required:"" type:"output" placeholder:"FILE" help:"The XEX2 file to write."`
}

func (c *asmCmd) Run(env *Env) error {
	im, err := asm.AssembleFiles(c.Sources, asm.Options{Origin: func(path string) (string, int) {
		env.Protect(path)
		return env.Origin(path)
	}})
	if err != nil {
		return err
	}
	file, err := im.Encode()
	if err != nil {
		return err
	}
	return env.Write(outfile.Bytes(c.Out, file))
}
