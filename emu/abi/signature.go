package abi

// Signature says what a function takes and gives. It is shared: do not change it.
type Signature struct {
	Name   string
	Args   []Arg // by position, which is also the index in a log's args
	Result Type

	// The capture plan: In is taken as the call starts, and Out as it returns.
	// Unlogged is what else it may write: the kernel's own structures, and what
	// it may complete later.
	In, Out, Unlogged []Capture

	Roles
	Traits Trait
}

// Arg is one argument. The first eight are in r3 to r10 and the rest in
// doublewords from 0x50(r1). A float keeps its position, but is in the next of
// f1 to f13.
type Arg struct {
	Name string
	Type
}

// Kind says what a value is, and so how two engines' values compare.
type Kind uint8

// The kinds of value.
const (
	KindUnused   Kind = iota // no result, padding, or a register that the caller need not set
	KindNumber               // a count, a size or a code
	KindFlags                // a number best read in hex
	KindBool                 // only zero or not
	KindFloat                // a double's bits in a register, a single's in memory
	KindStatus               // an NTSTATUS
	KindError                // a Win32 error code
	KindHResult              // a COM result
	KindHandle               // a handle, or a stand-in such as -2 for the current thread
	KindObject               // the address of a dispatcher header, which its first use wraps
	KindBody                 // the address of an object that the kernel made, such as a module
	KindAddress              // a virtual address
	KindPhysical             // a physical address
	KindOpaque               // a number or an address, as the title pleases
	KindThreadID             // a thread's id, which the engine chooses
	KindClock                // a clock's reading; Type.Name says which clock
	KindDate                 // a moment that is passed along, such as a file's time
	KindTimeout              // an interval; a signed one is NT's, where a positive value is a date
	KindChosen               // anything else that the engine chooses, such as random bytes
	KindBytes                // plain data
	KindText                 // characters, of Bits each, up to the first zero
	KindPrinted              // text that a format made, perhaps from addresses and times
)

// Type is the kind and shape of an argument, a result or a field.
type Type struct {
	Name   string // as the table spells it
	Kind   Kind
	Bits   uint8 // that count; the rest of a register is garbage
	Signed bool
	Timing bool   // the value may depend on the schedule, as an event's former state does
	Hz     uint32 // the unit of a clock or a timeout
}

// Cut drops the bits of a register that are not the value's.
func (t *Type) Cut(raw uint64) uint64 { return raw &^ (^uint64(0) << t.Bits) }

// Extend returns the value of a signed number.
func (t *Type) Extend(raw uint64) int64 { return int64(raw<<(64-t.Bits)) >> (64 - t.Bits) }

// Trait is a set of facts about a function.
type Trait uint8

// The traits.
const (
	Variadic  Trait = 1 << iota // more arguments follow Args
	NoReturn                    // never returns
	Blocks                      // may wait for time to pass, or for another thread
	Prints                      // writes to the debug output
	Frames                      // reads or changes its caller's stack frames or registers
	EndsTitle                   // never returns, and ends the other threads too
	Resolves                    // takes a module and an ordinal, and writes that export's address through its third argument
)

// Roles name the values of a call that the diff's laws are about. Most are absent.
type Roles struct {
	Allocates Ref // the start of a new block, on success
	Top       Ref // in place of Allocates, the block's end
	Size      Ref // of the block allocated or freed
	Align     Ref // the alignment asked for
	At        Ref // if not null, the call may only commit part of an earlier block
	Frees     Ref // an address in the block that is freed, on success
	If, Mask  Ref // it frees only if these two have a bit in common
	Follows   Ref // the address whose block decides the result

	Creates Ref // a new handle or object
	Closes  Ref // a handle
	Waits   Ref // an object, or an array of them
	Timeout Ref // of the wait; with no Waits, the call sleeps that long
	Signals Ref // an object
	Locks   Ref // a lock that it takes or tries; a wait inside is contention
	Unlocks Ref // a lock

	Start, Context Ref // a new thread's routine and its parameter
}

// Place is where a call has a value.
type Place uint8

// The places.
const (
	Absent     Place = iota
	InConstant       // Ref.Value
	InResult
	InArgument // Args[Ref.Index]
	InInput    // what In[Ref.Index] captured
	InOutput   // what Out[Ref.Index] captured
)

// Ref names one value of a call.
type Ref struct {
	Place Place
	Index int
	Value uint32
}

// Succeeded reports whether a call with that result did its work.
func (s *Signature) Succeeded(result uint64) bool { return s.Success().Passes(result) }

// Success is the test that Succeeded applies.
func (s *Signature) Success() Test {
	switch s.Result.Kind {
	case KindStatus, KindHResult:
		return IfNotNegative
	case KindError:
		return IfZero
	case KindBool, KindHandle, KindAddress, KindBody:
		return IfNotZero
	case KindNumber:
		if s.Result.Signed {
			return IfNotNegative
		}
	}
	return Always
}

// TypeOf returns the type of a role's value, or of its items if it is an array.
func (s *Signature) TypeOf(r Ref) Type {
	switch r.Place {
	case InResult:
		return s.Result
	case InArgument:
		return s.Args[r.Index].Type
	case InInput:
		return *s.In[r.Index].Type()
	case InOutput:
		return *s.Out[r.Index].Type()
	}
	return scalars["u32"]
}
