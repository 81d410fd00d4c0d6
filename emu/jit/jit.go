// Package jit is the engine that translates guest code to x86-64. It gives the
// interpreter's results exactly, and uses the interpreter for code that is cold
// and for whatever is rare. docs/jit.md explains the design.
package jit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/jit/internal/native"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Available reports whether this host has a JIT: it takes Linux 5.9 or later,
// on a processor with AVX2, FMA, BMI2 and MOVBE.
func Available() bool { return native.Supported() }

// ErrUnavailable is what New returns where Available is false.
var ErrUnavailable = errors.New("the JIT needs Linux 5.9 or later on an x86-64 processor with AVX2, FMA, BMI2 and MOVBE")

// Options change how fast an engine is, and never what it does.
type Options struct {
	// Eager translates code at first sight, and runs even one instruction
	// natively, so that a short run tests the JIT. By default code is
	// interpreted until it has run often enough to repay its translation.
	Eager bool
	// Interpret is the families that get no native code.
	Interpret Families
}

// Families is a set of instruction families.
type Families uint8

// Has reports whether the set holds a family.
func (s Families) Has(f ppc.Family) bool { return s>>f&1 != 0 }

// ParseFamilies reads the names that [ppc.Family] prints, in either case.
func ParseFamilies(names []string) (Families, error) {
	var known []string
	for f := range ppc.FamilySystem + 1 {
		known = append(known, f.String())
	}
	var set Families
	for _, name := range names {
		f := slices.Index(known, strings.ToLower(name))
		if f < 0 {
			return 0, fmt.Errorf("%q is no family of instructions; they are %s", name, strings.Join(known, ", "))
		}
		set |= 1 << f
	}
	return set, nil
}

// Stats counts what an engine has done.
type Stats struct {
	Native     uint64 // instructions retired by native code
	Regions    uint64 // translations made
	Translated uint64 // guest instructions in them
	Exits      uint64 // returns from native code
	Signals    uint64 // those that a host fault caused
}

// New returns an [*Engine] for the code in space. Close it before the space.
func New(space *mem.Space, options Options) (ppc.Engine, error) {
	if !Available() {
		return nil, ErrUnavailable
	}
	e := &Engine{options: options, space: space, interp: interp.New(space), maxCode: maxCode}
	if options.Eager {
		if err := e.setUp(); err != nil {
			return nil, err
		}
	}
	return e, nil
}
