package kernel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/vfs"
)

// The loader's entry for a module, whose address is the module's HMODULE.
const (
	loaderBase   = 0x1C
	loaderSize   = 0x38
	loaderEntry  = 0x3C
	loaderCount  = 0x40
	loaderHandle = 0x48
	loaderHeader = 0x58
	loaderLength = 0x64
)

// What the loader writes over import records.
const (
	functionSlot   = 0xDEADC0DE
	unresolvedSlot = 0xF00DF00D
)

func missingVariable(ordinal uint16) uint32 { return 0xD000BEEF | uint32(ordinal&0xFFF)<<16 }

// kernelThunk is sc 2, blr and two nops.
var kernelThunk = [4]uint32{0x44000042, 0x4E800020, 0x60000000, 0x60000000}

var systemModules = []string{"xboxkrnl.exe", "xam.xex", "xbdm.xex"}

// Module is a loaded executable, or one of the kernel's own.
type Module struct {
	Header
	Path  string
	Image *image.Image // nil for the kernel's own
	// header is the copy of its XEX header in guest memory.
	header ptr

	loads int
	needs []*Module
	// visited is set once its entry point has been seen to, and attached while that expects calls.
	visited, attached bool
}

// Details implements Object.
func (m *Module) Details() map[string]any {
	if m.Image == nil {
		return map[string]any{}
	}
	return map[string]any{"base": Address(m.Image.Base), "size": len(m.Image.Data), "entry_pc": Address(m.Image.Entry)}
}

func (k *Kernel) loadSystemModules() {
	for i, name := range systemModules {
		m := &Module{Path: name}
		m.Name, m.Handle = name, firstHostHandle+4*uint32(len(k.objects.host))
		m.Pointer = processBlock + 0x100*uint32(i+1)
		k.register(m, ModuleType)
		retain(m)
		k.objects.host, k.modules = append(k.objects.host, m), append(k.modules, m)
		k.poke32(m.body()+loaderHandle, m.Handle)
		k.announce(m)
	}
}

// moduleNamed finds a loaded module by its file name, or returns nil.
func (k *Kernel) moduleNamed(name string) *Module {
	i := slices.IndexFunc(k.modules, func(m *Module) bool { return vfs.SameName(m.Name, name) })
	if i < 0 {
		return nil
	}
	return k.modules[i]
}

func fileName(path string) string { return path[strings.LastIndexAny(path, `\/:`)+1:] }

// mapModule puts an image in memory, with its imports still to be linked.
func (k *Kernel) mapModule(img *image.Image, path string) (*Module, error) {
	size := uint32(len(img.Data))
	if err := k.space.Map(img.Base, size, mem.NoAccess); err != nil {
		return nil, fmt.Errorf("the image at 0x%08x, of 0x%x bytes: %w", img.Base, size, err)
	}
	k.pokeSparse(img.Base, img.Data)
	for _, s := range img.Segments {
		protection := mem.ReadOnly
		if s.Writable {
			protection = mem.ReadWrite
		}
		if _, err := k.space.Protect(s.Addr, s.Size, protection); err != nil {
			return nil, fmt.Errorf("the segment at 0x%08x: %w", s.Addr, err)
		}
	}
	m := &Module{Path: path, Image: img}
	if len(img.Header) > 0 {
		m.header = k.allocate(max(uint32(len(img.Header)), mem.PageSize))
		k.pokeBytes(m.header, img.Header)
	}
	if _, s := k.create(m, ModuleType, fileName(path), loaderLength); s.failed() {
		return nil, mem.ErrNoMemory
	}
	retain(m) // a guest that closes its handle does not unload it
	k.poke32(m.body()+loaderBase, img.Base)
	k.poke32(m.body()+loaderSize, size)
	k.poke32(m.body()+loaderEntry, img.Entry)
	k.poke32(m.body()+loaderHandle, m.Handle)
	k.poke32(m.body()+loaderHeader, uint32(m.header))
	m.addLoads(1)
	k.modules = append(k.modules, m)
	return m, nil
}

// pokeSparse copies data into fresh pages, leaving untouched those that would stay zero.
func (k *Kernel) pokeSparse(addr uint32, data []byte) {
	var zeros [mem.PageSize]byte
	for page := range slices.Chunk(data, mem.PageSize) {
		if string(page) != string(zeros[:len(page)]) {
			k.space.Poke(addr, page)
		}
		addr += mem.PageSize
	}
}

// link patches a module's import records as Xenia's canary does.
func (k *Kernel) link(m *Module) error {
	if err := k.loadImports(m); err != nil {
		return err
	}
	for _, imp := range m.Image.Imports {
		slot, thunk := k.resolveImport(imp)
		if imp.Slot != 0 {
			k.poke32(ptr(imp.Slot), slot)
		}
		for i := 0; imp.Thunk != 0 && i < len(thunk); i++ {
			k.poke32(ptr(imp.Thunk)+ptr(4*i), thunk[i])
		}
	}
	return nil
}

// resolveImport returns the word for an import's slot, and the first words of its thunk.
func (k *Kernel) resolveImport(imp image.Import) (slot uint32, thunk []uint32) {
	const lisR11, oriR11 = 0x3D600000, 0x616B0000
	if addr, ok := k.moduleNamed(imp.Module).export(imp.Ordinal); ok {
		return addr, []uint32{lisR11 | addr>>16, oriR11 | addr&0xFFFF}
	}
	e := Lookup(imp.Module, imp.Ordinal)
	if imp.Thunk != 0 {
		k.thunks[imp.Thunk] = e
	}
	switch {
	case !e.Known():
		slot = unresolvedSlot
	case !e.Variable:
		slot = functionSlot
	case e.locate != nil:
		slot = k.variableAddress(e)
	default:
		slot = missingVariable(imp.Ordinal)
	}
	return slot, kernelThunk[:]
}

// export returns the address of what a guest module, which may be nil, exports.
func (m *Module) export(number uint16) (uint32, bool) {
	if m == nil || m.Image == nil {
		return 0, false
	}
	i, ok := slices.BinarySearchFunc(m.Image.Exports, number, func(e image.Export, n uint16) int { return int(e.Ordinal) - int(n) })
	if !ok {
		return 0, false
	}
	return m.Image.Exports[i].Addr, true
}

// moduleAt returns the module whose image holds addr, or nil.
func (k *Kernel) moduleAt(addr uint32) *Module {
	for _, m := range k.modules {
		if m.Image != nil && m.Image.Bytes(addr, 1) != nil {
			return m
		}
	}
	return nil
}
