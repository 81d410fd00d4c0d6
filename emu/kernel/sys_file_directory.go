package kernel

import (
	"slices"

	"github.com/xeparity/xeparity/emu/vfs"
)

func init() {
	implement(full("NtQueryDirectoryFile", ntQueryDirectoryFile))
}

// directoryScan is how far a listing has come. It holds a name, not an index,
// so that a title may delete files as it lists them.
type directoryScan struct {
	started       bool
	pattern, last string
}

// directoryEntry is FILE_DIRECTORY_INFORMATION, up to the name.
type directoryEntry struct {
	_, _ uint32 // the offset of the next entry, and an index
	fileTimes
	Size, Allocated        int64
	Attributes, NameLength uint32
}

// ntQueryDirectoryFile returns one entry a call, and neither "." nor "..", as the console does.
func ntQueryDirectoryFile(t *Thread, a struct {
	file, event handle
	routine     ptr
	context     opaque
	statusOut   ptr
	buffer      ptr
	length      uint32
	pattern     ansiPtr
	restart     boolean
}) status {
	return t.perform(request{a.file, a.event, a.routine, a.context, a.statusOut}, func(f *file) (status, uint32) {
		if !f.node.IsDir() {
			return statusInvalidParameter, 0
		}
		scan, exhausted := f.scan, statusNoMoreFiles
		if !scan.started || a.restart != 0 {
			scan.started, scan.last, exhausted = true, "", statusNoSuchFile
			if a.pattern != 0 {
				scan.pattern = t.readANSI(a.pattern)
			}
		}
		rest, err := f.node.After(scan.last)
		if err != nil {
			t.abort(err)
		}
		i := slices.IndexFunc(rest, func(n *vfs.Node) bool { return vfs.Match(scan.pattern, n.Name()) })
		if i < 0 {
			f.scan = scan
			return exhausted, 0
		}
		scan.last = rest[i].Name()
		s, size := t.give(listing(rest[i]), a.buffer, a.length)
		if size > 0 {
			f.scan = scan
		}
		return s, size
	})
}

func listing(node *vfs.Node) reply {
	s, name := summarize(node), node.Name()
	return reply{directoryEntry{
		fileTimes: s.fileTimes, Size: s.Size, Allocated: s.Allocated, Attributes: s.Attributes, NameLength: uint32(len(name)),
	}, name}
}
