package record

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/image"
)

// ModuleHash returns the Module Hash that Xenia logs for a title: the XXH3 of its
// code pages, once the imports are patched. It is not certain if those pages hold
// the address of an imported variable, which each engine chooses.
func ModuleHash(guest *emu.Guest) (hash uint64, certain bool, err error) {
	m, err := guest.Boot(emu.Config{})
	if err != nil {
		return 0, false, err
	}
	defer m.Close()
	addr, size := guest.Image.CodeSpan()
	chosen := func(imp image.Import) bool { return imp.Thunk == 0 && imp.Slot-addr < size }
	return xxh3.Hash(peek(m.Space, addr, size)), !slices.ContainsFunc(guest.Image.Imports, chosen), nil
}
