package modules

import (
	"encoding/binary"
	"io"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addModule(table *kernel.Table) {
	const anyVersion = "Accepts any version, takes no loader lock, and gives a DLL no static thread-local data."
	table.Add(
		row.Partial("XexLoadImage", anyVersion, xexLoadImage),
		row.Partial("XexLoadExecutable", anyVersion, xexLoadImage),
		row.Partial("XexLoadImageFromMemory", anyVersion, xexLoadImageFromMemory),
		row.Full("XexUnloadImage", xexUnloadImage),
		row.Full("XexUnloadImageAndExitThread", row.Proc(xexUnloadImageAndExitThread)),
		row.Full("XexGetModuleHandle", xexGetModuleHandle),
		row.Full("XexGetModuleSection", xexGetModuleSection),
		row.Full("XexGetProcedureAddress", xexGetProcedureAddress),
		row.Full("XexPcToFileHeader", xexPCToFileHeader),
		row.Full("XexCheckExecutablePrivilege", xexCheckExecutablePrivilege),
		row.Full("XexLoadImageHeaders", xexLoadImageHeaders),
	)
}

func xexLoadImage(t *kernel.Thread, a struct {
	path      abi.StringPtr
	flags     abi.Flags
	version   abi.Flags
	moduleOut abi.Ptr
}) abi.Status {
	m, s, err := t.Kernel().LoadModule(t.ReadString(a.path))
	return finishLoad(t, a.moduleOut, m, s, err)
}

func xexLoadImageFromMemory(t *kernel.Thread, a struct {
	file           abi.Ptr
	size           uint32
	name           abi.StringPtr
	flags, version abi.Flags
	moduleOut      abi.Ptr
}) abi.Status {
	name := t.ReadString(a.name)
	switch {
	case t.Kernel().ModuleNamed(kernel.FileName(name)) != nil:
		return abi.StatusObjectNameCollision
	case a.size > image.MaxSize:
		return abi.StatusInvalidImageFormat
	}
	m, s, err := t.Kernel().LoadModuleBytes(t.ReadBytes(a.file, a.size), name)
	return finishLoad(t, a.moduleOut, m, s, err)
}

func finishLoad(t *kernel.Thread, out abi.Ptr, m *kernel.Module, s abi.Status, err error) abi.Status {
	switch {
	case err != nil:
		t.Abort(err)
	case s.Failed():
	case t.Attach(m):
		t.WriteOptional(out, m.Pointer)
		return s
	default:
		t.Unload(m)
		s = abi.StatusDLLInitFailed
	}
	t.WriteOptional(out, 0)
	return s
}

// xexLoadImageHeaders copies the header of a XEX file as it is stored.
func xexLoadImageHeaders(t *kernel.Thread, a struct {
	path   abi.ANSIPtr
	buffer abi.Ptr
	size   uint32
}) abi.Status {
	const sizeField, fixedSize = 8, 12
	node, s, err := t.Kernel().FindExecutable(t.ReadANSI(a.path))
	if err != nil {
		t.Abort(err)
	} else if s.Failed() {
		return s
	}
	read := func(size uint32) []byte {
		data, err := io.ReadAll(io.LimitReader(node.Reader(), int64(size)))
		if err != nil {
			t.Abort(err)
		}
		return data
	}
	start := read(fixedSize)
	if len(start) < fixedSize || string(start[:4]) != "XEX2" {
		return abi.StatusInvalidImageFormat
	}
	size := binary.BigEndian.Uint32(start[sizeField:])
	if size > a.size {
		return abi.StatusBufferTooSmall
	}
	t.WriteBytes(a.buffer, read(size))
	return abi.StatusSuccess
}

func xexUnloadImage(t *kernel.Thread, a struct{ module abi.BodyPtr }) abi.Status {
	m := t.Kernel().ModuleByPointer(a.module)
	if m == nil {
		return abi.StatusInvalidHandle
	}
	t.Unload(m)
	return abi.StatusSuccess
}

func xexUnloadImageAndExitThread(t *kernel.Thread, a struct {
	module   abi.BodyPtr
	exitCode abi.Opaque
}) {
	xexUnloadImage(t, struct{ module abi.BodyPtr }{a.module})
	t.Exit(uint32(a.exitCode))
}

func xexGetModuleHandle(t *kernel.Thread, a struct {
	name      abi.StringPtr
	moduleOut abi.Ptr
}) abi.Status {
	m := t.FindModule(a.name)
	if m == nil {
		t.Write32(a.moduleOut, 0)
		return abi.StatusNotFound
	}
	t.Write32(a.moduleOut, m.Pointer)
	return abi.StatusSuccess
}

// xexGetModuleSection finds a resource. Despite its name, it does not see the PE file's sections.
func xexGetModuleSection(t *kernel.Thread, a struct {
	module           abi.BodyPtr
	name             abi.StringPtr
	dataOut, sizeOut abi.Ptr
}) abi.Status {
	m, name := t.Kernel().ModuleByPointer(a.module), t.ReadString(a.name)
	if m == nil {
		return abi.StatusInvalidHandle
	}
	for i := 0; m.Image != nil && i < len(m.Image.Resources); i++ {
		if r := m.Image.Resources[i]; r.Name == name {
			t.Write32(a.dataOut, r.Addr)
			t.Write32(a.sizeOut, r.Size)
			return abi.StatusSuccess
		}
	}
	return abi.StatusNotFound
}

func xexGetProcedureAddress(t *kernel.Thread, a struct {
	module     abi.BodyPtr
	procedure  abi.Procedure
	addressOut abi.Ptr
}) abi.Status {
	var addr uint32
	switch m := t.Kernel().ModuleByPointer(a.module); {
	case m == nil:
		return abi.StatusInvalidHandle
	case m.Image == nil && !a.procedure.IsName():
		addr = t.Kernel().SystemProcedure(m.Name, uint16(a.procedure))
	case !a.procedure.IsName():
		addr, _ = m.ExportAt(uint16(a.procedure))
	default:
		addr = m.ExportNamed(t.ReadString(abi.StringPtr(a.procedure)))
	}
	t.Write32(a.addressOut, addr)
	if addr == 0 {
		return abi.StatusEntryPointNotFound
	}
	return abi.StatusSuccess
}

func xexPCToFileHeader(t *kernel.Thread, a struct{ address, moduleOut abi.Ptr }) abi.Ptr {
	m := t.Kernel().ModuleAt(uint32(a.address))
	if m == nil {
		t.WriteOptional(a.moduleOut, 0)
		return 0
	}
	t.WriteOptional(a.moduleOut, m.Pointer)
	return abi.Ptr(m.Image.Base)
}

func xexCheckExecutablePrivilege(t *kernel.Thread, a struct{ privilege uint32 }) uint32 {
	return t.Kernel().Title().Image.SystemFlags >> a.privilege & 1
}
