package files

import (
	"cmp"
	"hash/fnv"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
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

func addFileInfo(table *kernel.Table) {
	table.Add(
		row.Partial("NtQueryInformationFile", "No file is reported as compressed, and classes that titles do not use are refused.", ntQueryInformationFile),
		row.Partial("NtSetInformationFile", "Hard links and mount points are refused.", ntSetInformationFile),
		row.Full("NtQueryFullAttributesFile", ntQueryFullAttributesFile),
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

func summarize(k *kernel.Kernel, node *vfs.Node) fileSummary {
	m := node.Meta()
	attributes := cmp.Or(m.Attributes|attributeDirectory*abi.Bit(node.IsDir()), attributeNormal)
	if !node.IsDir() && isLocked(k, node) {
		attributes |= attributeReadOnly // beside "normal", as in Xenia
	}
	return fileSummary{
		fileTimes:  fileTimes{m.Created, m.Accessed, m.Written, m.Written},
		Allocated:  (node.Size() + diskSector - 1) &^ (diskSector - 1),
		Size:       node.Size(),
		Attributes: attributes,
	}
}

func isReadOnly(node *vfs.Node) bool { return node.Meta().Attributes&attributeReadOnly != 0 }

func ntQueryFullAttributesFile(t *kernel.Thread, a struct {
	path           abi.AttributesPtr
	informationOut abi.Ptr
}) abi.Status {
	place, s := locateNamed(t, a.path, false)
	if !s.Failed() {
		t.WriteStruct(a.informationOut, summarize(t.Kernel(), place.Node))
	}
	return s
}

type informationArgs struct {
	file      abi.Handle
	statusOut abi.Ptr
	buffer    abi.Ptr
	length    uint32
	class     uint32
}

// A reply is the answer to a query: a fixed part, and a name that may be cut short.
type reply struct {
	fixed any
	name  string
}

// give writes as much of a reply as there is room for, and says how much that was.
func give(t *kernel.Thread, r reply, buffer abi.Ptr, length uint32) (abi.Status, uint32) {
	data := abi.Pack(r.fixed)
	if length < uint32(len(data)) {
		return abi.StatusInfoLengthMismatch, 0
	}
	s := abi.StatusSuccess
	data = append(data, r.name...)
	if length < uint32(len(data)) {
		s, data = abi.StatusBufferOverflow, data[:length]
	}
	t.WriteBytes(buffer, data)
	return s, uint32(len(data))
}

// queryFile serves a call that asks for one class of information about an open file.
func queryFile(t *kernel.Thread, a informationArgs, describe func(f *file, t *kernel.Thread, class uint32) (reply, abi.Status)) abi.Status {
	return perform(t, request{file: a.file, statusOut: a.statusOut}, func(f *file) (abi.Status, uint32) {
		r, s := describe(f, t, a.class)
		if s.Failed() {
			return s, 0
		}
		return give(t, r, a.buffer, a.length)
	})
}

func ntQueryInformationFile(t *kernel.Thread, a informationArgs) abi.Status {
	return queryFile(t, a, (*file).describe)
}

func (f *file) describe(t *kernel.Thread, class uint32) (r reply, s abi.Status) {
	summary := summarize(t.Kernel(), f.node)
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
		s = abi.StatusInvalidParameter
	default:
		s = abi.StatusInvalidInfoClass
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
	set  func(t *kernel.Thread, f *file, p abi.Ptr) abi.Status
}

var setters = map[uint32]setter{
	basicInformation:       {36, setBasic},
	renameInformation:      {16, setName},
	dispositionInformation: {1, setDisposition},
	positionInformation:    {8, setPosition},
	allocationInformation:  {8, setAllocation},
	endOfFileInformation:   {8, setEndOfFile},
	completionInformation:  {8, setCompletion},
	priorityInformation:    {4, func(*kernel.Thread, *file, abi.Ptr) abi.Status { return abi.StatusSuccess }},
}

func ntSetInformationFile(t *kernel.Thread, a informationArgs) abi.Status {
	return perform(t, request{file: a.file, statusOut: a.statusOut}, func(f *file) (abi.Status, uint32) {
		class, ok := setters[a.class]
		switch {
		case !ok:
			return abi.StatusInvalidInfoClass, 0
		case a.length < class.size:
			return abi.StatusInfoLengthMismatch, 0
		}
		return class.set(t, f, a.buffer), 0
	})
}

func setBasic(t *kernel.Thread, f *file, p abi.Ptr) abi.Status {
	var times fileTimes
	t.ReadStruct(p, &times)
	return f.setMeta(times, t.Read32(p+32))
}

// setMeta leaves alone what is given as 0.
func (f *file) setMeta(times fileTimes, attributes uint32) abi.Status {
	if isLocked(f.Kernel(), f.node) {
		return abi.StatusAccessDenied
	}
	m := f.node.Meta()
	m.Created, m.Accessed, m.Written = cmp.Or(times.Created, m.Created), cmp.Or(times.Accessed, m.Accessed), cmp.Or(times.Written, m.Written)
	m.Attributes = cmp.Or(attributes, m.Attributes) & settableAttributes
	f.node.SetMeta(m)
	return abi.StatusSuccess
}

func setName(t *kernel.Thread, f *file, p abi.Ptr) abi.Status {
	replace, root, path := t.Read8(p) != 0, abi.Handle(t.Read32(p+4)), t.ReadANSI(abi.ANSIPtr(p+8))
	if root == 0 && !strings.ContainsAny(path, `\/:`) { // a bare name stays in the same directory
		path = strings.TrimSuffix(f.node.Path(), f.node.Name()) + path
	}
	to, s := locate(t, root, path, true)
	switch {
	case s.Failed():
		return s
	case f.access&accessDelete == 0, replace && to.Node != f.node && openNodes(t.Kernel())[to.Node] != nil:
		return abi.StatusAccessDenied
	}
	return fileStatus(t, f.node.Rename(to, replace))
}

func setDisposition(t *kernel.Thread, f *file, p abi.Ptr) abi.Status {
	switch {
	case f.access&accessDelete == 0:
		return abi.StatusAccessDenied
	case t.Read8(p) != 0:
		return deleteNode(t, f.node)
	}
	f.shared.deletePending = false
	return abi.StatusSuccess
}

func setPosition(t *kernel.Thread, f *file, p abi.Ptr) abi.Status {
	position := int64(t.Read64(p))
	if position < 0 {
		return abi.StatusInvalidParameter
	}
	f.position = position
	return abi.StatusSuccess
}

// setAllocation reserves nothing, but room for less than the file cuts it.
func setAllocation(t *kernel.Thread, f *file, p abi.Ptr) abi.Status {
	return resize(t, f, min(int64(t.Read64(p)), f.node.Size()))
}

func setEndOfFile(t *kernel.Thread, f *file, p abi.Ptr) abi.Status {
	return resize(t, f, int64(t.Read64(p)))
}

func resize(t *kernel.Thread, f *file, size int64) abi.Status {
	switch {
	case size < 0 || f.node.IsDir():
		return abi.StatusInvalidParameter
	case f.access&accessWrite == 0:
		return abi.StatusAccessDenied
	}
	return fileStatus(t, f.node.Truncate(size))
}

func setCompletion(t *kernel.Thread, f *file, p abi.Ptr) abi.Status {
	port, s := kernel.ObjectByHandle[*kernel.IOCompletion](t, abi.Handle(t.Read32(p)))
	switch {
	case s.Failed():
		return s
	case f.port != nil || f.synchronous():
		return abi.StatusInvalidParameter
	}
	kernel.Retain(port)
	f.port, f.portKey = port, abi.Opaque(t.Read32(p+4))
	return abi.StatusSuccess
}
