package kernel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/vfs"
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
	// XEXHeader is the copy of its XEX header in guest memory.
	XEXHeader abi.Ptr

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
		Retain(m)
		k.objects.host, k.modules = append(k.objects.host, m), append(k.modules, m)
		k.Poke32(m.Body()+abi.LoaderHandle, m.Handle)
		k.announce(m)
	}
}

// ModuleNamed finds a loaded module by its file name, or returns nil.
func (k *Kernel) ModuleNamed(name string) *Module {
	i := slices.IndexFunc(k.modules, func(m *Module) bool { return vfs.SameName(m.Name, name) })
	if i < 0 {
		return nil
	}
	return k.modules[i]
}

// FileName returns the last part of a guest path.
func FileName(path string) string { return path[strings.LastIndexAny(path, `\/:`)+1:] }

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
		m.XEXHeader = k.Allocate(max(uint32(len(img.Header)), mem.PageSize))
		k.pokeBytes(m.XEXHeader, img.Header)
	}
	if _, s := k.CreateObject(m, ModuleType, FileName(path), abi.LoaderLength); s.Failed() {
		return nil, mem.ErrNoMemory
	}
	Retain(m) // a guest that closes its handle does not unload it
	k.Poke32(m.Body()+abi.LoaderBase, img.Base)
	k.Poke32(m.Body()+abi.LoaderSize, size)
	k.Poke32(m.Body()+abi.LoaderEntry, img.Entry)
	k.Poke32(m.Body()+abi.LoaderHandle, m.Handle)
	k.Poke32(m.Body()+abi.LoaderHeader, uint32(m.XEXHeader))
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
			k.Poke32(abi.Ptr(imp.Slot), slot)
		}
		for i := 0; imp.Thunk != 0 && i < len(thunk); i++ {
			k.Poke32(abi.Ptr(imp.Thunk)+abi.Ptr(4*i), thunk[i])
		}
	}
	return nil
}

// resolveImport returns the word for an import's slot, and the first words of its thunk.
func (k *Kernel) resolveImport(imp image.Import) (slot uint32, thunk []uint32) {
	const lisR11, oriR11 = 0x3D600000, 0x616B0000
	if addr, ok := k.ModuleNamed(imp.Module).ExportAt(imp.Ordinal); ok {
		return addr, []uint32{lisR11 | addr>>16, oriR11 | addr&0xFFFF}
	}
	e := k.config.Exports.Lookup(imp.Module, imp.Ordinal)
	if imp.Thunk != 0 {
		k.thunks.set(imp.Thunk, e)
	}
	switch {
	case !e.Known():
		slot = unresolvedSlot
	case !e.Variable:
		slot = functionSlot
	case e.Locate != nil:
		slot = k.variableAddress(e)
	default:
		slot = missingVariable(imp.Ordinal)
	}
	return slot, kernelThunk[:]
}

// ExportAt returns the address of what a guest module, which may be nil, exports.
func (m *Module) ExportAt(number uint16) (uint32, bool) {
	if m == nil || m.Image == nil {
		return 0, false
	}
	i, ok := slices.BinarySearchFunc(m.Image.Exports, number, func(e image.Export, n uint16) int { return int(e.Ordinal) - int(n) })
	if !ok {
		return 0, false
	}
	return m.Image.Exports[i].Addr, true
}

// ModuleAt returns the module whose image holds addr, or nil.
func (k *Kernel) ModuleAt(addr uint32) *Module {
	for _, m := range k.modules {
		if m.Image != nil && m.Image.Bytes(addr, 1) != nil {
			return m
		}
	}
	return nil
}

// ModuleByPointer returns the loaded module whose HMODULE is p, or nil. Null stands for the title.
func (k *Kernel) ModuleByPointer(p abi.BodyPtr) *Module {
	if p == 0 {
		return k.title
	}
	if m, ok := k.ByBody(p).(*Module); ok && slices.Contains(k.modules, m) {
		return m
	}
	return nil
}

// FindModule returns the loaded module at a path, which may lack its extension, or nil. No name stands for the title.
func (t *Thread) FindModule(path abi.StringPtr) *Module {
	name := FileName(t.OptionalString(path))
	if name == "" {
		return t.k.title
	}
	return cmp.Or(t.k.ModuleNamed(name), t.k.ModuleNamed(name+".xex"), t.k.ModuleNamed(name+".exe"))
}

// ExportNamed returns the address of what a guest module exports by name, or 0.
func (m *Module) ExportNamed(name string) uint32 {
	for i := 0; m.Image != nil && name != "" && i < len(m.Image.Exports); i++ {
		if e := m.Image.Exports[i]; e.Name == name {
			return e.Addr
		}
	}
	return 0
}

// SystemProcedure returns an export's address, or 0. A missing function has a
// thunk too, so that a call to it is named.
func (k *Kernel) SystemProcedure(module string, number uint16) uint32 {
	const stubRegion, stubsSize = 0x80040000, 64 << 10 // room for every export
	e := k.config.Exports.Lookup(module, number)
	switch {
	case e.Locate != nil:
		return k.variableAddress(e)
	case !e.Known() || e.Variable:
		return 0
	case k.stubs == 0:
		page, err := k.space.Alloc(mem.Request{Heap: mem.Image64K, Low: stubRegion, Size: stubsSize, Protection: mem.ReadOnly})
		if err != nil {
			return 0
		}
		k.stubs, k.stubOf = abi.Ptr(page), map[*Export]uint32{}
	}
	if k.stubOf[e] == 0 {
		addr := k.Place(k.stubs+abi.Ptr(len(k.stubOf)*image.ThunkSize), kernelThunk)
		k.stubOf[e] = addr
		k.thunks.set(addr, e)
	}
	return k.stubOf[e]
}
