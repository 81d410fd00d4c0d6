package files

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/vfs"
)

// XAM's copies of the Win32 calls on an open file.

// failed is INVALID_HANDLE_VALUE, and the invalid size, position and attributes.
const failed = 0xFFFFFFFF

// OVERLAPPED starts with an IO_STATUS_BLOCK.
const (
	overlappedOffset     = 0x08
	overlappedOffsetHigh = 0x0C
	overlappedEvent      = 0x10
)

func addWin32File(table *kernel.Table) {
	table.Add(
		row.Partial("CreateFileA", sharing, createFile),
		row.Full("ReadFile", reading.win32),
		row.Full("WriteFile", writing.win32),
		row.Full("GetOverlappedResult", getOverlappedResult),
		row.Full("SetFilePointer", setFilePointer),
		row.Full("SetFilePointerEx", setFilePointerEx),
		row.Full("GetFileSize", getFileSize),
		row.Full("GetFileSizeEx", func(t *kernel.Thread, a sizeArgs) uint32 {
			return onFile(t, a.file, func(f *file) abi.Status {
				t.Write64(a.sizeOut, uint64(f.node.Size()))
				return abi.StatusSuccess
			})
		}),
		row.Full("SetEndOfFile", func(t *kernel.Thread, a struct{ file abi.Handle }) uint32 {
			return onFile(t, a.file, func(f *file) abi.Status { return resize(t, f, f.position) })
		}),
		row.Full("FlushFileBuffers", func(t *kernel.Thread, a struct{ file abi.Handle }) uint32 {
			return onFile(t, a.file, func(*file) abi.Status { return abi.StatusSuccess })
		}),
		row.Full("SetFileTime", setFileTime),
	)
}

// onFile returns a BOOL for what act makes of a file.
func onFile(t *kernel.Thread, h abi.Handle, act func(*file) abi.Status) uint32 {
	f, s := kernel.ObjectByHandle[*file](t, h)
	if !s.Failed() {
		s = act(f)
	}
	return t.Succeeded(s)
}

func atPath(t *kernel.Thread, path string) locator {
	return func(creating bool) (vfs.Place, abi.Status) { return locate(t, 0, path, creating) }
}

func createFile(t *kernel.Thread, a struct {
	path          abi.StringPtr
	access, share abi.Flags
	_             abi.Ptr // security
	disposition   uint32
	flags         abi.Flags
}) abi.Handle {
	const (
		overlapped, deleteOnClose, anyKind = 1 << 30, 1 << 26, 1 << 25
		notAlertable                       = 0x20
	)
	dispositions := [...]uint32{1: fileCreate, fileOverwriteIf, fileOpen, fileOpenIf, fileOverwrite}
	if a.disposition == 0 || a.disposition >= uint32(len(dispositions)) {
		t.SetLastError(abi.ErrorInvalidParameter)
		return failed
	}
	r := createFileArgs{access: a.access, attributes: a.flags, share: a.share, disposition: dispositions[a.disposition]}
	r.options = abi.Flags(notAlertable*abi.Bit(a.flags&overlapped == 0) | optionNonDirectory*abi.Bit(a.flags&anyKind == 0))
	if a.flags&deleteOnClose != 0 {
		r.access, r.options = r.access|rightDelete, r.options|optionDeleteOnClose
	}
	f, action, s := open(t, r, atPath(t, t.OptionalString(a.path)))
	t.SetLastError(creationError(s))
	if s.Failed() {
		return failed
	}
	if action != fileCreated && (r.disposition == fileOverwriteIf || r.disposition == fileOpenIf) {
		t.SetLastError(abi.ErrorAlreadyExists)
	}
	return abi.Handle(f.Handle)
}

func creationError(s abi.Status) abi.Win32 {
	if s == abi.StatusObjectNameCollision {
		return abi.ErrorFileExists
	}
	return s.Win32()
}

func (d direction) win32(t *kernel.Thread, a struct {
	file                abi.Handle
	buffer              abi.Ptr
	length              uint32
	doneOut, overlapped abi.Ptr
}) uint32 {
	t.WriteOptional(a.doneOut, 0)
	r, offset := transferArgs{file: a.file, buffer: a.buffer, length: a.length, statusOut: a.overlapped}, int64(atFilePosition)
	if a.overlapped != 0 {
		const noPort = 1
		event := abi.Handle(t.Read32(a.overlapped + overlappedEvent))
		offset = int64(t.Read32(a.overlapped+overlappedOffsetHigh))<<32 | int64(t.Read32(a.overlapped+overlappedOffset))
		r.event, r.context = event&^noPort, abi.Opaque(uint32(a.overlapped)*abi.Bit(event&noPort == 0))
	}
	s, done := d.transfer(t, r, offset, contiguous)
	switch {
	case a.overlapped != 0 && s == abi.StatusPending:
		t.SetLastError(abi.ErrorIOPending)
		return 0
	case a.overlapped == 0 && s == abi.StatusEndOfFile:
		return 1
	}
	t.WriteOptional(a.doneOut, done)
	return t.Succeeded(s)
}

// getOverlappedResult has nothing to wait for, since every request is over before its call returns.
func getOverlappedResult(t *kernel.Thread, a struct {
	file                abi.Handle
	overlapped, doneOut abi.Ptr
}) uint32 {
	s := abi.Status(t.Read32(a.overlapped))
	if s == abi.StatusPending {
		t.SetLastError(abi.ErrorIOIncomplete)
		return 0
	}
	t.Write32(a.doneOut, t.Read32(a.overlapped+4))
	return t.Succeeded(s)
}

// moveFilePointer reports failure in the last error, and as a negative position.
func moveFilePointer(t *kernel.Thread, h abi.Handle, distance int64, from uint32) int64 {
	f, s := kernel.ObjectByHandle[*file](t, h)
	if t.Succeeded(s) == 0 {
		return -1
	}
	origins := [...]int64{0, f.position, f.node.Size()}
	switch {
	case from >= uint32(len(origins)):
		t.SetLastError(abi.ErrorInvalidParameter)
	case origins[from]+distance < 0:
		t.SetLastError(abi.ErrorNegativeSeek)
	default:
		f.position = origins[from] + distance
		return f.position
	}
	return -1
}

// lowWord returns half of a number, and writes the other. The last error tells it from a failure.
func lowWord(t *kernel.Thread, n int64, highOut abi.Ptr) uint32 {
	t.WriteOptional(highOut, uint32(n>>32))
	if uint32(n) == failed {
		t.SetLastError(abi.ErrorSuccess)
	}
	return uint32(n)
}

func setFilePointer(t *kernel.Thread, a struct {
	file     abi.Handle
	distance int32
	high     abi.Ptr
	from     uint32
}) uint32 {
	distance := int64(a.distance)
	if a.high != 0 {
		distance = int64(t.Read32(a.high))<<32 | int64(uint32(a.distance))
	}
	if position := moveFilePointer(t, a.file, distance, a.from); position >= 0 {
		return lowWord(t, position, a.high)
	}
	return failed
}

func setFilePointerEx(t *kernel.Thread, a struct {
	file        abi.Handle
	distance    int64
	positionOut abi.Ptr
	from        uint32
}) uint32 {
	position := moveFilePointer(t, a.file, a.distance, a.from)
	if position >= 0 && a.positionOut != 0 {
		t.Write64(a.positionOut, uint64(position))
	}
	return abi.Bit(position >= 0)
}

type sizeArgs struct {
	file    abi.Handle
	sizeOut abi.Ptr
}

func getFileSize(t *kernel.Thread, a sizeArgs) uint32 {
	f, s := kernel.ObjectByHandle[*file](t, a.file)
	if t.Succeeded(s) == 0 {
		return failed
	}
	return lowWord(t, f.node.Size(), a.sizeOut)
}

func setFileTime(t *kernel.Thread, a struct {
	file                       abi.Handle
	created, accessed, written abi.Ptr
}) uint32 {
	read := func(p abi.Ptr) uint64 {
		if p == 0 {
			return 0
		}
		return t.Read64(p)
	}
	return onFile(t, a.file, func(f *file) abi.Status {
		return f.setMeta(fileTimes{Created: read(a.created), Accessed: read(a.accessed), Written: read(a.written)}, 0)
	})
}
