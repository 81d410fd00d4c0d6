package command

import (
	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/vfs"
)

type unpackCmd struct {
	Guest string `arg:"" type:"input" help:"A disc image, a title's folder or a XEX2 file."`
	Out   string `short:"o" required:"" type:"output" placeholder:"DIR" help:"The folder to write to."`
}

func (c *unpackCmd) Run(env *Env) error {
	files, medium, err := emu.Unpack(c.Guest)
	if err != nil {
		return err
	}
	defer medium.Close()
	return extract(env, c.Out, files)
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
