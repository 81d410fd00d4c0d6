package eventdiff

import (
	"encoding/binary"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/event/scan"
	"github.com/xeparity/xeparity/harness/internal/eventdiff/store"
)

// form is what many records have in common, and so leave out.
type form struct {
	kind string
	role event.Role
	// call is the call that the event opens, closes or lies inside, or "".
	call string
	// named says that slot 0 of the payload is call, and is not in the record.
	named     bool
	payload   *scan.Node
	signature *abi.Signature // of call, or nil
	fields    []field        // by slot
	// export is a hash of call, and key one of kind and call.
	export, key uint64
	size        int // roughly, in bytes

	// What the comparison makes of it; see study.adopt.
	omitted bool
	skips   []int    // the rules that may step over it, given its thread and site
	watched []*field // by the profiles
	timeout operand
}

// field is what one scalar of a payload means.
type field struct {
	place int    // in a record, or nameSlot
	top   string // the member of the payload that it lies under
	path  string // such as payload.args[1]
	// name is the same for all the ways in which a log gives one thing: such as
	// args.length, for a register and for what was resolved from it.
	name    string
	test    test
	typ     *abi.Type    // for testTyped and testResult, if known
	capture *abi.Capture // for testCapture
	part    *part        // see study.adopt
}

// test is a way for two values to agree.
type test uint8

const (
	testLiteral   test = iota
	testValue          // 16 hex digits are a SID if a log creates that object
	testMaybeSID       // 16 hex digits are a SID
	testSID            // any number is a SID
	testResult         // sign extension does not count
	testMirror         // a status, which may just repeat the result
	testTyped          // by the type in a signature
	testCapture        // memory, field by field
	testPrinted        // text that may hold addresses
	testIgnored        // never compared
	testDifferent      // the forms already differ here
)

const (
	// nameSlot is the place of a value that is in the form, not in the record.
	nameSlot = -1
	// noSlot stands for a field that the form lacks.
	noSlot = -1

	payloadField = "payload"
	resultField  = "result"
)

var opaque = &abi.Type{Kind: abi.KindOpaque, Bits: 32}

func hashOf(parts ...string) uint64 {
	h := fnv.New64a()
	for _, part := range parts {
		h.Write(append([]byte(part), 0))
	}
	return scatter(h.Sum64())
}

func newForm(kind, call string, named bool, layout scan.Layout, strict bool) *form {
	f := &form{
		kind: kind, role: event.RoleOf(kind), call: call, named: named, payload: layout.Tree(),
		export: hashOf(call), key: hashOf(kind, call), size: cacheOverhead + len(kind) + len(call) + len(layout),
	}
	if !strict {
		f.signature = abi.SignatureOf(call)
	}
	for i := range f.payload.Children {
		top := &f.payload.Children[i]
		f.addFields(top, place{top: top.Key, key: top.Key, path: f.payload.ChildPath(payloadField, i)}, strict)
	}
	return f
}

// place is where in a payload a node is.
type place struct {
	top, key string // the outermost key, and the nearest
	path     string
	depth    int
	index    int // in the nearest list, or -1 under a key
}

func (f *form) addFields(n *scan.Node, at place, strict bool) {
	for i := range n.Children {
		inner := place{at.top, n.Children[i].Key, n.ChildPath(at.path, i), at.depth + 1, -1}
		if n.Form == scan.List {
			inner.key, inner.index = at.key, i
		}
		f.addFields(&n.Children[i], inner, strict)
	}
	if n.Form != scan.Scalar {
		return
	}
	fd := field{place: f.place(n), top: at.top, path: at.path, name: shortPath(at.path)}
	if !strict {
		f.classify(&fd, at)
	}
	f.fields, f.size = append(f.fields, fd), f.size+cacheOverhead+len(at.path)
}

func shortPath(path string) string { return strings.TrimPrefix(path, payloadField+".") }

func (f *form) classify(fd *field, at place) {
	switch {
	case namesObject(at.key):
		fd.test = testSID
	case suggestsObject(at.key):
		fd.test = testMaybeSID
	default:
		fd.test = testValue
	}
	switch {
	case isEngineChosen(at.key) && at.top != keyIn && at.top != keyOut || slices.Contains(guides[f.kind], at.top):
		fd.test = testIgnored
	case at.depth == 0:
		f.classifyMember(fd)
	case f.role == event.RoleCall && at.top == keyArgs:
		fd.test = testIgnored
		if s := f.signature; s != nil && at.depth == 1 && at.index >= 0 && at.index < len(s.Args) && s.Args[at.index].Kind != abi.KindUnused {
			fd.test, fd.typ, fd.name = testTyped, &s.Args[at.index].Type, keyArgs+"."+s.Args[at.index].Name
		}
	case f.role == event.RoleCall && at.top == keyResolved && at.depth == 1:
		fd.name = keyArgs + "." + strings.TrimSuffix(at.key, event.ObjectSuffix)
		f.classifyResolved(fd, at.key)
	case f.role == event.RoleCall && at.top == keyIn && at.depth == 1 && f.signature != nil:
		fd.name = keyArgs + "." + at.key
		fd.setCapture(f.signature.In, at.key)
	case f.role == event.RoleReturn && at.top == keyOut && at.depth == 1 && f.signature != nil:
		fd.setCapture(f.signature.Out, at.key)
	}
}

func (f *form) classifyMember(fd *field) {
	switch fd.top {
	case keyReturnValue, keyStatus:
		fd.test = testResult
		if f.role != event.RoleReturn {
			return
		}
		fd.name = resultField
		if f.signature != nil {
			fd.typ = &f.signature.Result
		}
		if fd.top == keyStatus && f.payload.Member(keyReturnValue) != nil {
			fd.test = testMirror
		}
	case keyExitCode:
		fd.test = testResult
		if f.kind == event.KindThreadExit {
			fd.typ = opaque
		}
	case keyContext:
		fd.test, fd.typ = testTyped, opaque
	case keyPrinted:
		fd.test = testPrinted
	}
}

// classifyResolved gives a number that was read through a pointer its type.
func (f *form) classifyResolved(fd *field, key string) {
	if f.signature == nil {
		return
	}
	i := slices.IndexFunc(f.signature.In, func(c abi.Capture) bool { return c.Name == key && c.Resolved })
	if i >= 0 && f.signature.In[i].Type().Kind == abi.KindTimeout {
		fd.test, fd.typ = testTyped, f.signature.In[i].Type()
	}
}

func (fd *field) setCapture(plan []abi.Capture, name string) {
	if i := slices.IndexFunc(plan, func(c abi.Capture) bool { return c.Name == name }); i >= 0 {
		fd.test, fd.capture = testCapture, &plan[i]
	}
}

// place returns where a scalar of the payload is in a record.
func (f *form) place(n *scan.Node) int {
	if f.named {
		return n.Slot - 1
	}
	return n.Slot
}

// field returns the scalar under some keys, or nil.
func (f *form) field(keys ...string) *field {
	n := f.payload
	for i := 0; i < len(keys) && n != nil; i++ {
		n = n.Member(keys[i])
	}
	if n == nil || n.Form != scan.Scalar || f.place(n) == nameSlot {
		return nil
	}
	return &f.fields[n.Slot]
}

// list returns the scalars of a member that is a plain list of them.
func (f *form) list(key string) []field {
	n := f.payload.Member(key)
	if n == nil || n.Form != scan.List || len(n.Children) == 0 ||
		slices.ContainsFunc(n.Children, func(c scan.Node) bool { return c.Form != scan.Scalar }) {
		return nil
	}
	return f.fields[n.Children[0].Slot:][:len(n.Children)]
}

// operand is where the records of a form have the value of a role. The zero value is nowhere.
type operand struct {
	field    *field
	constant uint32
}

func (f *form) operand(ref abi.Ref) operand {
	switch args := f.list(keyArgs); {
	case ref.Place == abi.InConstant:
		return operand{constant: ref.Value}
	case ref.Place == abi.InResult:
		return operand{field: f.result()}
	case ref.Place == abi.InArgument && ref.Index < len(args):
		return operand{field: &args[ref.Index]}
	case ref.Place == abi.InInput && f.field(keyIn, f.signature.In[ref.Index].Name) != nil:
		return operand{field: f.field(keyIn, f.signature.In[ref.Index].Name)}
	case ref.Place == abi.InInput:
		return operand{field: f.field(keyResolved, f.signature.In[ref.Index].Name)}
	case ref.Place == abi.InOutput:
		return operand{field: f.field(keyOut, f.signature.Out[ref.Index].Name)}
	}
	return operand{}
}

// result returns the field of a call's result, or nil.
func (f *form) result() *field {
	if fd := f.field(keyReturnValue); fd != nil {
		return fd
	}
	return f.field(keyStatus)
}

// opens reports whether the event is the first or second of a call.
func (f *form) opens() bool { return f.role == event.RoleImport || f.role == event.RoleCall }

// A form lies in the store at a multiple of formAlignment, which records leave out.
const formHeadSize, formAlignment = 13, 16

// putForm returns the number by which records refer to a form.
func putForm(s *store.Store, shape *scan.Shape, call string, named bool) uint64 {
	var b []byte
	for _, n := range []int{len(shape.Kind), len(call), len(shape.Layout)} {
		b = binary.LittleEndian.AppendUint32(b, uint32(n))
	}
	b = append(b, 0)
	if named {
		b[formHeadSize-1] = 1
	}
	b = append(append(append(b, shape.Kind...), call...), shape.Layout...)
	offset, room := s.Grow(len(b) + formAlignment)
	padding := -offset & (formAlignment - 1)
	copy(room[padding:], b)
	return uint64(offset+padding) / formAlignment
}

func readForm(s *store.Store, number uint64, strict bool) *form {
	offset := int64(number * formAlignment)
	head := s.Read(offset, formHeadSize, new([]byte))
	length := func(i int) int { return int(binary.LittleEndian.Uint32(head[4*i:])) }
	callFrom, layoutFrom := length(0), length(0)+length(1)
	body := string(s.Read(offset+formHeadSize, layoutFrom+length(2), new([]byte)))
	return newForm(body[:callFrom], body[callFrom:layoutFrom], head[formHeadSize-1] != 0, scan.Layout(body[layoutFrom:]), strict)
}
