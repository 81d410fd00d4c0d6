package kernel

import "github.com/xeparity/xeparity/emu/mem"

// The offsets with a meaning of their own.
const (
	atEndOfFile    = -1
	atFilePosition = -2
)

func init() {
	implement(
		full("NtReadFile", transfer(accessRead, (*Thread).readFile, contiguous)),
		full("NtReadFileScatter", transfer(accessRead, (*Thread).readFile, scattered)),
		full("NtWriteFile", transfer(accessAppend, (*Thread).writeFile, contiguous)),
		full("NtWriteFileGather", transfer(accessAppend, (*Thread).writeFile, scattered)),
		full("NtFlushBuffersFile", settled),
		full("NtCancelIoFile", settled),
	)
}

// request is how the caller of a file operation is to hear of its end.
type request struct {
	file, event handle
	routine     ptr
	context     opaque
	statusOut   ptr
}

// perform runs an operation and completes its request. Every request is over
// before its call returns, which NT allows also of one that it calls pending.
func (t *Thread) perform(r request, operation func(f *file) (status, uint32)) status {
	f, s := lookup[*file](t, r.file)
	var done *event
	if !s.failed() && r.event != 0 {
		done, s = lookup[*event](t, r.event)
	}
	if s.failed() {
		return t.setIOStatus(r.statusOut, s, 0)
	}
	s, information := operation(f)
	t.setIOStatus(r.statusOut, s, information)
	if done != nil {
		done.set()
	}
	f.signal(1)
	const severityError = 3
	if s>>30 == severityError {
		return s
	}
	// The routine's low bit keeps the request from the file's completion port.
	if routine := uint32(r.routine) &^ 1; routine != 0 {
		t.queueUserAPC(apc{run: func(t *Thread) { t.call(routine, uint32(r.context), uint32(r.statusOut), 0) }})
	} else if f.port != nil && r.context != 0 && r.routine == 0 {
		f.port.post(completionPacket{Key: f.portKey, Context: r.context, Status: s, Information: opaque(information)})
	}
	return s
}

// offsetPtr is the address of a 64-bit file offset, or null for the file's position.
type offsetPtr uint32

func (offsetPtr) resolve(t *Thread, raw uint64, arg *Arg) bool {
	return raw != 0 && signed(0).resolve(t, t.k.peek64(ptr(raw)), arg)
}

type transferArgs struct {
	file, event handle
	routine     ptr
	context     opaque
	statusOut   ptr
	buffer      ptr
	length      uint32
	offset      offsetPtr
}

// A layout finds the piece of the caller's memory that follows so many bytes of a transfer.
type layout func(t *Thread, a transferArgs, done uint32) (_ ptr, size uint32)

func contiguous(_ *Thread, a transferArgs, done uint32) (ptr, uint32) {
	return a.buffer + ptr(done), min(a.length-done, pieceSize)
}

// scattered takes the buffer for an array of pages' addresses.
func scattered(t *Thread, a transferArgs, done uint32) (ptr, uint32) {
	return ptr(t.read32(a.buffer + ptr(done/mem.PageSize*4))), min(a.length-done, mem.PageSize)
}

// A mover moves one piece between memory and a file's position, and advances that.
type mover func(t *Thread, f *file, p ptr, size uint32) (status, uint32)

func transfer(needs flags, move mover, piece layout) func(*Thread, transferArgs) status {
	return func(t *Thread, a transferArgs) status {
		overlapped := false
		s := t.perform(request{a.file, a.event, a.routine, a.context, a.statusOut}, func(f *file) (s status, done uint32) {
			if f.access&needs == 0 {
				return statusAccessDenied, 0
			}
			overlapped = !f.synchronous()
			for s = t.seek(f, a.offset); !s.failed() && done < a.length; {
				p, size := piece(t, a, done)
				var moved uint32
				s, moved = move(t, f, p, size)
				if done += moved; moved < size {
					break
				}
			}
			if s == statusEndOfFile && done > 0 {
				s = statusSuccess
			}
			return s, done
		})
		if overlapped && !s.failed() {
			return statusPending
		}
		return s
	}
}

func (t *Thread) seek(f *file, p offsetPtr) status {
	offset := int64(atFilePosition)
	if p != 0 {
		offset = int64(t.read64(ptr(p)))
	}
	switch {
	case f.node.IsDir():
		return statusInvalidDeviceRequest
	case offset >= 0:
		f.position = offset
	case offset == atEndOfFile:
		f.position = f.node.Size()
	case offset != atFilePosition:
		return statusInvalidParameter
	}
	return statusSuccess
}

func (t *Thread) readFile(f *file, p ptr, size uint32) (status, uint32) {
	if f.position >= f.node.Size() {
		return statusEndOfFile, 0
	}
	data := make([]byte, min(int64(size), f.node.Size()-f.position))
	if _, err := f.node.ReadAt(data, f.position); err != nil {
		t.abort(err)
	}
	t.writeBytes(p, data)
	f.position += int64(len(data))
	return statusSuccess, uint32(len(data))
}

func (t *Thread) writeFile(f *file, p ptr, size uint32) (status, uint32) {
	if f.access&accessWrite == 0 { // it may only append
		f.position = f.node.Size()
	}
	if s := t.fileStatus(f.node.Write(t.readBytes(p, size), f.position)); s.failed() {
		return s, 0
	}
	f.position += int64(size)
	meta := f.node.Meta()
	meta.Written = t.k.systemTime()
	f.node.SetMeta(meta)
	return statusSuccess, size
}

// settled serves the calls that act on a file's outstanding work, of which there is never any.
func settled(t *Thread, a struct {
	file      handle
	statusOut ptr
}) status {
	_, s := lookup[*file](t, a.file)
	return t.setIOStatus(a.statusOut, s, 0)
}
