// Package instrument rewrites a title so that it logs its own calls, on any
// engine. Package selflog reads what it prints.
//
// The title's import thunks become jumps to stubs in pages that are added after
// its end. Each stub names a descriptor, made from the export's signature, to one shim.
package instrument

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/harness/internal/event/selflog"
)

var (
	//go:embed shim/calls.s
	shimText string
	//go:embed shim/output.s
	outputText string
	//go:embed shim/functions.s
	functionsText string
)

// Options say what a title logs, and how.
type Options struct {
	// Skip names the exports whose calls go unlogged.
	Skip []string
	// FlushAt names an export before whose calls all records are printed, as they are before a wait.
	FlushAt string
	// Unbuffered prints each record at once.
	Unbuffered bool
	// File, if set, is the guest path of a file that takes the place of the debug output.
	File string
	// Functions is where the title's own functions are logged too.
	Functions Window
}

// Title is an instrumented title.
type Title struct {
	*image.Image
	// DLLs are in the order in which they were given. They work with this title alone.
	DLLs []*image.Image

	options Options
	// symbols are the shim's.
	symbols map[string]uint32
}

// Instrument rewrites a title and the DLLs that it may load. It changes none of them.
func Instrument(title *image.Image, dlls []*image.Image, o Options) (*Title, error) {
	if title.Format != image.XEX || title.Entry == 0 || title.IsDLL {
		return nil, errors.New("only a title's XEX can be instrumented, and not a DLL alone or an ELF")
	}
	if selflog.Recognise(title.Data) {
		return nil, errors.New("it is instrumented already")
	}
	t := &Title{options: o}
	modules := append([]*image.Image{title}, dlls...)
	var err error
	t.Image, err = t.rewriteTitle(title, slices.ContainsFunc(modules, resolvesExports))
	if err != nil {
		return nil, err
	}
	for _, dll := range dlls {
		m := t.newModule(dll)
		m.line("shim = %d", t.symbols["shim"])
		rewritten, err := m.finish(nil)
		if err != nil {
			return nil, fmt.Errorf("the DLL at %#08x: %w", dll.Base, err)
		}
		t.DLLs = append(t.DLLs, rewritten)
	}
	return t, checkRoom(modules, append([]*image.Image{t.Image}, t.DLLs...))
}

// checkRoom refuses to let a module grow into another's place.
func checkRoom(before, after []*image.Image) error {
	for i, grown := range after {
		for _, other := range before {
			if other.Base >= before[i].End() && other.Base < grown.End() {
				return fmt.Errorf("the module at %#08x has no room for the shim before the one at %#08x", grown.Base, other.Base)
			}
		}
	}
	return nil
}

func resolvesExports(im *image.Image) bool {
	return slices.ContainsFunc(im.Imports, func(imp image.Import) bool {
		s := abi.SignatureOf(imp.Name())
		return s != nil && s.Traits&abi.Resolves != 0
	})
}

// Drain gives a decoder the records that the title has not yet printed.
func (t *Title) Drain(memory abi.Memory, d *selflog.Decoder) {
	var state [4]byte
	text := make([]byte, 1<<selflog.LengthBits)
	if memory.Peek(t.symbols["state"], state[:]) && memory.Peek(t.symbols["batch"]+uint32(selflog.HeaderSize), text) {
		d.Drain(binary.BigEndian.Uint32(state[:]), text)
	}
}

func (t *Title) rewriteTitle(title *image.Image, resolving bool) (*image.Image, error) {
	o, m := &t.options, t.newModule(title)
	facts := t.describe(title).Facts()
	m.set(descriptorLayout)
	m.set(constants)
	m.set(map[string]int64{
		"ENTRY": int64(int32(title.Entry)), "IMAGE_START": int64(title.Base), "IMAGE_END": int64(title.End()), "FACTS": int64(len(facts)),
		"RESOLVING": bit(resolving), "UNBUFFERED": bit(o.Unbuffered), "TO_FILE": bit(o.File != ""), "FUNCTIONS": bit(!o.Functions.IsZero()),
		"WINDOW_FROM": int64(o.Functions.From), "WINDOW_SIZE": int64(o.Functions.To - o.Functions.From),
	})
	m.WriteString(shimText + outputText + functionsText)
	m.sites = hookSites(title, o.Functions)
	if resolving {
		t.writeEveryExport(m)
	}
	pieces := m.pieces()
	m.line(".rodata; .balign 4; pieces: .space %d; facts:", 12*(len(pieces)+1))
	for _, fact := range facts {
		m.line(".long %d", fact)
	}
	m.line("file_name: ansi_string %s", strconv.Quote(o.File))
	if title.Functions.Size != 0 {
		// Exceptions that pass through a callback have to unwind the shim.
		m.line(".section .pdata; .space %d", title.Functions.Size&^7)
		m.line(".long shim, 1 << 30 | (shim_end - shim) / 4 << 8 | (shim_body - shim) / 4")
	}
	return m.finish(func(addition *image.Image) {
		t.symbols = m.symbols
		copy(addition.Bytes(addition.Functions.Addr, title.Functions.Size&^7), title.Bytes(title.Functions.Addr, title.Functions.Size))
		if i := slices.IndexFunc(title.Symbols, func(s image.Symbol) bool { return s.Name == asm.ExitRoutine }); i >= 0 {
			m.put(title.Symbols[i].Addr, branch(title.Symbols[i].Addr, m.symbols["leave"]))
		}
		table := addition.Bytes(m.symbols["pieces"], uint32(12*len(pieces)))[:0]
		for _, p := range pieces {
			p.Hash = abi.Hash(m.image.Bytes(p.Addr, p.Size))
			table, _ = binary.Append(table, binary.BigEndian, p) // it has a fixed size
		}
	})
}

func bit(b bool) int64 { return int64(abi.Bit(b)) }

func (t *Title) describe(title *image.Image) *selflog.Title {
	d := &selflog.Title{Base: title.Base, Size: uint32(len(title.Data)), Entry: title.Entry, Canonical: sha256.Sum256(title.Canonicalize(title.Data))}
	for _, name := range t.options.Skip {
		if e, ok := abi.ByName(name); ok {
			d.Skipped = append(d.Skipped, selflog.ExportOf(e.Module, e.Ordinal).Code())
		}
	}
	return d
}

// writeEveryExport gives the shim a stub for whatever the title may ask for as it runs:
// for each module its name and a table, which has a count and then a stub by ordinal.
func (t *Title) writeEveryExport(m *module) {
	tables := map[string][]string{}
	m.line(".text")
	count := 0
	for _, e := range abi.All() {
		if e.Variable || slices.Contains(t.options.Skip, e.Name) {
			continue
		}
		label := fmt.Sprint(".Lexport", count)
		m.stub(label, selflog.ExportOf(e.Module, e.Ordinal), fmt.Sprint("resolved + ", 4*count), e.Name == t.options.FlushAt)
		table := tables[e.Module]
		tables[e.Module] = append(append(table, slices.Repeat([]string{"0"}, int(e.Ordinal)-len(table))...), label)
		count++
	}
	m.line(".bss; .balign 4; resolved: .space %d", 4*count)
	m.line(".rodata; .balign 4; modules:")
	for i := range selflog.Modules {
		m.line(".long .Lname%d, .Ltable%[1]d", i)
	}
	m.line(".long 0")
	for i, name := range selflog.Modules {
		m.line(".Lname%d: .asciz %q; .balign 4; .Ltable%[1]d: .long %[3]d", i, name, len(tables[name]))
		for _, stub := range tables[name] {
			m.line(".long %s", stub)
		}
	}
}

// pieces cuts the image into ranges to hash. It leaves out the headers, and what a loader writes.
func (m *module) pieces() (pieces []selflog.Piece) {
	const most = 64 << 10
	holes := []selflog.Piece{{Addr: m.image.End()}}
	for _, imp := range m.image.Imports {
		holes = append(holes, selflog.Piece{Addr: imp.Slot, Size: image.SlotSize}, selflog.Piece{Addr: imp.Thunk, Size: image.ThunkSize})
	}
	slices.SortFunc(holes, func(a, b selflog.Piece) int { return cmp.Compare(a.Addr, b.Addr) })
	at := m.image.Base + image.HeadersSize
	for _, hole := range holes {
		for at < hole.Addr {
			size := min(hole.Addr-at, most-at%most)
			pieces, at = append(pieces, selflog.Piece{Addr: at, Size: size}), at+size
		}
		at = max(at, hole.Addr+hole.Size)
	}
	return pieces
}

// constants are what the shim knows of the console and of the records.
var constants = map[string]int64{
	"PCR_THREAD": abi.PCRBlock, "PCR_STACK_BASE": abi.PCRStackBase, "PCR_STACK_LIMIT": abi.PCRStackLimit, "THREAD_ID": abi.KThreadID,
	"NULL_GUARD": abi.NullGuard, "MAX_PLAIN": abi.MaxPlain, "MAX_BYTES": abi.MaxBytes, "MAX_TEXT": abi.MaxText, "HASH_FACTOR": abi.HashFactor,

	"MARKER": int64(binary.BigEndian.Uint64([]byte(selflog.Marker))), "HEADER_SIZE": int64(selflog.HeaderSize),
	"DIGIT": selflog.Digit, "LAST_DIGIT": selflog.LastDigit, "CHECK_MASK": selflog.CheckMask,
	"CHUNK_ENDS": selflog.ChunkEnds, "CHUNK_GOES_ON": selflog.ChunkGoesOn,
	"LINE_BATCH": selflog.Batch, "LINE_COPY": selflog.Copy, "LINE_ALONE": selflog.Alone, "KIND_BITS": selflog.KindBits, "LENGTH_BITS": selflog.LengthBits,
	"RECORD_CALL": selflog.RecordCall, "RECORD_RETURN": selflog.RecordReturn, "RECORD_START": selflog.RecordStart, "RECORD_END": selflog.RecordEnd,
	"RECORD_ENTER": selflog.RecordEnter, "RECORD_LEAVE": selflog.RecordLeave,
	"HOLDS_NOTHING": selflog.HoldsNothing, "HOLDS_HASH": selflog.HoldsHash, "HOLDS_BYTES": selflog.HoldsBytes,
	"SITE_BIAS": selflog.SiteBias, "STACK_BIAS": selflog.StackBias, "STACK_ROTATION": selflog.StackRotation,
	"HOOK_ADDRESS": hookAddress, "HOOK_RETURNS": hookReturns,
}
