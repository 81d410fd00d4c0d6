package instrument

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Window is the part of a run after From calls of exports and before the call
// number To, counted over all threads. The zero value is none of it.
type Window struct{ From, To uint32 }

// IsZero reports whether the window is empty.
func (w Window) IsZero() bool { return w.From >= w.To }

func (w Window) String() string { return fmt.Sprintf("%d:%d", w.From, w.To) }

// UnmarshalText reads FROM:TO.
func (w *Window) UnmarshalText(text []byte) error {
	from, to, _ := strings.Cut(string(text), ":")
	first, errFrom := strconv.ParseUint(from, 10, 32)
	last, errTo := strconv.ParseUint(to, 10, 32)
	if errFrom != nil || errTo != nil || first >= last {
		return fmt.Errorf("%q is not FROM:TO, two counts of calls such as 0:2000", text)
	}
	*w = Window{uint32(first), uint32(last)}
	return nil
}

// A call or a return is replaced by a branch to its own stub, which runs the hook
// and then goes where the instruction went. The link register is what it was, and
// no frame is left, so exceptions unwind as before.
const (
	hookSize = 36
	// hookAddress is the offset of the stub's last word from the hook's return address.
	hookAddress = 16
	// hookReturns in that word marks a return.
	hookReturns = 1
	// hookFrame passes over what a prologue or an epilogue keeps below r1.
	hookFrame = 0x700
)

const (
	blr   = 0x4E800020
	bctr  = 0x4E800420
	links = 1
)

func wordAt(im *image.Image, addr uint32) ppc.Word {
	if b := im.Bytes(addr, 4); b != nil {
		return ppc.Word(binary.BigEndian.Uint32(b))
	}
	return 0
}

// hookSites finds the title's calls and unconditional returns.
func hookSites(im *image.Image, window Window) (sites []uint32) {
	if window.IsZero() {
		return nil
	}
	// Where there is a table, only its functions make calls: the rest may be data.
	functions := im.FunctionRanges()
	mayCall := func(addr uint32) bool {
		i := sort.Search(len(functions), func(i int) bool { return functions[i].Addr > addr }) - 1
		return len(functions) == 0 || i >= 0 && addr-functions[i].Addr < functions[i].Size
	}
	thunks := map[uint32]bool{}
	for _, imp := range im.Imports {
		thunks[imp.Thunk] = true
	}
	// Xenia finds the shared routines by their code, which must stay as it is.
	sharedEnds := map[uint32]bool{}
	for _, section := range im.Sections {
		for addr := section.Addr; section.Code && addr+4 <= section.Addr+section.Size; addr += 4 {
			w := wordAt(im, addr)
			hooked := w == blr || w == bctr|links && mayCall(addr)
			if ppc.Decode(w) == ppc.B && mayCall(addr) {
				target := w.Target(addr)
				end, shared := sharedRoutine(im, target)
				sharedEnds[end] = shared
				// A jump to a shared routine is a return.
				hooked = shared != w.LK() && target != addr+4 && !thunks[target] && wordAt(im, target) != 0
			}
			if hooked {
				sites = append(sites, addr)
			}
		}
	}
	return slices.DeleteFunc(sites, func(addr uint32) bool { return sharedEnds[addr] })
}

// sharedRoutine recognises those with which prologues and epilogues save and restore
// registers: they do nothing but that, below r1 or r12. It returns where one returns.
func sharedRoutine(im *image.Image, addr uint32) (end uint32, ok bool) {
	end = addr
	for movesPreserved(wordAt(im, end)) {
		end += 4
	}
	if end == addr || wordAt(im, end) != blr {
		return 0, false
	}
	return end, true
}

func movesPreserved(w ppc.Word) bool {
	switch ppc.Decode(w) {
	case ppc.Std, ppc.Ld, ppc.Stfd, ppc.Lfd, ppc.Stw, ppc.Lwz:
		return w.SI() < 0 && (w.RA() == 1 || w.RA() == 12) && w.RT() >= 12
	case ppc.Addi:
		return w.RT() == 11 && w.RA() == 0 && w.SI() < 0
	case ppc.Stvx, ppc.Lvx, ppc.Stvx128, ppc.Lvx128:
		return w.RA() == 11 && w.RB() == 12
	case ppc.Mtspr:
		return w.RT() == 12
	}
	return false
}

func (m *module) placeHooks(addition *image.Image) error {
	const (
		stwuR1, stdR0, mflrR0 = 0x94210000, 0xF8010008, 0x7C0802A6
		mtlrR0, ldR0, addiR1  = 0x7C0803A6, 0xE8010008, 0x38210000
	)
	for i, site := range m.sites {
		stub := m.symbols["hooks"] + uint32(i*hookSize)
		if stub+hookSize-m.image.Base >= branchReach {
			return errors.New("the title is too large for its functions to be logged: a branch reaches 32 MiB")
		}
		w := wordAt(&m.image, site)
		// The hook takes an address of 0 for ctr.
		onward, addr := uint32(w)&^links, uint32(0)
		if ppc.Decode(w) == ppc.B {
			addr = w.Target(site)
			onward = branch(stub+hookSize-8, addr)
		}
		if !w.LK() {
			addr = site | hookReturns
		}
		putWords(addition, stub, stwuR1|(0x10000-hookFrame), stdR0, mflrR0, branch(stub+12, m.symbols["hook"])|links,
			mtlrR0, ldR0, addiR1|hookFrame, onward, addr)
		m.put(site, branch(site, stub)|uint32(w)&links)
	}
	return nil
}
