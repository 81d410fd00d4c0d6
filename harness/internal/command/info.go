package command

import (
	"github.com/xeparity/xeparity/harness/internal/inspect"
)

type infoCmd struct {
	Guest string `arg:"" type:"input" help:"A XEX2 file, a disc image, a title's folder, an ELF or a .s source."`
	JSON  bool   `name:"json" help:"Print one JSON object."`
}

func (c *infoCmd) Run(env *Env) error {
	guest, err := openGuest(env, c.Guest)
	if err != nil {
		return err
	}
	defer guest.Close()
	info := inspect.Describe(guest.Image)
	if c.JSON {
		return info.WriteJSON(env.Stdout)
	}
	return info.WriteText(env.Stdout)
}
