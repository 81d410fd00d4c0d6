package command

import (
	"fmt"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/vfs"
	"github.com/xeparity/xeparity/harness/internal/term"
)

type unpackCmd struct {
	Guest string `arg:"" type:"input" help:"A title in any form, or any other package."`
	Out   string `short:"o" required:"" type:"output" placeholder:"DIR" help:"The folder to write to."`
	updateFlags
}

func (c *unpackCmd) Run(env *Env) error {
	title, err := emu.Unpack(c.Guest, c.TitleUpdate, env.Origin)
	if err != nil {
		return err
	}
	defer title.Close()
	for _, cause := range title.Skipped {
		fmt.Fprintf(env.Stderr, "%s: copied as it is: %s\n", program, term.Plain(cause.Error()))
	}
	return extract(env, c.Out, title.Files)
}

// extract writes files into a folder, and overwrites nothing.
func extract(env *Env, dir string, files []vfs.File) error {
	var total int64
	for _, f := range files {
		total += f.Size
	}
	bar := env.Progress("writing "+dir, total)
	defer bar.Close()
	return vfs.Extract(env.Context, dir, files, bar.Add)
}
