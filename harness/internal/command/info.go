package command

import (
	"github.com/xeparity/xeparity/harness/internal/inspect"
)

type infoCmd struct {
	Guest string `arg:"" type:"input" help:"A title in any form, an ELF or a .s source."`
	JSON  bool   `name:"json" help:"Print one JSON object."`
	updateFlags
}

func (c *infoCmd) Run(env *Env) error {
	guest, err := c.openUpdated(env, c.Guest)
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
