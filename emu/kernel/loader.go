package kernel

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/vfs"
)

// Why a DLL's entry point is called.
const (
	processDetach = iota
	processAttach
	threadAttach
	threadDetach
)

// maxModules also bounds a chain of DLLs that import each other.
const maxModules = 256

// LoadModule returns a module with one more load counted, mapping it and what it
// imports if need be. An error means that the host could not read a medium.
func (k *Kernel) LoadModule(path string) (*Module, abi.Status, error) {
	if m := k.ModuleNamed(FileName(path)); m != nil {
		m.addLoads(1)
		return m, abi.StatusSuccess, nil
	}
	node, s, err := k.FindExecutable(path)
	if s.Failed() {
		return nil, s, err
	}
	data, err := k.readModule(node)
	if err != nil {
		return nil, abi.StatusUnsuccessful, err
	}
	return k.LoadModuleBytes(data, node.Path())
}

// readModule returns a module's file, after the title update if that has one for it.
func (k *Kernel) readModule(node *vfs.Node) ([]byte, error) {
	data, err := node.Bytes()
	if err != nil {
		return nil, err
	}
	xexp, err := k.config.Files.UpdateFor(node)
	if xexp == nil || err != nil {
		return data, err
	}
	img, err := image.Parse(data)
	if err == nil {
		img, err = img.Update(xexp)
	}
	if err != nil {
		return nil, fmt.Errorf("updating %s: %w", node.Path(), err)
	}
	return img.Plain()
}

// FindExecutable looks for a bare name beside the title.
func (k *Kernel) FindExecutable(path string) (*vfs.Node, abi.Status, error) {
	if !strings.Contains(path, `:`) && !strings.HasPrefix(path, `\`) {
		path = strings.TrimSuffix(k.title.Path, k.title.Name) + path
	}
	node, err := k.config.Files.Find(path)
	var refusal vfs.Refusal
	switch {
	case errors.As(err, &refusal):
		return nil, abi.StatusNoSuchFile, nil
	case err != nil:
		return nil, abi.StatusUnsuccessful, err
	case node.IsDir() || node.Size() > image.MaxSize:
		return nil, abi.StatusInvalidImageFormat, nil
	}
	return node, abi.StatusSuccess, nil
}

// LoadModuleBytes is LoadModule for a file's contents.
func (k *Kernel) LoadModuleBytes(data []byte, path string) (*Module, abi.Status, error) {
	if len(k.modules) == maxModules {
		return nil, abi.StatusInsufficientResources, nil
	}
	m, s := k.parseAndMap(data, path)
	if s.Failed() {
		return nil, s, nil
	}
	return m, abi.StatusSuccess, k.link(m)
}

func (k *Kernel) parseAndMap(data []byte, path string) (*Module, abi.Status) {
	img, err := image.Parse(data)
	if err != nil || img.Format != image.XEX {
		return nil, abi.StatusInvalidImageFormat
	}
	m, err := k.mapModule(img, path)
	if err != nil {
		return nil, abi.StatusConflictingAddresses
	}
	return m, abi.StatusSuccess
}

// loadImports loads the modules that m imports from. As in Xenia, one that
// cannot be loaded leaves its imports unresolved, to be named when called.
func (k *Kernel) loadImports(m *Module) error {
	var tried []string
	for _, imp := range m.Image.Imports {
		if slices.Contains(tried, imp.Module) {
			continue
		}
		tried = append(tried, imp.Module)
		needed, _, err := k.LoadModule(imp.Module)
		if err != nil {
			return err
		}
		if needed != nil {
			m.needs = append(m.needs, needed)
		}
	}
	return nil
}

func (m *Module) addLoads(n int) {
	m.loads += n
	m.k.poke(m.Body()+abi.LoaderCount, 2, uint64(m.loads))
}

// Attach calls the entry points of the DLLs that m needs, then its own, once
// each. It reports whether all agreed to be loaded.
func (t *Thread) Attach(m *Module) bool {
	if m.visited || m.Image == nil {
		return true
	}
	m.visited = true
	for _, needed := range m.needs {
		if !t.Attach(needed) {
			return false
		}
	}
	if m == t.k.title || !m.Image.IsDLL || m.Image.Entry == 0 {
		return true
	}
	m.attached = t.callDLL(m, processAttach)
	return m.attached
}

func (t *Thread) callDLL(m *Module, reason uint32) bool {
	return t.Call(m.Image.Entry, m.Pointer, reason, 0) != 0
}

// Unload counts one load less, and after the last removes m and unloads what it needed.
func (t *Thread) Unload(m *Module) {
	k := t.k
	if m.Image == nil || m == k.title || m.loads == 0 {
		return
	}
	m.addLoads(-1)
	if m.loads > 0 {
		return
	}
	if m.attached {
		m.attached = false
		t.callDLL(m, processDetach)
	}
	k.modules = without(k.modules, m)
	for _, imp := range m.Image.Imports {
		k.thunks.set(imp.Thunk, nil)
	}
	_, _ = k.space.Release(m.Image.Base) // the guest may have freed the pages itself
	k.Free(m.XEXHeader)
	if slotOf(k.objects.handles, abi.Handle(m.Handle-firstHandle)) == Object(m) {
		k.DropHandle(abi.Handle(m.Handle))
	}
	Release(m)
	for _, needed := range m.needs {
		t.Unload(needed)
	}
}
