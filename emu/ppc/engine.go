package ppc

// Engine runs guest code in one address space, for any number of threads, one
// at a time. Given equal states and memory, all engines return equal stops and
// leave equal states and memory.
type Engine interface {
	// Run executes from s.PC until it has retired exactly budget instructions
	// or something stops it. A used-up budget outranks whatever the next
	// instruction would do. Calls may come from different goroutines, but
	// never at once.
	Run(s *State, budget uint64) Stop
	// Close frees what the engine holds outside the Go heap.
	Close()
}

// StopKind says why Run returned.
type StopKind uint8

// After Budget and Syscall, PC is the next instruction. After the others, PC
// is the instruction at fault, which has not retired and has changed nothing.
const (
	Budget     StopKind = iota
	Syscall             // sc retired, even as the last of the budget; Value is its word
	Trap                // a trap's condition held; Value is its word
	Illegal             // Value is a word that is no user-mode instruction
	FetchFault          // Value is PC, which cannot be read
	ReadFault           // Value is the effective address
	WriteFault          // Value is the effective address
	AlignFault          // a reservation instruction's effective address, in Value, is misaligned
)

// Stop is the end of one Run.
type Stop struct {
	Kind  StopKind
	Value uint32
}
