// Package image reads XEX2 and 32-bit big-endian ELF executables into one
// form, and writes that form as XEX2.
package image

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"sort"
)

// MaxSize is the most memory that an image may take: all of an image heap.
const MaxSize = 256 << 20

// MaxFile is the size of the largest executable file.
const MaxFile = 2 * MaxSize

// The sizes of the two kinds of import record.
const (
	SlotSize  = 4
	ThunkSize = 16
)

// The page sizes of the two image heaps.
const (
	smallPage = 0x1000
	largePage = 0x10000
)

// maxNameSize is where the name of a symbol or an export is cut.
const maxNameSize = 4096

// ErrFormat is Parse's error for a file that is no kind of executable it knows.
var ErrFormat = errors.New("not a XEX2 or ELF executable")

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
	Lines    []Line   // by address; only the assembler's images have them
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
	// Packaging is zero for an ELF.
	Packaging Packaging
}

// Packaging is what a XEX says about how it was built and stored.
type Packaging struct {
	Encryption  string // none, devkit or retail
	Compression string // none, basic or lzx; delta after a title update
	PageSize    uint32
	Name        string // of the PE file that it was made from
	Timestamp   uint32 // of linking, in seconds since 1970; 0 for an assembled image
	MediaID     uint32
	Version     string   // of the title
	Disc, Discs int      // which of how many discs it is on, from 1; 0 if it does not say
	Libraries   []string // statically linked, each with its version
	// HeaderEdited is set when the header was changed after it was hashed.
	HeaderEdited bool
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

// Line says which source line gave the Size bytes of code at Addr.
type Line struct {
	Addr, Size uint32
	File       string
	Line       int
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

// Parse decodes an executable and checks it against its own hashes.
// The image does not refer to data.
func Parse(data []byte) (*Image, error) { return Read(bytes.NewReader(data), int64(len(data))) }

// Read is Parse for a file of some size. It reads a XEX's image straight into its place.
func Read(r io.ReaderAt, size int64) (*Image, error) {
	if size > MaxFile {
		return nil, fmt.Errorf("its %d bytes are over the limit of %d MiB", size, MaxFile>>20)
	}
	file := io.NewSectionReader(r, 0, size)
	switch magic, err := readPrefix(file, int64(len(xexMagic))); {
	case err != nil:
		return nil, err
	case string(magic) == xexMagic:
		return parseXEX(file)
	case string(magic) == elf.ELFMAG:
		data, err := readPrefix(file, size)
		if err != nil {
			return nil, err
		}
		return parseELF(data)
	case len(magic) == len(xexMagic) && string(magic[:3]) == "XEX":
		return nil, fmt.Errorf("%q is a pre-release format: only XEX2 is read", magic)
	}
	return nil, ErrFormat
}

// readPrefix returns a file's first bytes, or all if it has fewer.
func readPrefix(file *io.SectionReader, size int64) ([]byte, error) {
	data := make([]byte, min(size, file.Size()))
	_, err := io.ReadFull(io.NewSectionReader(file, 0, size), data)
	return data, err
}

// Bytes returns the part of Data at an address, or nil if any of it is outside.
func (im *Image) Bytes(addr, size uint32) []byte {
	if addr < im.Base {
		return nil
	}
	return within(im.Data, addr-im.Base, uint64(size))
}

// Writable reports whether the guest may store to an address of the image.
func (im *Image) Writable(addr uint32) bool {
	i := sort.Search(len(im.Segments), func(i int) bool { return im.Segments[i].Addr > addr }) - 1
	return i >= 0 && im.Segments[i].Writable && addr-im.Segments[i].Addr < im.Segments[i].Size
}

// Canonicalize returns a copy of data, which is the image from Base before or
// after patching, with every import record zeroed.
func (im *Image) Canonicalize(data []byte) []byte {
	out := Image{Base: im.Base, Data: bytes.Clone(data)}
	for _, imp := range im.Imports {
		if imp.Slot != 0 {
			clear(out.Bytes(imp.Slot, SlotSize))
		}
		if imp.Thunk != 0 {
			clear(out.Bytes(imp.Thunk, ThunkSize))
		}
	}
	return out.Data
}

// addSegment appends a range of pages, joining it to the last if it can.
func (im *Image) addSegment(s Segment) {
	if n := len(im.Segments); n > 0 {
		if last := &im.Segments[n-1]; last.Writable == s.Writable && last.Addr+last.Size == s.Addr {
			last.Size += s.Size
			return
		}
	}
	im.Segments = append(im.Segments, s)
}

// checkExtent refuses an image before any memory is spent on it.
func checkExtent(base uint32, size uint64) error {
	if size > MaxSize {
		return fmt.Errorf("the image takes %d bytes, over the limit of %d MiB", size, MaxSize>>20)
	}
	if uint64(base)+size >= 1<<32 {
		return fmt.Errorf("the image at %#08x runs past the end of the address space", base)
	}
	return nil
}

// within returns size bytes of data from offset, or nil if it has too few.
func within(data []byte, offset uint32, size uint64) []byte {
	end := uint64(offset) + size
	if end > uint64(len(data)) {
		return nil
	}
	return data[offset:end:end]
}

// cString is the text before the first zero byte.
func cString(b []byte) string {
	text, _, _ := bytes.Cut(b, []byte{0})
	return string(text)
}

func alignUp(n, unit int) int { return (n + unit - 1) / unit * unit }
