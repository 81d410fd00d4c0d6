package instrument

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/harness/internal/event/selflog"
)

// module is a title or a DLL that is being rewritten, with the source of what it gains.
type module struct {
	source
	options *Options
	// image is a copy, which may be changed.
	image   image.Image
	symbols map[string]uint32
	// sites are the calls and returns that get a hook.
	sites []uint32
}

func (t *Title) newModule(im *image.Image) *module {
	m := &module{options: &t.options, image: *im, symbols: map[string]uint32{}}
	m.image.Data, m.image.Imports, m.image.Symbols = bytes.Clone(im.Data), slices.Clone(im.Imports), slices.Clone(im.Symbols)
	return m
}

// finish assembles the source with a stub for each import, and joins the result
// to the module. patch, if not nil, may change both before that.
func (m *module) finish(patch func(addition *image.Image)) (*image.Image, error) {
	const boundary = 0x10000
	logged := m.writeStubs()
	m.line(".text; hooks: .space %d", hookSize*len(m.sites))
	addition, err := asm.Assemble([]asm.Source{{Name: "the shim", Text: []byte(m.String())}},
		asm.Options{Base: (m.image.End() + boundary - 1) &^ (boundary - 1), NoEntry: true})
	if err != nil {
		return nil, err
	}
	for _, s := range addition.Symbols {
		m.symbols[s.Name] = s.Addr
	}
	if err := m.placeHooks(addition); err != nil {
		return nil, err
	}
	for _, i := range logged {
		const lisR11, oriR11, mtctrR11 = 0x3D600000, 0x616B0000, 0x7D6903A6
		imp, stub := &m.image.Imports[i], m.symbols[fmt.Sprint("stub", i)]
		m.put(imp.Thunk, lisR11|stub>>16, oriR11|stub&0xFFFF, mtctrR11, bctr)
		m.image.Symbols = append(m.image.Symbols, image.Symbol{Name: imp.Name(), Addr: imp.Thunk, Size: image.ThunkSize})
		imp.Thunk = 0
	}
	if patch != nil {
		patch(addition)
	}
	// An engine takes a module's name as the title spells it, and the same module twice for two.
	for i := range addition.Imports {
		for _, imp := range m.image.Imports {
			if strings.EqualFold(imp.Module, addition.Imports[i].Module) {
				addition.Imports[i].Module = imp.Module
			}
		}
	}
	return m.image.Append(addition)
}

// writeStubs returns the imports that are logged. Each is imported anew, for its stub to call.
func (m *module) writeStubs() (logged []int) {
	m.line(".text")
	for i, imp := range m.image.Imports {
		if imp.Thunk == 0 || !abi.IsSystem(imp.Module) || slices.Contains(m.options.Skip, imp.Name()) {
			continue
		}
		e := selflog.ExportOf(imp.Module, imp.Ordinal)
		m.line(".import import%d, %q, %d", i, imp.Module, imp.Ordinal)
		m.stub(fmt.Sprint("stub", i), e, "2f", e.Name == m.options.FlushAt)
		m.line("2: .long import%d", i)
		logged = append(logged, i)
	}
	return logged
}

// put replaces instructions of the module.
func (m *module) put(addr uint32, words ...uint32) { putWords(&m.image, addr, words...) }

func putWords(im *image.Image, addr uint32, words ...uint32) {
	out := im.Bytes(addr, uint32(4*len(words)))
	for i, w := range words {
		binary.BigEndian.PutUint32(out[4*i:], w)
	}
}

// branchReach is how far a branch goes.
const branchReach = 32 << 20

func branch(from, to uint32) uint32 { return 18<<26 | (to-from)%(2*branchReach) }
