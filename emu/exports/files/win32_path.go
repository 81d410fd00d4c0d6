package files

import (
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/vfs"
)

// XAM's copies of the Win32 calls on a path.

func addWin32Path(table *kernel.Table) {
	table.Add(
		row.Full("CreateDirectoryA", createDirectory),
		row.Full("DeleteFileA", remove(false, abi.StatusFileIsADirectory)),
		row.Full("RtlRemoveDirectory", remove(true, abi.StatusNotADirectory)),
		row.Full("CopyFileA", copyFile),
		row.Full("GetFileAttributesA", getFileAttributes),
		row.Full("GetFileAttributesExA", getFileAttributesEx),
		row.Partial("GetDiskFreeSpaceExA", "Every volume has the overlay's size.", getDiskFreeSpace),
		row.Full("FindFirstFileA", findFirstFile),
		row.Full("RtlFindFirstFile", findFirstFile),
		row.Full("FindNextFileA", findNextFile),
		row.Full("RtlFindNextFile", findNextFile),
	)
}

type pathArgs struct{ path abi.StringPtr }

// onPath returns a BOOL for what act makes of the node at a path.
func onPath(t *kernel.Thread, path abi.StringPtr, act func(*vfs.Node) abi.Status) uint32 {
	place, s := locate(t, 0, t.OptionalString(path), false)
	if !s.Failed() {
		s = act(place.Node)
	}
	return t.Succeeded(s)
}

func createDirectory(t *kernel.Thread, a pathArgs) uint32 {
	_, _, s := openNode(t, &createFileArgs{disposition: fileCreate, options: optionDirectory}, atPath(t, t.OptionalString(a.path)))
	return t.Succeeded(s)
}

func remove(directory bool, otherKind abi.Status) func(*kernel.Thread, pathArgs) uint32 {
	return func(t *kernel.Thread, a pathArgs) uint32 {
		return onPath(t, a.path, func(node *vfs.Node) abi.Status {
			if node.IsDir() != directory {
				return otherKind
			}
			return deleteUnopened(t, node)
		})
	}
}

func copyFile(t *kernel.Thread, a struct {
	from, to     abi.StringPtr
	failIfExists uint32
}) uint32 {
	read := createFileArgs{access: rightRead, share: shareAll, disposition: fileOpen, options: optionNonDirectory}
	source, _, s := openNode(t, &read, atPath(t, t.OptionalString(a.from)))
	if s.Failed() {
		return t.Succeeded(s)
	}
	write := createFileArgs{access: rightWrite, disposition: fileOverwriteIf, options: optionNonDirectory}
	if a.failIfExists != 0 {
		write.disposition = fileCreate
	}
	target, _, s := openNode(t, &write, func(creating bool) (vfs.Place, abi.Status) {
		place, s := locate(t, 0, t.OptionalString(a.to), creating)
		if place.Node == source {
			s = abi.StatusSharingViolation
		}
		return place, s
	})
	for done := int64(0); !s.Failed() && done < source.Size(); done += kernel.PieceSize {
		s = fileStatus(t, target.Write(readPiece(t, source, done, kernel.PieceSize), done))
	}
	if s.Failed() {
		t.SetLastError(creationError(s))
		return 0
	}
	target.SetMeta(source.Meta())
	return 1
}

// attributeData is WIN32_FILE_ATTRIBUTE_DATA.
type attributeData struct {
	Attributes                 uint32
	Created, Accessed, Written uint64
	Size                       int64
}

func attributeDataOf(t *kernel.Thread, node *vfs.Node) attributeData {
	s := summarize(t.Kernel(), node)
	return attributeData{s.Attributes, s.Created, s.Accessed, s.Written, s.Size}
}

func getFileAttributes(t *kernel.Thread, a pathArgs) uint32 {
	attributes := uint32(failed)
	onPath(t, a.path, func(node *vfs.Node) abi.Status {
		attributes = summarize(t.Kernel(), node).Attributes
		return abi.StatusSuccess
	})
	return attributes
}

func getFileAttributesEx(t *kernel.Thread, a struct {
	path    abi.StringPtr
	level   uint32
	dataOut abi.Ptr
}) uint32 {
	return onPath(t, a.path, func(node *vfs.Node) abi.Status {
		if a.level != 0 {
			return abi.StatusInvalidParameter
		}
		t.WriteStruct(a.dataOut, attributeDataOf(t, node))
		return abi.StatusSuccess
	})
}

func getDiskFreeSpace(t *kernel.Thread, a struct {
	path                            abi.StringPtr
	availableOut, totalOut, freeOut abi.Ptr
}) uint32 {
	return onPath(t, a.path, func(*vfs.Node) abi.Status {
		free := t.Kernel().Files().Free()
		sizes := [...]int64{free, vfs.OverlayLimit, free}
		for i, out := range [...]abi.Ptr{a.availableOut, a.totalOut, a.freeOut} {
			if out != 0 {
				t.Write64(out, uint64(sizes[i]))
			}
		}
		return abi.StatusSuccess
	})
}

// findFirstFile returns an open directory, which CloseHandle closes.
func findFirstFile(t *kernel.Thread, a struct {
	path    abi.StringPtr
	dataOut abi.Ptr
}) abi.Handle {
	t.Probe(a.dataOut, 4, mem.Write)
	path := t.OptionalString(a.path)
	pattern := kernel.FileName(path)
	request := createFileArgs{access: rightRead, share: shareAll, disposition: fileOpen, options: optionDirectory}
	dir, _, s := open(t, request, atPath(t, strings.TrimSuffix(path, pattern)))
	if s == abi.StatusNoSuchFile {
		s = abi.StatusObjectPathNotFound
	}
	if t.Succeeded(s) == 0 {
		return failed
	}
	dir.scan = directoryScan{started: true, pattern: pattern}
	if pattern == "" || writeNextFound(t, dir, a.dataOut).Failed() {
		t.Kernel().DropHandle(abi.Handle(dir.Handle))
		t.SetLastError(abi.ErrorFileNotFound)
		return failed
	}
	return abi.Handle(dir.Handle)
}

func findNextFile(t *kernel.Thread, a struct {
	search  abi.Handle
	dataOut abi.Ptr
}) uint32 {
	return onFile(t, a.search, func(dir *file) abi.Status {
		if !dir.node.IsDir() {
			return abi.StatusInvalidHandle
		}
		return writeNextFound(t, dir, a.dataOut)
	})
}

// writeNextFound fills in a WIN32_FIND_DATAA.
func writeNextFound(t *kernel.Thread, dir *file, out abi.Ptr) abi.Status {
	node := dir.scan.next(t, dir.node)
	if node == nil {
		return abi.StatusNoMoreFiles
	}
	data := struct {
		attributeData
		_    [2]uint32
		Name [260]byte
		_    [14]byte // its short name
	}{attributeData: attributeDataOf(t, node)}
	copy(data.Name[:len(data.Name)-1], node.Name())
	t.WriteStruct(out, data)
	return abi.StatusSuccess
}
