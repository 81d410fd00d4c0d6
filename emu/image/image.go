// Package image reads XEX2 and 32-bit big-endian ELF executables into one
// form, and writes that form as XEX2.
package image

// Format is the kind of file that an image came from.
type Format string

// The formats that Parse reads.
const (
	XEX Format = "xex2"
	ELF Format = "elf"
)

// Image is a decoded executable, before any import is patched.
type Image struct {
	Format Format
	Base   uint32
	Entry  uint32
	// Data is the whole image from Base, zero-padded to its size in memory.
	Data []byte
	// Segments give the protection of Data, in whole 4 KiB pages and in order.
	// A page in no segment is not accessible.
	Segments []Segment
	Sections []Section
	Symbols  []Symbol // by address
	Imports  []Import
	Exports  []Export // by ordinal
	TLS      TLS

	IsDLL         bool
	StackSize     uint32 // 0 when the file does not say
	WorkspaceSize uint32 // 0 when the file does not say
	TitleID       uint32
	SystemFlags   uint32 // a bit for each privilege
	Resources     []Section
	// Functions is the PE exception directory (.pdata); its Size is 0 without one.
	Functions Section
	// Header is the XEX header as stored, which guests read through the kernel.
	Header []byte
}

// Segment is a range of pages with one protection.
type Segment struct {
	Addr, Size uint32
	Writable   bool
}

// Section is a named range of the image.
type Section struct {
	Name       string
	Addr, Size uint32
	Code       bool
}

// Symbol names an address. Size is 0 when it is not known.
type Symbol struct {
	Name       string
	Addr, Size uint32
}

// Import is one thing that the image takes from a module.
type Import struct {
	Module  string // as the file spells it, such as "xboxkrnl.exe"
	Ordinal uint16
	Slot    uint32 // the address of its 4-byte record, or 0
	Thunk   uint32 // the address of its 16-byte record; 0 for a variable
}

// Export is one thing that the image offers to others.
type Export struct {
	Ordinal uint16
	Name    string // empty when exported by ordinal alone
	Addr    uint32
}

// TLS describes each thread's local storage: DataSize bytes, of which the
// first RawSize start as a copy of RawAddr, then Slots words.
type TLS struct {
	Slots, RawAddr, DataSize, RawSize uint32
}
