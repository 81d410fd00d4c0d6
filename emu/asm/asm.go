// Package asm assembles and links GNU-syntax PowerPC source into a XEX image.
//
// It makes one pass. No statement's size depends on a later one, so whatever
// cannot be computed yet is kept as a fixup and filled in after layout.
package asm

import (
	"fmt"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/textfile"
)

// The limits on what is assembled.
const (
	// MaxSourceSize bounds each source file.
	MaxSourceSize = 256 << 20
	// MaxStatements bounds those of each file, and MaxStatementSize each of them.
	MaxStatements    = 8 << 20
	MaxStatementSize = 1 << 20
	// MaxReferences bounds the symbols, sections and values that wait for addresses, in all.
	MaxReferences = 2 << 20
	// MaxExpansion bounds the text that macros, repeats and includes give in all.
	// A statement counts as its length and 16 bytes more.
	MaxExpansion = 64 << 20
	// MaxNesting bounds how deep macros, repeats and includes lie in each other,
	// and how deep parentheses do.
	MaxNesting = 100
)

// Where an image is loaded unless its source or Options say otherwise.
const (
	TitleBase = 0x82000000
	DLLBase   = 0x88000000
)

// Source is one file of assembly.
type Source struct {
	Name       string // as errors and the line table give it
	Text       []byte
	LineOffset int // added to line numbers, for a file that is part of another
	// Path is where the file is. Without it the source cannot include others.
	Path string
}

// Options adjust an assembly. The zero value builds a title.
type Options struct {
	// Base replaces the default base address, but not a .base directive.
	Base uint32
	// NoEntry lets the sources lack _start. The image's Entry is then 0.
	NoEntry bool
	// Origin is called with the path of each file that is read, and returns its
	// Name and LineOffset. Without it a file's name is its path.
	Origin func(path string) (name string, lineOffset int)
}

// Error is a fault in a source.
type Error struct {
	File  string
	Line  int // 0 if no one line is at fault
	Cause string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// Assemble builds one image from the sources. It stops at the first fault,
// which it returns as an *Error.
func Assemble(sources []Source, opts Options) (*image.Image, error) {
	if len(sources) == 0 {
		return nil, &Error{File: "asm", Cause: "there is no source"}
	}
	return newAssembler(opts).assemble(sources)
}

func newAssembler(opts Options) *assembler {
	return &assembler{opts: opts, macros: map[string]*macro{}}
}

func (a *assembler) assemble(sources []Source) (*image.Image, error) {
	for i := range sources {
		a.assembleUnit(&sources[i])
	}
	a.assembleRoutines()
	a.at = position{place: place{source: &sources[0]}}
	var im *image.Image
	if a.err == nil {
		im = a.link()
	}
	if a.err != nil {
		return nil, a.err
	}
	return im, nil
}

// AssembleFiles is Assemble for files on disk.
func AssembleFiles(paths []string, opts Options) (*image.Image, error) {
	sources := make([]Source, len(paths))
	for i, path := range paths {
		var err error
		if sources[i], err = opts.read(path); err != nil {
			return nil, err
		}
	}
	return Assemble(sources, opts)
}

func (o Options) read(path string) (Source, error) {
	s := Source{Name: path, Path: path}
	if o.Origin != nil {
		s.Name, s.LineOffset = o.Origin(path)
	}
	var err error
	s.Text, err = textfile.Read(path, MaxSourceSize)
	return s, err
}

// place is a line of a source.
type place struct {
	source *Source
	line   int // from 1, before LineOffset
}

func (p place) number() int {
	if p.line == 0 {
		return 0
	}
	return p.line + p.source.LineOffset
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.source.Name, p.number()) }

// position is where a statement came from. Inside a macro the place is the
// outermost call, which is the line that its user wrote.
type position struct {
	place
	inMacro place
}

type assembler struct {
	opts Options
	at   position
	// err is the first fault. Code runs on after it with zero values until a
	// loop tests it, which keeps the parsers free of error plumbing.
	err *Error

	*unit // the one being read
	units []*unit

	macros     map[string]*macro
	macroCalls int
	macroDepth int
	nesting    int
	expanded   int
	unwinding  unwinding

	references int
	size       int // of all sections
	fixups     []fixup
	routines   []routine
	module     module

	encodeBuf [maxOperands]int64
}

// unit is one source with what it includes: the scope of symbols and sections.
type unit struct {
	symbols  map[string]*symbol
	ordered  []*symbol
	numbered map[string]*numberedLabel

	sections          []*section
	sectionsByName    map[string]*section
	current, previous *section
	pushed            [][2]*section
	reserved          []reservation

	dialect        dialect
	pushedDialects []dialect
	firstSaved     int64 // of the registers that the latest function macro saved
}

func (a *assembler) assembleUnit(source *Source) {
	a.unit = &unit{symbols: map[string]*symbol{}, numbered: map[string]*numberedLabel{}, sectionsByName: map[string]*section{}}
	a.units = append(a.units, a.unit)
	a.enter(a.section(".text", classText))
	a.run(source, a.statements(source))
	a.placeReservations()
	a.unwinding = running
}

func (a *assembler) fail(format string, args ...any) {
	if a.err != nil {
		return
	}
	cause := fmt.Sprintf(format, args...)
	if a.at.inMacro.source != nil {
		cause += fmt.Sprintf(" (in a macro, at %v)", a.at.inMacro)
	}
	a.err = &Error{a.at.source.Name, a.at.number(), cause}
}

// hold counts something that stays in memory until the image is linked.
func (a *assembler) hold() {
	if a.references++; a.references > MaxReferences {
		a.fail("there are more than %d symbols and references to them", MaxReferences)
	}
}

// brief quotes source text for a message.
func brief(text string) string {
	const most = 60
	if len(text) > most {
		return fmt.Sprintf("%q...", text[:most])
	}
	return fmt.Sprintf("%q", text)
}
