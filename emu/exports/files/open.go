package files

import (
	"cmp"
	"errors"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/console"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/vfs"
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

const sharing = "Share modes are not enforced on directories, nor on the title's own drive."

func addFile(table *kernel.Table) {
	table.Add(
		row.Partial("NtCreateFile", sharing, ntCreateFile),
		row.Partial("NtOpenFile", sharing, ntOpenFile),
		row.Full("NtDeleteFile", ntDeleteFile),
	)
}

// file is an open file, directory or partition.
type file struct {
	kernel.Header
	node     *vfs.Node
	shared   *openState
	access   abi.Flags
	options  abi.Flags
	claim    claim
	position int64
	scan     directoryScan

	port    *kernel.IOCompletion
	portKey abi.Opaque
}

func (f *file) Details() map[string]any {
	return map[string]any{
		"path": f.node.Path(), "position": f.position, "access": kernel.Address(f.access), "options": kernel.Address(f.options),
		"delete_pending": f.shared.deletePending, "listed_to": f.scan.last, "pattern": f.scan.pattern,
	}
}

func (f *file) Destroy() {
	if f.port != nil {
		kernel.Release(f.port)
	}
	f.shared.deletePending = f.shared.deletePending || f.options&optionDeleteOnClose != 0
	f.shared.add(f.claim, -1)
	if f.shared.count > 0 {
		return
	}
	delete(openNodes(f.Kernel()), f.node)
	if f.shared.deletePending {
		_ = f.node.Remove() // a directory that has filled since stays, as on NT
	}
}

func (f *file) synchronous() bool { return f.options&optionSynchronous != 0 }

// A missing file or directory has the status that Xenia gives it, not NT's
// two: titles probe for files all the time, and each probe would end a diff.
var refusals = map[vfs.Refusal]abi.Status{
	vfs.ErrNoName:   abi.StatusNoSuchFile,
	vfs.ErrNoPath:   abi.StatusNoSuchFile,
	vfs.ErrBadName:  abi.StatusObjectNameInvalid,
	vfs.ErrExists:   abi.StatusObjectNameCollision,
	vfs.ErrNotEmpty: abi.StatusDirectoryNotEmpty,
	vfs.ErrDenied:   abi.StatusAccessDenied,
	vfs.ErrDevice:   abi.StatusNotSameDevice,
	vfs.ErrFull:     abi.StatusDiskFull,
}

// fileStatus gives the file system's answer to the guest. If the host failed
// to read a medium it ends the run: the guest must not see what depends on the host.
func fileStatus(t *kernel.Thread, err error) abi.Status {
	if err == nil {
		return abi.StatusSuccess
	}
	refusal, ok := errors.AsType[vfs.Refusal](err)
	if !ok {
		t.Abort(err)
	}
	return refusals[refusal]
}

// locate follows a path from a root handle. To a caller that means to create
// something it says when a directory on the way is missing.
func locate(t *kernel.Thread, root abi.Handle, path string, creating bool) (vfs.Place, abi.Status) {
	path = strings.TrimSpace(path) // titles leave spaces there, and Xenia trims them
	from := t.Kernel().Files().Locate
	if root != 0 && root != dosDevices {
		dir, s := kernel.ObjectByHandle[*file](t, root)
		if s.Failed() {
			return vfs.Place{}, s
		}
		from = dir.node.Locate
	}
	place, err := from(path)
	switch {
	case creating && errors.Is(err, vfs.ErrNoPath):
		return place, abi.StatusObjectPathNotFound
	case err == nil && !creating && place.Node == nil:
		err = vfs.ErrNoName
	}
	return place, fileStatus(t, err)
}

func locateNamed(t *kernel.Thread, p abi.AttributesPtr, creating bool) (vfs.Place, abi.Status) {
	if p == 0 {
		return vfs.Place{}, abi.StatusInvalidParameter
	}
	attributes, path := t.ReadAttributes(p)
	return locate(t, attributes.Root, path, creating)
}

type createFileArgs struct {
	handleOut   abi.Ptr
	access      abi.Flags
	path        abi.AttributesPtr
	statusOut   abi.Ptr
	_           abi.Ptr // room to reserve, of which the overlay has no need
	attributes  abi.Flags
	share       abi.Flags
	disposition uint32
	options     abi.Flags
}

func ntOpenFile(t *kernel.Thread, a struct {
	handleOut      abi.Ptr
	access         abi.Flags
	path           abi.AttributesPtr
	statusOut      abi.Ptr
	share, options abi.Flags
}) abi.Status {
	return ntCreateFile(t, createFileArgs{
		handleOut: a.handleOut, access: a.access, path: a.path, statusOut: a.statusOut,
		share: a.share, disposition: fileOpen, options: a.options,
	})
}

func ntCreateFile(t *kernel.Thread, a createFileArgs) abi.Status {
	t.Probe(a.handleOut, 4, mem.Write)
	t.ProbeOptional(a.statusOut)
	f, action, s := open(t, a, func(creating bool) (vfs.Place, abi.Status) { return locateNamed(t, a.path, creating) })
	if s.Failed() {
		return t.WriteIOStatus(a.statusOut, s, 0)
	}
	t.Write32(a.handleOut, f.Handle)
	return t.WriteIOStatus(a.statusOut, abi.StatusSuccess, action)
}

// A locator is locate for one path.
type locator func(creating bool) (vfs.Place, abi.Status)

// open returns a file with one handle. It uses none of a's pointers.
func open(t *kernel.Thread, a createFileArgs, find locator) (_ *file, action uint32, _ abi.Status) {
	k := t.Kernel()
	node, action, s := openNode(t, &a, find)
	if s.Failed() {
		return nil, 0, s
	}
	f := &file{node: node, shared: openNodes(k)[node], access: a.access, options: a.options, claim: claimOn(k, node, a.access, a.share)}
	if f.shared == nil {
		f.shared = &openState{}
	}
	if _, s := k.CreateObject(f, kernel.FileType, node.Path(), abi.DispatcherSize); s.Failed() {
		return nil, 0, s
	}
	f.shared.add(f.claim, 1)
	openNodes(k)[node] = f.shared
	f.SetSignalState(1)
	return f, action, abi.StatusSuccess
}

// openNode carries out a disposition. It may cut down the access asked for.
func openNode(t *kernel.Thread, a *createFileArgs, find locator) (_ *vfs.Node, action uint32, _ abi.Status) {
	wantsDirectory := a.options&optionDirectory != 0
	overwrites := a.disposition == fileSupersede || a.disposition >= fileOverwrite
	if a.disposition > fileOverwriteIf || wantsDirectory && (overwrites || a.options&optionNonDirectory != 0) {
		return nil, 0, abi.StatusInvalidParameter
	}
	place, s := find(a.disposition != fileOpen && a.disposition != fileOverwrite)
	if !s.Failed() && isLocked(t.Kernel(), cmp.Or(place.Node, place.Dir())) {
		s = a.limitToReading(place.Node == nil || overwrites)
	}
	if s.Failed() {
		return nil, 0, s
	}
	return openPlace(t, a, place, overwrites)
}

func openPlace(t *kernel.Thread, a *createFileArgs, place vfs.Place, overwrites bool) (_ *vfs.Node, action uint32, _ abi.Status) {
	wantsDirectory := a.options&optionDirectory != 0
	node, action := place.Node, uint32(fileOpened)
	var err error
	switch {
	case node == nil:
		action = fileCreated
		node, err = place.Create(wantsDirectory)
	case deletePending(t.Kernel(), node):
		return nil, 0, abi.StatusDeletePending
	case a.disposition == fileCreate:
		return nil, 0, abi.StatusObjectNameCollision
	case wantsDirectory && !node.IsDir():
		return nil, 0, abi.StatusNotADirectory
	case node.IsDir() && (overwrites || a.options&optionNonDirectory != 0):
		return nil, 0, abi.StatusFileIsADirectory
	case !node.IsDir() && isReadOnly(node) && (overwrites || a.access&accessAppend != 0):
		return nil, 0, abi.StatusAccessDenied
	case conflicts(t.Kernel(), node, a.access, a.share), overwrites && conflicts(t.Kernel(), node, rightWrite, shareAll):
		return nil, 0, abi.StatusSharingViolation
	case overwrites:
		action = fileOverwritten
		if a.disposition == fileSupersede {
			action = fileSuperseded
		}
		err = node.Truncate(0)
	}
	if err == nil && action != fileOpened {
		now := t.Kernel().SystemTime()
		node.SetMeta(vfs.Meta{Created: now, Accessed: now, Written: now, Attributes: uint32(a.attributes) & settableAttributes})
	}
	return node, action, fileStatus(t, err)
}

// isLocked reports whether a node is on the title's drive, and the user has made that read-only.
func isLocked(k *kernel.Kernel, node *vfs.Node) bool {
	return console.Of(k).ReadOnlyGame && k.Files().OnTitleDrive(node)
}

// limitToReading refuses an open that would itself change the drive. Titles
// ask to write to files that they only read, so any other goes through, as in Xenia.
func (a *createFileArgs) limitToReading(changes bool) abi.Status {
	if changes {
		return abi.StatusAccessDenied
	}
	if a.access&(accessAppend|accessDelete) != 0 {
		a.access = rightRead
	}
	a.options &^= optionDeleteOnClose
	return abi.StatusSuccess
}

func ntDeleteFile(t *kernel.Thread, a struct{ path abi.AttributesPtr }) abi.Status {
	place, s := locateNamed(t, a.path, false)
	if s.Failed() {
		return s
	}
	return deleteUnopened(t, place.Node)
}

// deleteUnopened is deleteNode for a caller that has no open of its own.
func deleteUnopened(t *kernel.Thread, node *vfs.Node) abi.Status {
	if conflicts(t.Kernel(), node, rightDelete, shareAll) {
		return abi.StatusSharingViolation
	}
	return deleteNode(t, node)
}

// deleteNode removes a node now, or when its last open is closed.
func deleteNode(t *kernel.Thread, node *vfs.Node) abi.Status {
	shared := openNodes(t.Kernel())[node]
	switch {
	case isLocked(t.Kernel(), node):
		return abi.StatusAccessDenied
	case isReadOnly(node):
		return abi.StatusCannotDelete
	case shared == nil:
		return fileStatus(t, node.Remove())
	}
	s := fileStatus(t, node.CheckRemove())
	shared.deletePending = !s.Failed()
	return s
}
