package command

import (
	"fmt"

	"github.com/xeparity/xeparity/emu/image"
)

// mapFlags are embedded in a command that names the guest's addresses.
type mapFlags struct {
	Map      string `type:"input" placeholder:"FILE" help:"Take names from the guest's Microsoft linker map."`
	ForceMap bool   `help:"Use the map even if it is from another build of the guest, which makes its names wrong."`
}

// addSymbols gives the image the names in --map, if there is one.
func (f *mapFlags) addSymbols(im *image.Image) error {
	if f.Map == "" {
		return nil
	}
	m, err := image.ReadMap(f.Map)
	if err != nil {
		return err
	}
	if err := m.Check(im); err != nil && !f.ForceMap {
		return fmt.Errorf("%s: %w. Its names would be wrong; --force-map uses them anyway", f.Map, err)
	}
	m.AddTo(im)
	return nil
}
