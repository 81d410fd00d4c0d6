package kernel

import "github.com/xeparity/xeparity/emu/abi"

// Args are the arguments of the call that an observer is being told of.
// Reading them changes nothing and never faults.
type Args struct{ t *Thread }

// Append appends the arguments that a signature lists, each cut to its width.
// With no signature they are r3 to r10.
func (a Args) Append(args []uint64, s *abi.Signature) []uint64 {
	if s == nil {
		return append(args, a.t.GPR[3:11]...)
	}
	floats := 0
	for i := range s.Args {
		value, _ := a.t.argument(i)
		if s.Args[i].Kind == abi.KindFloat {
			floats++
			value = a.t.FPR[floats]
		}
		args = append(args, s.Args[i].Cut(value))
	}
	return args
}

// Object returns the object that a handle, or an address of that kind, names.
// For a dispatcher header that no call has wrapped yet it returns only the
// type, and for anything else neither.
func (a Args) Object(kind abi.Kind, value uint32) (Object, ObjectType) {
	switch kind {
	case abi.KindHandle:
		return a.t.ByHandle(abi.Handle(value)), 0
	case abi.KindBody:
		return a.t.k.ByBody(abi.BodyPtr(value)), 0
	}
	if o := a.t.k.known(abi.Ptr(value)); o != nil {
		return o, 0
	}
	if header, ok := a.t.k.dispatcherKindAt(abi.Ptr(value)); ok {
		return nil, header.objectType
	}
	return nil, 0
}
