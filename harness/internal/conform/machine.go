package conform

import (
	"errors"
	"fmt"
	"slices"

	"github.com/xeparity/xeparity/emu"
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
)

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
	err = m.load()
	if err == nil {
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
		result.Passed = append(result.Passed, which)
	}
	return m.restore(c)
}

func (m *machine) prepare(c *testCase, start uint32) error {
	m.state = ppc.State{PC: start, LR: returnAddress, VSCR: ppc.NonJava}
	m.state.GPR[1] = stackBase + stackSize - callersFrame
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
