package kernel

import (
	"errors"
	"io"
	"slices"
	"strings"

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

// load returns a module with one more load counted, mapping it and what it
// imports if need be. An error means that the host could not read a medium.
func (k *Kernel) load(path string) (*Module, status, error) {
	if m := k.moduleNamed(fileName(path)); m != nil {
		m.addLoads(1)
		return m, statusSuccess, nil
	}
	node, s, err := k.findExecutable(path)
	if s.failed() {
		return nil, s, err
	}
	data, err := io.ReadAll(node.Reader())
	if err != nil {
		return nil, statusUnsuccessful, err
	}
	return k.loadBytes(data, node.Path())
}

// findExecutable looks for a bare name beside the title.
func (k *Kernel) findExecutable(path string) (*vfs.Node, status, error) {
	if !strings.Contains(path, `:`) && !strings.HasPrefix(path, `\`) {
		path = strings.TrimSuffix(k.title.Path, k.title.Name) + path
	}
	node, err := k.config.Files.Find(path)
	var refusal vfs.Refusal
	switch {
	case errors.As(err, &refusal):
		return nil, statusNoSuchFile, nil
	case err != nil:
		return nil, statusUnsuccessful, err
	case node.IsDir() || node.Size() > image.MaxSize:
		return nil, statusInvalidImageFormat, nil
	}
	return node, statusSuccess, nil
}

func (k *Kernel) loadBytes(data []byte, path string) (*Module, status, error) {
	if len(k.modules) == maxModules {
		return nil, statusInsufficientResources, nil
	}
	m, s := k.parseAndMap(data, path)
	if s.failed() {
		return nil, s, nil
	}
	return m, statusSuccess, k.link(m)
}

func (k *Kernel) parseAndMap(data []byte, path string) (*Module, status) {
	img, err := image.Parse(data)
	if err != nil || img.Format != image.XEX {
		return nil, statusInvalidImageFormat
	}
	m, err := k.mapModule(img, path)
	if err != nil {
		return nil, statusConflictingAddresses
	}
	return m, statusSuccess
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
		needed, _, err := k.load(imp.Module)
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
	m.k.poke(m.body()+loaderCount, 2, uint64(m.loads))
}

// attach calls the entry points of the DLLs that m needs, then its own, once
// each. It reports whether all agreed to be loaded.
func (t *Thread) attach(m *Module) bool {
	if m.visited || m.Image == nil {
		return true
	}
	m.visited = true
	for _, needed := range m.needs {
		if !t.attach(needed) {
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
	return t.call(m.Image.Entry, m.Pointer, reason, 0) != 0
}

// unload counts one load less, and after the last removes m and unloads what it needed.
func (t *Thread) unload(m *Module) {
	k := t.k
	if m.Image == nil || m == k.title || m.loads == 0 {
		return
	}
	if m.addLoads(-1); m.loads > 0 {
		return
	}
	if m.attached {
		m.attached = false
		t.callDLL(m, processDetach)
	}
	k.modules = without(k.modules, m)
	for _, imp := range m.Image.Imports {
		delete(k.thunks, imp.Thunk)
	}
	_, _ = k.space.Release(m.Image.Base) // the guest may have freed the pages itself
	k.deallocate(m.header)
	if slotOf(k.objects.handles, handle(m.Handle-firstHandle)) == Object(m) {
		k.dropHandle(handle(m.Handle))
	}
	release(m)
	for _, needed := range m.needs {
		t.unload(needed)
	}
}
