package conform

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// MaxInstructions bounds one case.
const MaxInstructions = 100_000_000

// A case's memory. Xenia's tests take the scratch area for granted.
const (
	codeBase      = 0x80000000
	scratchBase   = 0x10000000
	scratchSize   = 0x10000
	stackBase     = 0x70000000
	stackSize     = 0x10000
	callersFrame  = 0x100
	returnAddress = 0xBCBCBCBC

	// shownInstructions is how much of a failed case is listed.
	shownInstructions = 12
)

// Result is how one file's cases went.
type Result struct {
	Passed   int
	Skipped  []Case // those that check nothing
	Failures []Failure
}

// Cases is how many there were.
func (r *Result) Cases() int { return r.Passed + len(r.Skipped) + len(r.Failures) }

// Case says which case is meant.
type Case struct {
	File  string
	Line  int
	Label string
}

func (c Case) String() string { return fmt.Sprintf("%s:%d: %s", c.File, c.Line, c.Label) }

// Failure is a case that did not end as it must.
type Failure struct {
	Case
	Code     []string // its first instructions
	Inputs   []string
	Problems []string // got against wanted
}

// Details gives the code, the inputs and the problems, as indented lines.
func (f *Failure) Details() string {
	var b strings.Builder
	for _, part := range []struct {
		prefix string
		lines  []string
	}{{"", f.Code}, {"in   ", f.Inputs}, {"", f.Problems}} {
		for _, line := range part.lines {
			b.WriteString("    " + part.prefix + line + "\n")
		}
	}
	return b.String()
}

// RunFile assembles a file and runs its cases, each from the same clean state.
// A file without cases is not assembled, since it may be a part of others.
func RunFile(ctx context.Context, path string, opts asm.Options, newEngine emu.Engine) (Result, error) {
	source, err := read(path, opts)
	if err != nil {
		return Result{}, err
	}
	return run(ctx, source, opts, newEngine)
}

func run(ctx context.Context, source asm.Source, opts asm.Options, newEngine emu.Engine) (Result, error) {
	cases, err := parse(source)
	if err != nil || len(cases) == 0 {
		return Result{}, err
	}
	opts.Base, opts.NoEntry = codeBase, true
	im, err := asm.Assemble([]asm.Source{source}, opts)
	if err != nil {
		return Result{}, err
	}
	m, err := newMachine(im, newEngine)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", source.Name, err)
	}
	defer m.close()

	var result Result
	for _, c := range cases {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		if err := m.judge(&c, Case{source.Name, c.line, c.label}, &result); err != nil {
			return Result{}, &asm.Error{File: source.Name, Line: c.line, Cause: err.Error()}
		}
	}
	return result, nil
}

// machine is a bare processor with one file's code.
type machine struct {
	image  *image.Image
	labels map[string]uint32
	space  *mem.Space
	engine ppc.Engine
	state  ppc.State
	mapped []uint32 // for the case that is running
}

func newMachine(im *image.Image, newEngine emu.Engine) (*machine, error) {
	space, err := mem.New()
	if err != nil {
		return nil, err
	}
	m := &machine{image: im, space: space, labels: make(map[string]uint32, len(im.Symbols))}
	for _, symbol := range im.Symbols {
		m.labels[symbol.Name] = symbol.Addr
	}
	if err = m.load(); err == nil {
		m.engine, err = newEngine(space)
	}
	if err != nil {
		space.Close()
		return nil, err
	}
	return m, nil
}

func (m *machine) load() error {
	if err := m.space.Map(m.image.Base, uint32(len(m.image.Data)), mem.ReadOnly); err != nil {
		return err
	}
	m.space.Poke(m.image.Base, m.image.Data)
	for _, segment := range m.image.Segments {
		if !segment.Writable {
			continue
		}
		if _, err := m.space.Protect(segment.Addr, segment.Size, mem.ReadWrite); err != nil {
			return err
		}
	}
	return nil
}

func (m *machine) close() {
	m.engine.Close()
	m.space.Close()
}

func (m *machine) judge(c *testCase, which Case, result *Result) error {
	start, ok := m.labels[c.label]
	switch {
	case !ok:
		return fmt.Errorf("%s is not assembled: a case cannot stand in a macro or a false .if", c.label)
	case c.out.isEmpty():
		result.Skipped = append(result.Skipped, which)
		return nil
	}
	if err := m.prepare(c, start); err != nil {
		return err
	}
	if problems := m.check(c, m.engine.Run(&m.state, MaxInstructions)); problems != nil {
		result.Failures = append(result.Failures, Failure{which, m.listing(start), c.in.describe(), problems})
	} else {
		result.Passed++
	}
	return m.restore(c)
}

// cleanState is what a case starts from, but for its inputs.
func cleanState(s *ppc.State) {
	*s = ppc.State{LR: returnAddress, VSCR: ppc.NonJava}
	s.GPR[1] = stackBase + stackSize - callersFrame
}

func (m *machine) prepare(c *testCase, start uint32) error {
	cleanState(&m.state)
	m.state.PC = start
	c.in.apply(&m.state)

	if err := errors.Join(m.mapNew(scratchBase, scratchSize), m.mapNew(stackBase, stackSize)); err != nil {
		return err
	}
	for _, s := range slices.Concat(c.in.memory, c.out.memory) {
		if err := m.mapAround(s); err != nil {
			return fmt.Errorf("%s names memory at %08X, where the console has none", c.label, s.addr)
		}
	}
	for _, s := range c.in.memory {
		m.space.Poke(s.addr, s.data)
	}
	return nil
}

func (m *machine) mapNew(addr, size uint32) error {
	m.mapped = append(m.mapped, addr)
	return m.space.Map(addr, size, mem.ReadWrite)
}

// mapAround gives memory to the pages of a span that have none.
func (m *machine) mapAround(s span) error {
	for at := uint64(s.addr) &^ (mem.PageSize - 1); at < uint64(s.addr)+uint64(len(s.data)); at += mem.PageSize {
		if m.space.Allows(uint32(at), 1, 0) {
			continue
		}
		if err := m.mapNew(uint32(at), mem.PageSize); err != nil {
			return err
		}
	}
	return nil
}

// restore undoes all that a case can have done to memory.
func (m *machine) restore(c *testCase) error {
	for _, addr := range m.mapped {
		if _, err := m.space.Release(addr); err != nil {
			return err
		}
	}
	m.mapped = m.mapped[:0]
	for _, segment := range m.image.Segments {
		// An input may have changed even what the case cannot write.
		if segment.Writable || slices.ContainsFunc(c.in.memory, m.stillMapped) {
			m.space.Poke(segment.Addr, m.image.Bytes(segment.Addr, segment.Size))
		}
	}
	return nil
}

func (m *machine) stillMapped(s span) bool {
	return m.space.Allows(s.addr, 1, 0) || m.space.Allows(s.addr+uint32(len(s.data)-1), 1, 0)
}

// check returns how the machine differs from what the case wants.
func (m *machine) check(c *testCase, stop ppc.Stop) (problems []string) {
	if stop.Kind != ppc.FetchFault || stop.Value != c.returnAddress() {
		return []string{m.describeStop(stop)}
	}
	for _, want := range c.out.registers {
		if got := want.get(&m.state); got != want.value {
			problems = append(problems, mismatch(want.register.String(), want.file.format(got), want.file.format(want.value))...)
		}
	}
	for _, want := range c.out.memory {
		got := make([]byte, len(want.data))
		if m.space.Peek(want.addr, got); !bytes.Equal(got, want.data) {
			problems = append(problems, mismatch(fmt.Sprintf("%08X", want.addr), formatBytes(got), formatBytes(want.data))...)
		}
	}
	return problems
}

// mismatch puts the two values one above the other, where a difference shows.
func mismatch(name, got, want string) []string {
	return []string{"got  " + name + " " + got, "want " + name + " " + want}
}

// returnAddress is where the final blr must go: to LR as the case wants it, or else as it gave it.
func (c *testCase) returnAddress() uint32 {
	addr := uint32(returnAddress)
	for _, registers := range [][]registerValue{c.in.registers, c.out.registers} {
		for _, r := range registers {
			if r.file == lr {
				addr = uint32(r.value[1]) &^ 3
			}
		}
	}
	return addr
}

func (m *machine) describeStop(stop ppc.Stop) string {
	pc := m.state.PC
	var what string
	switch stop.Kind {
	case ppc.Budget:
		what = fmt.Sprintf("did not return within %d instructions", MaxInstructions)
	case ppc.Syscall:
		what, pc = "called the kernel, which a case has not", pc-4
	case ppc.Trap:
		what = "trapped"
	case ppc.Illegal:
		what = fmt.Sprintf("met the illegal instruction %08X", stop.Value)
	case ppc.FetchFault:
		return fmt.Sprintf("jumped to %08X, where there is no code", pc)
	case ppc.ReadFault:
		what = fmt.Sprintf("could not read %08X", stop.Value)
	case ppc.WriteFault:
		what = fmt.Sprintf("could not write %08X", stop.Value)
	case ppc.AlignFault:
		what = fmt.Sprintf("reserved the misaligned address %08X", stop.Value)
	}
	if line, ok := m.image.LineAt(pc); ok {
		return fmt.Sprintf("%s, at %v", what, line)
	}
	return fmt.Sprintf("%s, at %08X", what, pc)
}

// listing disassembles a case, as far as its first blr.
func (m *machine) listing(start uint32) (lines []string) {
	for addr := start; ; addr += 4 {
		code := m.image.Bytes(addr, 4)
		if len(code) < 4 {
			return lines
		}
		text := ppc.Disassemble(ppc.Word(binary.BigEndian.Uint32(code)), addr)
		switch {
		case text == "blr":
			return lines
		case len(lines) == shownInstructions:
			return append(lines, "...")
		}
		lines = append(lines, text)
	}
}

func (c *contents) describe() (lines []string) {
	for _, r := range c.registers {
		lines = append(lines, r.String())
	}
	for _, s := range c.memory {
		lines = append(lines, s.String())
	}
	return lines
}
