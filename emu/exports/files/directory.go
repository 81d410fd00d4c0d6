package files

import (
	"regexp"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/vfs"
)

func addFileDirectory(table *kernel.Table) {
	table.Add(row.Full("NtQueryDirectoryFile", ntQueryDirectoryFile))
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

// misplacedStar finds a * that does not end a name or its stem. A retail title loops for ever unless that is refused.
var misplacedStar = regexp.MustCompile(`\*[^.]`)

// ntQueryDirectoryFile returns one entry a call, and neither "." nor "..", as the console does.
func ntQueryDirectoryFile(t *kernel.Thread, a struct {
	file, event abi.Handle
	routine     abi.Ptr
	context     abi.Opaque
	statusOut   abi.Ptr
	buffer      abi.Ptr
	length      uint32
	pattern     abi.ANSIPtr
	restart     abi.Boolean
}) abi.Status {
	return perform(t, request{a.file, a.event, a.routine, a.context, a.statusOut}, func(f *file) (abi.Status, uint32) {
		if !f.node.IsDir() {
			return abi.StatusInvalidParameter, 0
		}
		scan, exhausted := f.scan, abi.StatusNoMoreFiles
		if !scan.started || a.restart != 0 {
			scan.started, scan.last, exhausted = true, "", abi.StatusNoSuchFile
			if a.pattern != 0 {
				scan.pattern = strings.TrimSpace(t.ReadANSI(a.pattern))
			}
			if misplacedStar.MatchString(scan.pattern) {
				return abi.StatusInvalidParameter, 0
			}
		}
		next := scan.next(t, f.node)
		if next == nil {
			f.scan = scan
			return exhausted, 0
		}
		s, size := give(t, listing(t, next), a.buffer, a.length)
		if size > 0 {
			f.scan = scan
		}
		return s, size
	})
}

// next moves on to the next match in dir and returns it, or nil.
func (scan *directoryScan) next(t *kernel.Thread, dir *vfs.Node) *vfs.Node {
	rest, err := dir.After(scan.last)
	if err != nil {
		t.Abort(err)
	}
	i := slices.IndexFunc(rest, func(n *vfs.Node) bool { return vfs.Match(scan.pattern, n.Name()) })
	if i < 0 {
		return nil
	}
	scan.last = rest[i].Name()
	return rest[i]
}

func listing(t *kernel.Thread, node *vfs.Node) reply {
	s, name := summarize(t.Kernel(), node), node.Name()
	return reply{directoryEntry{
		fileTimes: s.fileTimes, Size: s.Size, Allocated: s.Allocated, Attributes: s.Attributes, NameLength: uint32(len(name)),
	}, name}
}
