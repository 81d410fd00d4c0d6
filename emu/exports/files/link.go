package files

import (
	"errors"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/vfs"
)

func addLink(table *kernel.Table) {
	table.Add(
		row.Full("ObCreateSymbolicLink", obCreateSymbolicLink),
		row.Full("ObDeleteSymbolicLink", obDeleteSymbolicLink),
		row.Full("NtOpenSymbolicLinkObject", ntOpenSymbolicLinkObject),
		row.Full("NtQuerySymbolicLinkObject", ntQuerySymbolicLinkObject),
	)
}

// symbolicLink is an open link. Logs have no type for one, and call it a file.
type symbolicLink struct {
	kernel.Header
	target string
}

func (l *symbolicLink) Details() map[string]any { return map[string]any{"target": l.target} }

func linkStatus(t *kernel.Thread, err error) abi.Status {
	if errors.Is(err, vfs.ErrNoName) {
		return abi.StatusObjectNameNotFound
	}
	return fileStatus(t, err)
}

// isCacheDrive reports whether a link is one of the cache's own. A title
// formats a raw partition and then links such a drive to it; here they are
// mounted from the start, and stay as they are.
func isCacheDrive(k *kernel.Kernel, name string) bool {
	target, _ := k.Files().ReadLink(name)
	return strings.HasPrefix(target, vfs.CacheDevice)
}

func obCreateSymbolicLink(t *kernel.Thread, a struct{ name, target abi.ANSIPtr }) abi.Status {
	name := t.ReadANSI(a.name)
	if isCacheDrive(t.Kernel(), name) {
		return abi.StatusSuccess
	}
	return linkStatus(t, t.Kernel().Files().Link(name, t.ReadANSI(a.target)))
}

func obDeleteSymbolicLink(t *kernel.Thread, a struct{ name abi.ANSIPtr }) abi.Status {
	name := t.ReadANSI(a.name)
	if isCacheDrive(t.Kernel(), name) {
		return abi.StatusSuccess
	}
	return linkStatus(t, t.Kernel().Files().Unlink(name))
}

func ntOpenSymbolicLinkObject(t *kernel.Thread, a struct {
	handleOut abi.Ptr
	name      abi.AttributesPtr
}) abi.Status {
	_, name := t.ReadAttributes(a.name)
	target, err := t.Kernel().Files().ReadLink(name)
	if err != nil {
		return linkStatus(t, err)
	}
	h, s := t.Kernel().CreateObject(&symbolicLink{target: target}, kernel.FileType, name, abi.DispatcherSize)
	t.Write32(a.handleOut, uint32(h))
	return s
}

func ntQuerySymbolicLinkObject(t *kernel.Thread, a struct {
	link                 abi.Handle
	targetOut, lengthOut abi.Ptr
}) abi.Status {
	l, s := kernel.ObjectByHandle[*symbolicLink](t, a.link)
	if s.Failed() {
		return s
	}
	t.WriteOptional(a.lengthOut, uint32(len(l.target)))
	if int(t.Read16(a.targetOut+2)) < len(l.target) {
		return abi.StatusBufferTooSmall
	}
	t.Write16(a.targetOut, uint16(len(l.target)))
	t.WriteBytes(abi.Ptr(t.Read32(a.targetOut+4)), []byte(l.target))
	return abi.StatusSuccess
}
