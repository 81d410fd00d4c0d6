package locate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/gdb"
)

// processor runs single instructions from states that it is given.
type processor interface {
	// read returns nil for memory that is not there.
	read(addr, size uint32) ([]byte, error)
	write(addr uint32, data []byte) error
	// step runs one instruction from a state. The outcome has the registers that
	// the processor does not have, and those neither wanted nor free to read, as they were.
	step(from *ppc.State, wanted wanted) (Outcome, error)
	// width returns how many bytes it has of a register.
	width(r ppc.Register) int
}

// wanted says which registers must be read.
type wanted func(ppc.Register) bool

func allRegisters(ppc.Register) bool { return true }

// shadow is one of our engines, with no kernel, and only the memory that it is given.
type shadow struct {
	space  *mem.Space
	engine ppc.Engine
	held   []byte // scratch
}

func newShadow(newEngine emu.Engine) (*shadow, error) {
	space, err := mem.New()
	if err != nil {
		return nil, err
	}
	engine, err := newEngine(space)
	if err != nil {
		space.Close()
		return nil, err
	}
	return &shadow{space: space, engine: engine}, nil
}

func (s *shadow) close() {
	s.engine.Close()
	s.space.Close()
}

func (s *shadow) read(addr, size uint32) ([]byte, error) { return peek(nil, s.space, addr, size), nil }

func (s *shadow) write(addr uint32, data []byte) error {
	for _, at := range []uint32{addr, addr + uint32(len(data)) - 1} {
		if !s.space.Allows(at, 1, 0) && s.space.Map(at, 1, mem.ReadWrite) != nil {
			return fmt.Errorf("the stub's guest uses memory at 0x%08x, where the console has none", at)
		}
	}
	// An engine forgets the code that is written, even with the same bytes.
	s.held = peek(s.held[:0], s.space, addr, uint32(len(data)))
	if !bytes.Equal(s.held, data) {
		s.space.Poke(addr, data)
	}
	return nil
}

func (s *shadow) step(from *ppc.State, _ wanted) (Outcome, error) {
	o := Outcome{State: *from}
	o.Ending = ending(s.engine.Run(&o.State, 1))
	return o, nil
}

func (*shadow) width(r ppc.Register) int { return r.Size() }

const guestEnded = "ends the guest"

// remote is a thread of a GDB stub.
type remote struct {
	*gdb.Client
	name string
	// state is what its registers were when last read or written.
	state  ppc.State
	fields []gdb.Field // those that it has given
	widths map[ppc.Register]int
}

func (r *remote) fail(err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", r.name, err)
	}
	return nil
}

// survey reads all registers, and so learns which the stub can give.
func (r *remote) survey() error {
	r.fields, r.widths = nil, map[ppc.Register]int{}
	return r.fail(r.ReadRegisters(func(gdb.Field) bool { return true }, func(f gdb.Field, value []byte) {
		f.Set(&r.state, value)
		r.fields, r.widths[f.Register] = append(r.fields, f), min(r.widths[f.Register]+f.Size, f.Register.Size())
	}))
}

func (r *remote) width(register ppc.Register) int { return r.widths[register] }

// refresh reads registers into state.
func (r *remote) refresh(wanted wanted) error {
	return r.fail(r.ReadRegisters(func(f gdb.Field) bool { return wanted(f.Register) }, func(f gdb.Field, value []byte) { f.Set(&r.state, value) }))
}

// overlay copies what the stub has of some registers into s.
func (r *remote) overlay(s *ppc.State, which wanted) {
	for _, f := range r.fields {
		if which(f.Register) {
			f.Set(s, f.Get(&r.state))
		}
	}
}

func (r *remote) read(addr, size uint32) ([]byte, error) {
	data, err := r.ReadMemory(addr, size)
	if errors.Is(err, gdb.ErrRefused) {
		return nil, nil
	}
	return data, r.fail(err)
}

func (r *remote) write(addr uint32, data []byte) error {
	if held, err := r.read(addr, uint32(len(data))); err != nil || slices.Equal(held, data) {
		return err
	}
	return r.fail(r.WriteMemory(addr, data))
}

func (r *remote) step(from *ppc.State, wanted wanted) (Outcome, error) {
	if err := r.adopt(from); err != nil {
		return Outcome{}, err
	}
	halt, err := r.Step()
	if err == nil && halt.Exited {
		return Outcome{State: *from, Ending: guestEnded}, nil
	} else if err != nil {
		return Outcome{}, r.fail(err)
	}
	err = r.refresh(wanted)
	o := Outcome{State: r.state}
	if halt.Code != gdb.SignalTrap {
		o.Ending = fmt.Sprintf("stops with signal %d", halt.Code)
	}
	return o, err
}

// adopt writes the registers in which the stub differs from s.
func (r *remote) adopt(s *ppc.State) error {
	if r.state == *s {
		return nil
	}
	for _, f := range r.fields {
		if value := f.Get(s); f.Register != ppc.RegMSR && !slices.Equal(value, f.Get(&r.state)) {
			if err := r.WriteRegister(f, value); err != nil {
				return r.fail(err)
			}
		}
	}
	r.state = *s
	return nil
}

// runTo lets the stub run freely until its thread is about to run the instruction
// at one of addrs. With anyThread, the first to get there becomes its thread. It
// returns any other stop that comes first.
func (r *remote) runTo(anyThread bool, addrs ...uint32) (other *gdb.Halt, err error) {
	followed := r.Thread
	for {
		halt, err := r.continueTo(addrs)
		if err != nil || halt.Exited {
			return &halt, r.fail(err)
		}
		r.Thread = cmp.Or(halt.Thread, followed)
		if err := r.refresh(allRegisters); err != nil || halt.Code != gdb.SignalTrap || !slices.Contains(addrs, r.state.PC) {
			return &halt, err
		}
		if anyThread || followed == "" || r.Thread == followed {
			return nil, nil
		}
		halt, err = r.Step()
		if err != nil || halt.Exited {
			return &halt, r.fail(err)
		}
	}
}

func (r *remote) continueTo(addrs []uint32) (halt gdb.Halt, err error) {
	setAll := func(on bool) {
		for i := 0; i < len(addrs) && err == nil; i++ {
			err = r.SetBreakpoint(addrs[i], on)
		}
	}
	setAll(true)
	if err == nil {
		halt, err = r.Continue()
	}
	if !halt.Exited {
		setAll(false)
	}
	return halt, err
}
