package files

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/vfs"
)

// The offsets with a meaning of their own.
const (
	atEndOfFile    = -1
	atFilePosition = -2
)

func addFileTransfer(table *kernel.Table) {
	table.Add(
		row.Full("NtReadFile", reading.export(contiguous)),
		row.Full("NtReadFileScatter", reading.export(scattered)),
		row.Full("NtWriteFile", writing.export(contiguous)),
		row.Full("NtWriteFileGather", writing.export(scattered)),
		row.Full("NtFlushBuffersFile", settled),
		row.Full("NtCancelIoFile", settled),
	)
}

// request is how the caller of a file operation is to hear of its end.
type request struct {
	file, event abi.Handle
	routine     abi.Ptr
	context     abi.Opaque
	statusOut   abi.Ptr
}

// perform runs an operation and completes its request. Every request is over
// before its call returns, which NT allows also of one that it calls pending.
func perform(t *kernel.Thread, r request, operation func(f *file) (abi.Status, uint32)) abi.Status {
	t.ProbeOptional(r.statusOut)
	f, s := kernel.ObjectByHandle[*file](t, r.file)
	var done *kernel.Event
	if !s.Failed() && r.event != 0 {
		done, s = kernel.ObjectByHandle[*kernel.Event](t, r.event)
	}
	if s.Failed() {
		return t.WriteIOStatus(r.statusOut, s, 0)
	}
	s, information := operation(f)
	t.WriteIOStatus(r.statusOut, s, information)
	if done != nil {
		done.Set()
	}
	f.Signal(1)
	const severityError = 3
	if s>>30 == severityError {
		return s
	}
	// The routine's low bit keeps the request from the file's completion port.
	if routine := uint32(r.routine) &^ 1; routine != 0 {
		t.QueueUserAPC(kernel.APC{Run: func(t *kernel.Thread) { t.Call(routine, uint32(r.context), uint32(r.statusOut), 0) }})
	} else if f.port != nil && r.context != 0 && r.routine == 0 {
		f.port.Post(kernel.CompletionPacket{Key: f.portKey, Context: r.context, Status: s, Information: abi.Opaque(information)})
	}
	return s
}

type transferArgs struct {
	file, event abi.Handle
	routine     abi.Ptr
	context     abi.Opaque
	statusOut   abi.Ptr
	buffer      abi.Ptr
	length      uint32
	offset      abi.OffsetPtr
}

// A layout finds the piece of the caller's memory that follows so many bytes of a transfer.
type layout func(t *kernel.Thread, a transferArgs, done uint32) (_ abi.Ptr, size uint32)

func contiguous(_ *kernel.Thread, a transferArgs, done uint32) (abi.Ptr, uint32) {
	return a.buffer + abi.Ptr(done), min(a.length-done, kernel.PieceSize)
}

// scattered takes the buffer for an array of pages' addresses.
func scattered(t *kernel.Thread, a transferArgs, done uint32) (abi.Ptr, uint32) {
	return abi.Ptr(t.Read32(a.buffer + abi.Ptr(done/mem.PageSize*4))), min(a.length-done, mem.PageSize)
}

// A mover moves one piece between memory and a file's position, and advances that.
type mover func(t *kernel.Thread, f *file, p abi.Ptr, size uint32) (abi.Status, uint32)

// A direction is a read or a write.
type direction struct {
	needs abi.Flags
	move  mover
}

var reading, writing = direction{accessRead, readFile}, direction{accessAppend, writeFile}

func (d direction) export(piece layout) func(*kernel.Thread, transferArgs) abi.Status {
	return func(t *kernel.Thread, a transferArgs) abi.Status {
		offset := int64(atFilePosition)
		if a.offset != 0 {
			offset = int64(t.Read64(abi.Ptr(a.offset)))
		}
		s, _ := d.transfer(t, a, offset, piece)
		return s
	}
}

// transfer also returns how many bytes it moved. It does not use a.offset.
func (d direction) transfer(t *kernel.Thread, a transferArgs, offset int64, piece layout) (s abi.Status, done uint32) {
	overlapped := false
	s = perform(t, request{a.file, a.event, a.routine, a.context, a.statusOut}, func(f *file) (s abi.Status, _ uint32) {
		if f.access&d.needs == 0 {
			return abi.StatusAccessDenied, 0
		}
		overlapped = !f.synchronous()
		for s = f.seek(offset); !s.Failed() && done < a.length; {
			p, size := piece(t, a, done)
			var moved uint32
			s, moved = d.move(t, f, p, size)
			done += moved
			if moved < size {
				break
			}
		}
		if s == abi.StatusEndOfFile && done > 0 {
			s = abi.StatusSuccess
		}
		return s, done
	})
	if overlapped && !s.Failed() {
		s = abi.StatusPending
	}
	return s, done
}

func (f *file) seek(offset int64) abi.Status {
	switch {
	case f.node.IsDir():
		return abi.StatusInvalidDeviceRequest
	case offset >= 0:
		f.position = offset
	case offset == atEndOfFile:
		f.position = f.node.Size()
	case offset != atFilePosition:
		return abi.StatusInvalidParameter
	}
	return abi.StatusSuccess
}

func readFile(t *kernel.Thread, f *file, p abi.Ptr, size uint32) (abi.Status, uint32) {
	if f.position >= f.node.Size() {
		return abi.StatusEndOfFile, 0
	}
	data := readPiece(t, f.node, f.position, size)
	t.WriteBytes(p, data)
	f.position += int64(len(data))
	return abi.StatusSuccess, uint32(len(data))
}

// readPiece returns up to size bytes from an offset that is inside the file.
func readPiece(t *kernel.Thread, node *vfs.Node, offset int64, size uint32) []byte {
	data := make([]byte, min(int64(size), node.Size()-offset))
	if _, err := node.ReadAt(data, offset); err != nil {
		t.Abort(err)
	}
	return data
}

func writeFile(t *kernel.Thread, f *file, p abi.Ptr, size uint32) (abi.Status, uint32) {
	if f.access&accessWrite == 0 { // it may only append
		f.position = f.node.Size()
	}
	if s := fileStatus(t, f.node.Write(t.ReadBytes(p, size), f.position)); s.Failed() {
		return s, 0
	}
	f.position += int64(size)
	meta := f.node.Meta()
	meta.Written = t.Kernel().SystemTime()
	f.node.SetMeta(meta)
	return abi.StatusSuccess, size
}

// settled serves the calls that act on a file's outstanding work, of which there is never any.
func settled(t *kernel.Thread, a struct {
	file      abi.Handle
	statusOut abi.Ptr
}) abi.Status {
	_, s := kernel.ObjectByHandle[*file](t, a.file)
	return t.WriteIOStatus(a.statusOut, s, 0)
}
