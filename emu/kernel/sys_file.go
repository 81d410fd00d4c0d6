package kernel

import (
	"errors"

	"github.com/xeparity/xeparity/emu/vfs"
)

// The statuses of files alone.
const (
	statusNoMoreFiles          status = 0x80000006
	statusInvalidInfoClass     status = 0xC0000003
	statusInfoLengthMismatch   status = 0xC0000004
	statusInvalidDeviceRequest status = 0xC0000010
	statusEndOfFile            status = 0xC0000011
	statusObjectPathNotFound   status = 0xC000003A
	statusSharingViolation     status = 0xC0000043
	statusDeletePending        status = 0xC0000056
	statusDiskFull             status = 0xC000007F
	statusFileIsADirectory     status = 0xC00000BA
	statusNotSameDevice        status = 0xC00000D4
	statusDirectoryNotEmpty    status = 0xC0000101
	statusNotADirectory        status = 0xC0000103
	statusCannotDelete         status = 0xC0000121
)

// The rights to a file.
const (
	rightRead   = 0x00001
	rightWrite  = 0x00002
	rightAppend = 0x00004
	rightDelete = 0x10000
)

// Each right, with those that include it.
const (
	accessAll    = 0x10000000 | 0x02000000 // GENERIC_ALL, MAXIMUM_ALLOWED
	accessRead   = accessAll | 0x80000000 | rightRead
	accessWrite  = accessAll | 0x40000000 | rightWrite
	accessAppend = accessWrite | rightAppend
	accessDelete = accessAll | rightDelete
)

// NtCreateFile's dispositions.
const (
	fileSupersede = iota
	fileOpen
	fileCreate
	fileOpenIf
	fileOverwrite
	fileOverwriteIf
)

// What it reports having done.
const (
	fileSuperseded = iota
	fileOpened
	fileCreated
	fileOverwritten
)

// Its options.
const (
	optionDirectory     = 0x0001
	optionSynchronous   = 0x0030 // alertably or not
	optionNonDirectory  = 0x0040
	optionDeleteOnClose = 0x1000
)

// dosDevices is the root handle that stands for the directory of drive names.
const dosDevices = 0xFFFFFFFD

func init() {
	const sharing = "Share modes are not enforced on directories, nor on the title's own drive."
	implement(
		partial("NtCreateFile", sharing, ntCreateFile),
		partial("NtOpenFile", sharing, ntOpenFile),
		full("NtDeleteFile", ntDeleteFile),
	)
}

// file is an open file, directory or partition.
type file struct {
	Header
	node     *vfs.Node
	shared   *openState
	access   flags
	options  flags
	claim    claim
	position int64
	scan     directoryScan

	port    *ioCompletion
	portKey opaque
}

func (f *file) Details() map[string]any {
	return map[string]any{
		"path": f.node.Path(), "position": f.position, "access": Address(f.access), "options": Address(f.options),
		"delete_pending": f.shared.deletePending, "listed_to": f.scan.last, "pattern": f.scan.pattern,
	}
}

func (f *file) destroy() {
	if f.port != nil {
		release(f.port)
	}
	f.shared.deletePending = f.shared.deletePending || f.options&optionDeleteOnClose != 0
	if f.shared.add(f.claim, -1); f.shared.count > 0 {
		return
	}
	delete(f.k.io.opened, f.node)
	if f.shared.deletePending {
		_ = f.node.Remove() // a directory that has filled since stays, as on NT
	}
}

func (f *file) synchronous() bool { return f.options&optionSynchronous != 0 }

// A missing file or directory has the status that Xenia gives it, not NT's
// two: titles probe for files all the time, and each probe would end a diff.
var refusals = map[vfs.Refusal]status{
	vfs.ErrNoName:   statusNoSuchFile,
	vfs.ErrNoPath:   statusNoSuchFile,
	vfs.ErrBadName:  statusObjectNameInvalid,
	vfs.ErrExists:   statusObjectNameCollision,
	vfs.ErrNotEmpty: statusDirectoryNotEmpty,
	vfs.ErrDenied:   statusAccessDenied,
	vfs.ErrDevice:   statusNotSameDevice,
	vfs.ErrFull:     statusDiskFull,
}

// fileStatus gives the file system's answer to the guest. If the host failed
// to read a medium it ends the run: the guest must not see what depends on the host.
func (t *Thread) fileStatus(err error) status {
	if err == nil {
		return statusSuccess
	}
	refusal, ok := errors.AsType[vfs.Refusal](err)
	if !ok {
		t.abort(err)
	}
	return refusals[refusal]
}

// locate follows a path from a root handle. To a caller that means to create
// something it says when a directory on the way is missing.
func (t *Thread) locate(root handle, path string, creating bool) (vfs.Place, status) {
	from := t.k.config.Files.Locate
	if root != 0 && root != dosDevices {
		dir, s := lookup[*file](t, root)
		if s.failed() {
			return vfs.Place{}, s
		}
		from = dir.node.Locate
	}
	place, err := from(path)
	switch {
	case creating && errors.Is(err, vfs.ErrNoPath):
		return place, statusObjectPathNotFound
	case err == nil && !creating && place.Node == nil:
		err = vfs.ErrNoName
	}
	return place, t.fileStatus(err)
}

func (t *Thread) locateNamed(p attributesPtr, creating bool) (vfs.Place, status) {
	if p == 0 {
		return vfs.Place{}, statusInvalidParameter
	}
	attributes, path := t.readAttributes(p)
	return t.locate(attributes.Root, path, creating)
}

// setIOStatus fills in an IO_STATUS_BLOCK, which may be null, and returns s.
func (t *Thread) setIOStatus(block ptr, s status, information uint32) status {
	if block != 0 {
		t.write64(block, uint64(s)<<32|uint64(information))
	}
	return s
}

type createFileArgs struct {
	handleOut   ptr
	access      flags
	path        attributesPtr
	statusOut   ptr
	_           ptr // room to reserve, of which the overlay has no need
	attributes  flags
	share       flags
	disposition uint32
	options     flags
}

func ntOpenFile(t *Thread, a struct {
	handleOut      ptr
	access         flags
	path           attributesPtr
	statusOut      ptr
	share, options flags
}) status {
	return ntCreateFile(t, createFileArgs{
		handleOut: a.handleOut, access: a.access, path: a.path, statusOut: a.statusOut,
		share: a.share, disposition: fileOpen, options: a.options,
	})
}

func ntCreateFile(t *Thread, a createFileArgs) status {
	k := t.k
	node, action, s := t.openNode(a)
	if s.failed() {
		return t.setIOStatus(a.statusOut, s, 0)
	}
	f := &file{node: node, shared: k.io.opened[node], access: a.access, options: a.options, claim: k.claimOn(node, a.access, a.share)}
	if f.shared == nil {
		f.shared = &openState{}
	}
	h, s := k.create(f, FileType, node.Path(), dispatcherSize)
	if s.failed() {
		return t.setIOStatus(a.statusOut, s, 0)
	}
	f.shared.add(f.claim, 1)
	k.io.opened[node] = f.shared
	f.setState(1)
	t.write32(a.handleOut, uint32(h))
	return t.setIOStatus(a.statusOut, statusSuccess, action)
}

// openNode carries out a disposition.
func (t *Thread) openNode(a createFileArgs) (_ *vfs.Node, action uint32, _ status) {
	wantsDirectory := a.options&optionDirectory != 0
	overwrites := a.disposition == fileSupersede || a.disposition >= fileOverwrite
	if a.disposition > fileOverwriteIf || wantsDirectory && (overwrites || a.options&optionNonDirectory != 0) {
		return nil, 0, statusInvalidParameter
	}
	place, s := t.locateNamed(a.path, a.disposition != fileOpen && a.disposition != fileOverwrite)
	if s.failed() {
		return nil, 0, s
	}
	node, action := place.Node, uint32(fileOpened)
	var err error
	switch {
	case node == nil:
		action = fileCreated
		node, err = place.Create(wantsDirectory)
	case t.k.deletePending(node):
		return nil, 0, statusDeletePending
	case a.disposition == fileCreate:
		return nil, 0, statusObjectNameCollision
	case wantsDirectory && !node.IsDir():
		return nil, 0, statusNotADirectory
	case node.IsDir() && (overwrites || a.options&optionNonDirectory != 0):
		return nil, 0, statusFileIsADirectory
	case !node.IsDir() && isReadOnly(node) && (overwrites || a.access&accessAppend != 0):
		return nil, 0, statusAccessDenied
	case t.k.conflicts(node, a.access, a.share), overwrites && t.k.conflicts(node, rightWrite, shareAll):
		return nil, 0, statusSharingViolation
	case overwrites:
		if action = fileOverwritten; a.disposition == fileSupersede {
			action = fileSuperseded
		}
		err = node.Truncate(0)
	}
	if err == nil && action != fileOpened {
		now := t.k.systemTime()
		node.SetMeta(vfs.Meta{Created: now, Accessed: now, Written: now, Attributes: uint32(a.attributes) & settableAttributes})
	}
	return node, action, t.fileStatus(err)
}

func ntDeleteFile(t *Thread, a struct{ path attributesPtr }) status {
	place, s := t.locateNamed(a.path, false)
	switch {
	case s.failed():
		return s
	case t.k.conflicts(place.Node, rightDelete, shareAll):
		return statusSharingViolation
	}
	return t.deleteNode(place.Node)
}

// deleteNode removes a node now, or when its last open is closed.
func (t *Thread) deleteNode(node *vfs.Node) status {
	shared := t.k.io.opened[node]
	switch {
	case isReadOnly(node):
		return statusCannotDelete
	case shared == nil:
		return t.fileStatus(node.Remove())
	}
	s := t.fileStatus(node.CheckRemove())
	shared.deletePending = !s.failed()
	return s
}
