// Package jit is the engine that translates guest code to x86-64. It gives the
// interpreter's results exactly, and uses the interpreter for code that is cold
// and for whatever is rare. docs/jit.md explains the design.
package jit

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"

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
	Kind Kind
	// Interpret is the families that get no native code.
	Interpret Families
	// Tally, if set, is told how much runs natively.
	Tally *Tally
	// Pool, if set, is where the engine comes from, and where it goes when it is closed.
	Pool *Pool
}

// Kind is when an engine translates, and what it knows by then.
type Kind uint8

const (
	// Profiled interprets code until it has run often enough to repay its
	// translation, which then follows what the interpreter saw.
	Profiled Kind = iota
	// Early is Profiled with no warm-up and little patience, so that a short guest gets such code.
	Early
	// Eager translates at first sight, with no profile, and runs even one instruction natively.
	Eager
)

// Tally adds up the work of any number of engines, which may be running.
type Tally struct{ native, all atomic.Uint64 }

// Counts returns how many instructions native code has retired, and how many were retired in all,
// but for spins that were skipped.
func (t *Tally) Counts() (native, all uint64) { return t.native.Load(), t.all.Load() }

// String gives the share that ran natively, rounded down, such as "97.3%".
func (t *Tally) String() string {
	native, all := t.Counts()
	return fmt.Sprintf("%.1f%%", math.Floor(1000*float64(native)/float64(max(all, 1)))/10)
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
	Skipped    uint64 // instructions of spins that were passed over
	Regions    uint64 // translations made
	Translated uint64 // guest instructions in them
	Exits      uint64 // returns from native code
	Signals    uint64 // those that a host fault caused
}

// New returns an engine for the code in space: an [*Engine], unless it is from a pool. Close it before the space.
func New(space *mem.Space, options Options) (ppc.Engine, error) {
	if !Available() {
		return nil, ErrUnavailable
	}
	if options.Pool != nil {
		return options.Pool.lend(space, options)
	}
	e, err := newEngine(space, options)
	if err != nil {
		return nil, err
	}
	return e, nil
}

func newEngine(space *mem.Space, options Options) (*Engine, error) {
	e := &Engine{options: options, space: space, interp: interp.New(space), maxCode: maxCode}
	if options.Kind == Profiled {
		return e, nil
	}
	return e, e.setUp()
}
