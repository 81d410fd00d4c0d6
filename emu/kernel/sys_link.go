package kernel

import (
	"errors"
	"strings"

	"github.com/xeparity/xeparity/emu/vfs"
)

func init() {
	implement(
		full("ObCreateSymbolicLink", obCreateSymbolicLink),
		full("ObDeleteSymbolicLink", obDeleteSymbolicLink),
		full("NtOpenSymbolicLinkObject", ntOpenSymbolicLinkObject),
		full("NtQuerySymbolicLinkObject", ntQuerySymbolicLinkObject),
	)
}

// symbolicLink is an open link. Logs have no type for one, and call it a file.
type symbolicLink struct {
	Header
	target string
}

func (l *symbolicLink) Details() map[string]any { return map[string]any{"target": l.target} }

func (t *Thread) linkStatus(err error) status {
	if errors.Is(err, vfs.ErrNoName) {
		return statusObjectNameNotFound
	}
	return t.fileStatus(err)
}

// isCacheDrive reports whether a link is one of the cache's own. A title
// formats a raw partition and then links such a drive to it; here they are
// mounted from the start, and stay as they are.
func (k *Kernel) isCacheDrive(name string) bool {
	target, _ := k.config.Files.ReadLink(name)
	return strings.HasPrefix(target, vfs.CacheDevice)
}

func obCreateSymbolicLink(t *Thread, a struct{ name, target ansiPtr }) status {
	name := t.readANSI(a.name)
	if t.k.isCacheDrive(name) {
		return statusSuccess
	}
	return t.linkStatus(t.k.config.Files.Link(name, t.readANSI(a.target)))
}

func obDeleteSymbolicLink(t *Thread, a struct{ name ansiPtr }) status {
	name := t.readANSI(a.name)
	if t.k.isCacheDrive(name) {
		return statusSuccess
	}
	return t.linkStatus(t.k.config.Files.Unlink(name))
}

func ntOpenSymbolicLinkObject(t *Thread, a struct {
	handleOut ptr
	name      attributesPtr
}) status {
	_, name := t.readAttributes(a.name)
	target, err := t.k.config.Files.ReadLink(name)
	if err != nil {
		return t.linkStatus(err)
	}
	h, s := t.k.create(&symbolicLink{target: target}, FileType, name, dispatcherSize)
	t.write32(a.handleOut, uint32(h))
	return s
}

func ntQuerySymbolicLinkObject(t *Thread, a struct {
	link                 handle
	targetOut, lengthOut ptr
}) status {
	l, s := lookup[*symbolicLink](t, a.link)
	if s.failed() {
		return s
	}
	t.writeOptional(a.lengthOut, uint32(len(l.target)))
	if int(t.read16(a.targetOut+2)) < len(l.target) {
		return statusBufferTooSmall
	}
	t.write16(a.targetOut, uint16(len(l.target)))
	t.writeBytes(ptr(t.read32(a.targetOut+4)), []byte(l.target))
	return statusSuccess
}
