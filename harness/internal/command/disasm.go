package command

import (
	"fmt"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/harness/internal/functions"
	"github.com/xeparity/xeparity/harness/internal/inspect"
)

type disasmCmd struct {
	Guest string `arg:"" type:"input" help:"A title in any form, an ELF or a .s source."`
	At    string `placeholder:"WHERE" help:"Start at a symbol or a hex address. Without -n, stop at the end of that function."`
	Limit Count  `short:"n" placeholder:"COUNT" help:"Stop after this many instructions."`
	mapFlags
	updateFlags
}

func (c *disasmCmd) Run(env *Env) error {
	guest, err := c.openUpdated(env, c.Guest)
	if err != nil {
		return err
	}
	defer guest.Close()
	if err := c.addSymbols(guest.Image); err != nil {
		return err
	}
	listing := inspect.NewListing(guest.Image)
	ranges := functions.Sections(guest.Image)
	if c.At != "" {
		from, err := listing.From(c.At, c.Limit != 0)
		if err != nil {
			return fmt.Errorf("%s: %w", c.Guest, err)
		}
		ranges = []image.Section{from}
	}
	return listing.Write(env.Context, env.Stdout, ranges, uint64(c.Limit))
}
