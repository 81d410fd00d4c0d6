package kernel

import (
	"cmp"
	"hash/fnv"
	"strings"

	"github.com/xeparity/xeparity/emu/vfs"
)

// The classes of information about a file.
const (
	basicInformation       = 4
	standardInformation    = 5
	internalInformation    = 6
	accessInformation      = 8
	nameInformation        = 9
	renameInformation      = 10
	dispositionInformation = 13
	positionInformation    = 14
	modeInformation        = 16
	alignmentInformation   = 17
	allocationInformation  = 19
	endOfFileInformation   = 20
	sectorInformation      = 26
	compressionInformation = 27
	completionInformation  = 30
	priorityInformation    = 32
	networkOpenInformation = 34
)

const (
	attributeReadOnly  = 0x01
	attributeDirectory = 0x10
	attributeNormal    = 0x80
	settableAttributes = 0x27 // read-only, hidden, system, archive
)

func init() {
	implement(
		partial("NtQueryInformationFile", "No file is reported as compressed, and classes that titles do not use are refused.", ntQueryInformationFile),
		partial("NtSetInformationFile", "Hard links and mount points are refused.", ntSetInformationFile),
		full("NtQueryFullAttributesFile", ntQueryFullAttributesFile),
	)
}

type fileTimes struct{ Created, Accessed, Written, Changed uint64 }

type fileBasic struct {
	fileTimes
	Attributes, _ uint32
}

// fileSummary is FILE_NETWORK_OPEN_INFORMATION.
type fileSummary struct {
	fileTimes
	Allocated, Size int64
	Attributes, _   uint32
}

func summarize(node *vfs.Node) fileSummary {
	m := node.Meta()
	return fileSummary{
		fileTimes:  fileTimes{m.Created, m.Accessed, m.Written, m.Written},
		Allocated:  (node.Size() + diskSector - 1) &^ (diskSector - 1),
		Size:       node.Size(),
		Attributes: cmp.Or(m.Attributes|attributeDirectory*truth(node.IsDir()), attributeNormal),
	}
}

func isReadOnly(node *vfs.Node) bool { return node.Meta().Attributes&attributeReadOnly != 0 }

func ntQueryFullAttributesFile(t *Thread, a struct {
	path           attributesPtr
	informationOut ptr
}) status {
	place, s := t.locateNamed(a.path, false)
	if !s.failed() {
		t.writeStruct(a.informationOut, summarize(place.Node))
	}
	return s
}

type informationArgs struct {
	file      handle
	statusOut ptr
	buffer    ptr
	length    uint32
	class     uint32
}

// A reply is the answer to a query: a fixed part, and a name that may be cut short.
type reply struct {
	fixed any
	name  string
}

// give writes as much of a reply as there is room for, and says how much that was.
func (t *Thread) give(r reply, buffer ptr, length uint32) (status, uint32) {
	data := packed(r.fixed)
	if length < uint32(len(data)) {
		return statusInfoLengthMismatch, 0
	}
	s := statusSuccess
	if data = append(data, r.name...); length < uint32(len(data)) {
		s, data = statusBufferOverflow, data[:length]
	}
	t.writeBytes(buffer, data)
	return s, uint32(len(data))
}

// queryFile serves a call that asks for one class of information about an open file.
func (t *Thread) queryFile(a informationArgs, describe func(f *file, class uint32) (reply, status)) status {
	return t.perform(request{file: a.file, statusOut: a.statusOut}, func(f *file) (status, uint32) {
		r, s := describe(f, a.class)
		if s.failed() {
			return s, 0
		}
		return t.give(r, a.buffer, a.length)
	})
}

func ntQueryInformationFile(t *Thread, a informationArgs) status {
	return t.queryFile(a, (*file).describe)
}

func (f *file) describe(class uint32) (r reply, s status) {
	summary := summarize(f.node)
	switch class {
	case networkOpenInformation:
		r.fixed = summary
	case basicInformation:
		r.fixed = fileBasic{fileTimes: summary.fileTimes, Attributes: summary.Attributes}
	case standardInformation:
		r.fixed = struct {
			Allocated, Size                int64
			Links                          uint32
			DeletePending, Directory, _, _ bool
		}{Allocated: summary.Allocated, Size: summary.Size, Links: 1, DeletePending: f.shared.deletePending, Directory: f.node.IsDir()}
	case positionInformation:
		r.fixed = f.position
	case nameInformation:
		r.name = cmp.Or(strings.TrimPrefix(f.node.Path(), f.node.Root().Path()), `\`)
		r.fixed = uint32(len(r.name))
	case internalInformation:
		r.fixed = f.identity()
	case sectorInformation:
		r.fixed = uint32(f.identity())
	case accessInformation:
		r.fixed = f.access
	case modeInformation:
		r.fixed = f.options &^ (optionDirectory | optionNonDirectory)
	case alignmentInformation, priorityInformation:
		r.fixed = uint32(0)
	case compressionInformation:
		s = statusInvalidParameter
	default:
		s = statusInvalidInfoClass
	}
	return r, s
}

// identity tells files apart, for titles that sort or index them by their place on the disc.
func (f *file) identity() uint64 {
	h := fnv.New64a()
	h.Write([]byte(f.node.Path()))
	return h.Sum64()
}

// setter changes one class of information, which takes so many bytes.
type setter struct {
	size uint32
	set  func(t *Thread, f *file, p ptr) status
}

var setters = map[uint32]setter{
	basicInformation:       {36, setBasic},
	renameInformation:      {16, setName},
	dispositionInformation: {1, setDisposition},
	positionInformation:    {8, setPosition},
	allocationInformation:  {8, setAllocation},
	endOfFileInformation:   {8, setEndOfFile},
	completionInformation:  {8, setCompletion},
	priorityInformation:    {4, func(*Thread, *file, ptr) status { return statusSuccess }},
}

func ntSetInformationFile(t *Thread, a informationArgs) status {
	return t.perform(request{file: a.file, statusOut: a.statusOut}, func(f *file) (status, uint32) {
		class, ok := setters[a.class]
		switch {
		case !ok:
			return statusInvalidInfoClass, 0
		case a.length < class.size:
			return statusInfoLengthMismatch, 0
		}
		return class.set(t, f, a.buffer), 0
	})
}

// setBasic leaves alone what is given as 0.
func setBasic(t *Thread, f *file, p ptr) status {
	var times fileTimes
	t.readStruct(p, &times)
	m := f.node.Meta()
	m.Created, m.Accessed, m.Written = cmp.Or(times.Created, m.Created), cmp.Or(times.Accessed, m.Accessed), cmp.Or(times.Written, m.Written)
	m.Attributes = cmp.Or(t.read32(p+32), m.Attributes) & settableAttributes
	f.node.SetMeta(m)
	return statusSuccess
}

func setName(t *Thread, f *file, p ptr) status {
	replace, root, path := t.read8(p) != 0, handle(t.read32(p+4)), t.readANSI(ansiPtr(p+8))
	if root == 0 && !strings.ContainsAny(path, `\/:`) { // a bare name stays in the same directory
		path = strings.TrimSuffix(f.node.Path(), f.node.Name()) + path
	}
	to, s := t.locate(root, path, true)
	switch {
	case s.failed():
		return s
	case f.access&accessDelete == 0, replace && to.Node != f.node && t.k.io.opened[to.Node] != nil:
		return statusAccessDenied
	}
	return t.fileStatus(f.node.Rename(to, replace))
}

func setDisposition(t *Thread, f *file, p ptr) status {
	switch {
	case f.access&accessDelete == 0:
		return statusAccessDenied
	case t.read8(p) != 0:
		return t.deleteNode(f.node)
	}
	f.shared.deletePending = false
	return statusSuccess
}

func setPosition(t *Thread, f *file, p ptr) status {
	position := int64(t.read64(p))
	if position < 0 {
		return statusInvalidParameter
	}
	f.position = position
	return statusSuccess
}

// setAllocation reserves nothing, but room for less than the file cuts it.
func setAllocation(t *Thread, f *file, p ptr) status {
	return t.resize(f, min(int64(t.read64(p)), f.node.Size()))
}

func setEndOfFile(t *Thread, f *file, p ptr) status { return t.resize(f, int64(t.read64(p))) }

func (t *Thread) resize(f *file, size int64) status {
	switch {
	case size < 0 || f.node.IsDir():
		return statusInvalidParameter
	case f.access&accessWrite == 0:
		return statusAccessDenied
	}
	return t.fileStatus(f.node.Truncate(size))
}

func setCompletion(t *Thread, f *file, p ptr) status {
	port, s := lookup[*ioCompletion](t, handle(t.read32(p)))
	switch {
	case s.failed():
		return s
	case f.port != nil || f.synchronous():
		return statusInvalidParameter
	}
	retain(port)
	f.port, f.portKey = port, opaque(t.read32(p+4))
	return statusSuccess
}
