package image

import "fmt"

const (
	dosMagic    = "MZ"
	dosPEOffset = 0x3C
	dosSize     = 0x40
	peMagic     = "PE\x00\x00"
)

// The file header, with its signature.
const (
	peMachine      = 0x04
	peSectionCount = 0x06
	peTimestamp    = 0x08
	peOptionalSize = 0x14
	peFlags        = 0x16
	peFileSize     = 0x18

	machineXenon   = 0x01F2
	flagsProgram32 = 0x0102
	flagDLL        = 0x2000
)

// The optional header, which no image lacks.
const (
	peEntry          = 0x10
	peBase           = 0x1C // not to be trusted: the XEX header's base is the real one
	peAlignments     = 0x20
	peImageSize      = 0x38
	peHeadersSize    = 0x3C
	peSubsystem      = 0x44
	peDirectoryCount = 0x5C
	peExceptions     = 0x78
	peOptionalLength = 0xE0

	optionalMagic = 0x010B
	subsystemXbox = 14
)

// A section header.
const (
	sectionSize       = 0x08
	sectionAddr       = 0x0C
	sectionRawSize    = 0x10
	sectionRawAddr    = 0x14
	sectionFlags      = 0x24
	sectionHeaderSize = 0x28

	holdsCode  = 0x00000020
	holdsData  = 0x00000040
	mayExecute = 0x20000000
	mayRead    = 0x40000000
	mayWrite   = 0x80000000
)

// optionalPEHeader returns the image from its optional header on, or nil.
func optionalPEHeader(data []byte) []byte {
	offset := le.Uint32(data[dosPEOffset:])
	pe := within(data, offset, peFileSize+peOptionalLength)
	if string(data[:len(dosMagic)]) != dosMagic || pe == nil || string(pe[:len(peMagic)]) != peMagic {
		return nil
	}
	return data[offset+peFileSize:]
}

func (im *Image) readPE(*header) error {
	optional := optionalPEHeader(im.Data)
	if optional == nil {
		return corrupt("the image has no PE header: the file holds no program")
	}
	file := im.Data[le.Uint32(im.Data[dosPEOffset:]):]
	if machine := le.Uint16(file[peMachine:]); machine != machineXenon {
		return corrupt("the image is for machine %#04x, not the Xbox 360", machine)
	}
	im.Packaging.Timestamp = le.Uint32(file[peTimestamp:])
	table := within(optional, uint32(le.Uint16(file[peOptionalSize:])), uint64(le.Uint16(file[peSectionCount:]))*sectionHeaderSize)
	if table == nil {
		return corrupt("the PE section table lies outside the image")
	}
	for ; len(table) > 0; table = table[sectionHeaderSize:] {
		s := im.clip(cString(table[:shortNameSize]), le.Uint32(table[sectionAddr:]), le.Uint32(table[sectionSize:]))
		s.Code = le.Uint32(table[sectionFlags:])&(holdsCode|mayExecute) != 0
		if s.Size != 0 {
			im.Sections = append(im.Sections, s)
		}
	}
	im.Functions = im.clip(".pdata", le.Uint32(optional[peExceptions:]), le.Uint32(optional[peExceptions+4:]))
	return nil
}

// clip returns the part of a PE range that is in the image, or the zero Section.
// The kit drops relocations from an image but leaves their section header.
func (im *Image) clip(name string, offset, size uint32) Section {
	total := uint32(len(im.Data))
	if offset >= total || size == 0 {
		return Section{}
	}
	return Section{Name: name, Addr: im.Base + offset, Size: min(size, total-offset)}
}

// writePE fills the first HeadersSize bytes of the image.
func (im *Image) writePE() error {
	const maxSections = (HeadersSize - dosSize - peFileSize - peOptionalLength) / sectionHeaderSize
	if len(im.Sections) > maxSections {
		return fmt.Errorf("an image has at most %d sections", maxSections)
	}
	copy(im.Data, dosMagic+"\x90") // Xenia checks the whole first word, as the kit writes it
	le.PutUint32(im.Data[dosPEOffset:], dosSize)

	file := im.Data[dosSize:]
	copy(file, peMagic)
	le.PutUint16(file[peMachine:], machineXenon)
	le.PutUint16(file[peSectionCount:], uint16(len(im.Sections)))
	le.PutUint16(file[peOptionalSize:], peOptionalLength)
	le.PutUint16(file[peFlags:], flagsProgram32)
	if im.IsDLL {
		le.PutUint16(file[peFlags:], flagsProgram32|flagDLL)
	}

	optional := file[peFileSize:]
	le.PutUint16(optional, optionalMagic)
	if im.Entry != 0 {
		le.PutUint32(optional[peEntry:], im.Entry-im.Base)
	}
	le.PutUint32(optional[peBase:], im.Base)
	le.PutUint32(optional[peAlignments:], PageSize(im.Base))
	le.PutUint32(optional[peAlignments+4:], smallPage)
	le.PutUint32(optional[peImageSize:], uint32(len(im.Data)))
	le.PutUint32(optional[peHeadersSize:], HeadersSize)
	le.PutUint16(optional[peSubsystem:], subsystemXbox)
	le.PutUint32(optional[peDirectoryCount:], 16)
	if im.Functions.Size != 0 {
		le.PutUint32(optional[peExceptions:], im.Functions.Addr-im.Base)
		le.PutUint32(optional[peExceptions+4:], im.Functions.Size)
	}
	for i, s := range im.Sections {
		im.writeSection(optional[peOptionalLength+i*sectionHeaderSize:], s)
	}
	return nil
}

func (im *Image) writeSection(header []byte, s Section) {
	copy(header[:shortNameSize], s.Name)
	le.PutUint32(header[sectionSize:], s.Size)
	le.PutUint32(header[sectionAddr:], s.Addr-im.Base)
	le.PutUint32(header[sectionRawSize:], s.Size)
	le.PutUint32(header[sectionRawAddr:], s.Addr-im.Base)
	flags := uint32(mayRead | holdsData)
	if s.Code {
		flags = mayRead | holdsCode | mayExecute
	}
	if im.Writable(s.Addr) {
		flags |= mayWrite
	}
	le.PutUint32(header[sectionFlags:], flags)
}

// A .pdata entry is a function's address, then a word that holds its length in
// instructions among other things.
const (
	pdataEntrySize   = 8
	pdataLengthShift = 8
	pdataLengthMask  = 1<<22 - 1
)

// FunctionRanges lists the functions of the exception directory, with no names.
// Leaf functions that use no stack are not in it.
func (im *Image) FunctionRanges() []Symbol {
	var ranges []Symbol
	for table := im.Bytes(im.Functions.Addr, im.Functions.Size); len(table) >= pdataEntrySize; table = table[pdataEntrySize:] {
		ranges = append(ranges, Symbol{Addr: be.Uint32(table), Size: 4 * (be.Uint32(table[4:]) >> pdataLengthShift & pdataLengthMask)})
	}
	return ranges
}
