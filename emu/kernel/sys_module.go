package kernel

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/mem"
)

func init() {
	const anyVersion = "Accepts any version, takes no loader lock, and gives a DLL no static thread-local data."
	implement(
		partial("XexLoadImage", anyVersion, xexLoadImage),
		partial("XexLoadExecutable", anyVersion, xexLoadImage),
		partial("XexLoadImageFromMemory", anyVersion, xexLoadImageFromMemory),
		full("XexUnloadImage", xexUnloadImage),
		full("XexUnloadImageAndExitThread", proc(xexUnloadImageAndExitThread)),
		full("XexGetModuleHandle", xexGetModuleHandle),
		full("XexGetModuleSection", xexGetModuleSection),
		full("XexGetProcedureAddress", xexGetProcedureAddress),
		full("XexPcToFileHeader", xexPCToFileHeader),
		full("XexCheckExecutablePrivilege", xexCheckExecutablePrivilege),
		full("XexLoadImageHeaders", xexLoadImageHeaders),
	)
}

// module returns the loaded module whose HMODULE is p, or nil. Null stands for the title.
func (k *Kernel) module(p bodyPtr) *Module {
	if p == 0 {
		return k.title
	}
	if m, ok := k.byBody(p).(*Module); ok && slices.Contains(k.modules, m) {
		return m
	}
	return nil
}

// findModule returns the loaded module at a path, or nil. Null stands for the title.
func (t *Thread) findModule(path stringPtr) *Module {
	if path == 0 {
		return t.k.title
	}
	return t.k.moduleNamed(fileName(t.readString(path)))
}

func xexLoadImage(t *Thread, a struct {
	path      stringPtr
	flags     flags
	version   flags
	moduleOut ptr
}) status {
	m, s, err := t.k.load(t.readString(a.path))
	return t.finishLoad(a.moduleOut, m, s, err)
}

func xexLoadImageFromMemory(t *Thread, a struct {
	file           ptr
	size           uint32
	name           stringPtr
	flags, version flags
	moduleOut      ptr
}) status {
	name := t.readString(a.name)
	switch {
	case t.k.moduleNamed(fileName(name)) != nil:
		return statusObjectNameCollision
	case a.size > image.MaxSize:
		return statusInvalidImageFormat
	}
	m, s, err := t.k.loadBytes(t.readBytes(a.file, a.size), name)
	return t.finishLoad(a.moduleOut, m, s, err)
}

func (t *Thread) finishLoad(out ptr, m *Module, s status, err error) status {
	switch {
	case err != nil:
		t.abort(err)
	case s.failed():
	case t.attach(m):
		t.writeOptional(out, m.Pointer)
		return s
	default:
		t.unload(m)
		s = statusDLLInitFailed
	}
	t.writeOptional(out, 0)
	return s
}

// xexLoadImageHeaders copies the header of a XEX file as it is stored.
func xexLoadImageHeaders(t *Thread, a struct {
	path   ansiPtr
	buffer ptr
	size   uint32
}) status {
	const sizeField, fixedSize = 8, 12
	node, s, err := t.k.findExecutable(t.readANSI(a.path))
	if err != nil {
		t.abort(err)
	} else if s.failed() {
		return s
	}
	read := func(size uint32) []byte {
		data, err := io.ReadAll(io.LimitReader(node.Reader(), int64(size)))
		if err != nil {
			t.abort(err)
		}
		return data
	}
	start := read(fixedSize)
	if len(start) < fixedSize || string(start[:4]) != "XEX2" {
		return statusInvalidImageFormat
	}
	size := binary.BigEndian.Uint32(start[sizeField:])
	if size > a.size {
		return statusBufferTooSmall
	}
	t.writeBytes(a.buffer, read(size))
	return statusSuccess
}

func xexUnloadImage(t *Thread, a struct{ module bodyPtr }) status {
	m := t.k.module(a.module)
	if m == nil {
		return statusInvalidHandle
	}
	t.unload(m)
	return statusSuccess
}

func xexUnloadImageAndExitThread(t *Thread, a struct {
	module   bodyPtr
	exitCode opaque
}) {
	xexUnloadImage(t, struct{ module bodyPtr }{a.module})
	t.exit(uint32(a.exitCode))
}

func xexGetModuleHandle(t *Thread, a struct {
	name      stringPtr
	moduleOut ptr
}) status {
	m := t.findModule(a.name)
	if m == nil {
		t.write32(a.moduleOut, 0)
		return statusNotFound
	}
	t.write32(a.moduleOut, m.Pointer)
	return statusSuccess
}

// xexGetModuleSection finds a resource. Despite its name, it does not see the PE file's sections.
func xexGetModuleSection(t *Thread, a struct {
	module           bodyPtr
	name             stringPtr
	dataOut, sizeOut ptr
}) status {
	m, name := t.k.module(a.module), t.readString(a.name)
	if m == nil {
		return statusInvalidHandle
	}
	for i := 0; m.Image != nil && i < len(m.Image.Resources); i++ {
		if r := m.Image.Resources[i]; r.Name == name {
			t.write32(a.dataOut, r.Addr)
			t.write32(a.sizeOut, r.Size)
			return statusSuccess
		}
	}
	return statusNotFound
}

// procedure is an ordinal, or the address of a name.
type procedure uint32

func (p procedure) isName() bool { return p > 0xFFFF }

func (procedure) resolve(t *Thread, raw uint64, arg *Arg) bool {
	if procedure(raw).isName() {
		return stringPtr(0).resolve(t, raw, arg)
	}
	return number(Unsigned).resolve(t, raw, arg)
}

func xexGetProcedureAddress(t *Thread, a struct {
	module     bodyPtr
	procedure  procedure
	addressOut ptr
}) status {
	var addr uint32
	switch m := t.k.module(a.module); {
	case m == nil:
		return statusInvalidHandle
	case m.Image == nil && !a.procedure.isName():
		addr = t.k.systemProcedure(Lookup(m.Name, uint16(a.procedure)))
	case !a.procedure.isName():
		addr, _ = m.export(uint16(a.procedure))
	default:
		addr = m.exportNamed(t.readString(stringPtr(a.procedure)))
	}
	if t.write32(a.addressOut, addr); addr == 0 {
		return statusEntryPointNotFound
	}
	return statusSuccess
}

func (m *Module) exportNamed(name string) uint32 {
	for i := 0; m.Image != nil && name != "" && i < len(m.Image.Exports); i++ {
		if e := m.Image.Exports[i]; e.Name == name {
			return e.Addr
		}
	}
	return 0
}

// systemProcedure returns an export's address, or 0. A missing function has a
// thunk too, so that a call to it is named.
func (k *Kernel) systemProcedure(e *Export) uint32 {
	const stubRegion, stubsSize = 0x80040000, 64 << 10 // room for every export
	x := &k.executive
	switch {
	case e.locate != nil:
		return k.variableAddress(e)
	case !e.Known() || e.Variable:
		return 0
	case x.stubs == 0:
		page, err := k.space.Alloc(mem.Request{Heap: mem.Image64K, Low: stubRegion, Size: stubsSize, Protection: mem.ReadOnly})
		if err != nil {
			return 0
		}
		x.stubs, x.stubOf = ptr(page), map[*Export]uint32{}
	}
	if x.stubOf[e] == 0 {
		addr := k.place(x.stubs+ptr(len(x.stubOf)*image.ThunkSize), kernelThunk)
		x.stubOf[e], k.thunks[addr] = addr, e
	}
	return x.stubOf[e]
}

func xexPCToFileHeader(t *Thread, a struct{ address, moduleOut ptr }) ptr {
	m := t.k.moduleAt(uint32(a.address))
	if m == nil {
		t.writeOptional(a.moduleOut, 0)
		return 0
	}
	t.writeOptional(a.moduleOut, m.Pointer)
	return ptr(m.Image.Base)
}

func xexCheckExecutablePrivilege(t *Thread, a struct{ privilege uint32 }) uint32 {
	return t.k.title.Image.SystemFlags >> a.privilege & 1
}
