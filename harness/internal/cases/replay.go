package cases

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// maxLength is more instructions than any case has, and bounds the run of a corrupt one.
const maxLength = 1 << 26

// maxFailures is how many failed cases Replay describes.
const maxFailures = 20

// Replay runs every case on one of our engines, describes those that fail, and
// counts both. It asks more than the C header does: every register, and the exact length.
func Replay(ctx context.Context, file io.Reader, newEngine emu.Engine, report io.Writer) (cases, failed int, err error) {
	r, err := NewReader(file)
	if err != nil {
		return 0, 0, err
	}
	p := player{mapped: map[uint32]bool{}}
	if p.space, err = mem.New(); err != nil {
		return 0, 0, err
	}
	defer p.space.Close()
	if p.engine, err = newEngine(p.space); err != nil {
		return 0, 0, err
	}
	defer p.engine.Close()
	for ctx.Err() == nil {
		c, err := r.Next()
		if c == nil {
			return cases, failed, err
		}
		if cases++; cases == 1 {
			p.put(r.Code)
		}
		difference := p.play(c)
		if difference == "" {
			continue
		}
		if failed++; failed <= maxFailures {
			fmt.Fprintf(report, "case %d, of %s: %s\n", cases, r.describe(c.Before.PC), difference)
		}
	}
	return cases, failed, ctx.Err()
}

func (r *Reader) describe(addr uint32) string {
	text := fmt.Sprintf("0x%08X", addr)
	if i := slices.IndexFunc(r.Functions, func(f Function) bool { return addr >= f.Start && addr < f.End }); i >= 0 {
		text += " " + term.Plain(r.Functions[i].Name)
	}
	return text
}

type player struct {
	space  *mem.Space
	engine ppc.Engine
	mapped map[uint32]bool // by page
}

// open maps what of a range is not yet. A page that cannot be mapped shows as the case's fault.
func (p *player) open(addr, size uint32) {
	for page := uint64(addr &^ (mem.PageSize - 1)); page < uint64(addr)+uint64(size); page += mem.PageSize {
		if !p.mapped[uint32(page)] {
			p.mapped[uint32(page)] = true
			// A heap's larger page may be partly there already, through a mirror.
			_ = p.space.Reserve(uint32(page), mem.PageSize, mem.ReadWrite)
			_ = p.space.Commit(uint32(page), mem.PageSize, mem.ReadWrite)
		}
	}
}

func (p *player) put(spans []Span) {
	for _, s := range spans {
		p.open(s.Addr, uint32(len(s.Bytes)))
		p.space.Poke(s.Addr, s.Bytes)
	}
}

// play returns the first difference, or "".
func (p *player) play(c *Case) string {
	// Each byte that must be written starts as what it must not end as.
	for _, s := range c.Writes {
		s.Bytes = bytes.Clone(s.Bytes)
		for i := range s.Bytes {
			s.Bytes[i] ^= 0xFF
		}
		p.put([]Span{s})
	}
	p.open(c.StackLow, uint32(c.Before.GPR[1])-c.StackLow)
	p.put(c.Reads)
	s := c.Before
	if difference := p.run(c, &s); difference != "" {
		return difference
	}
	for _, r := range append([]ppc.Register{ppc.RegPC}, registers...) {
		if got, want := r.Get(&s), r.Get(&c.After); got != want {
			return fmt.Sprintf("%s is %s, not %s", r, r.Format(got), r.Format(want))
		}
	}
	return p.compare(c.Writes)
}

func (p *player) compare(spans []Span) string {
	for _, want := range spans {
		got := make([]byte, len(want.Bytes))
		p.space.Peek(want.Addr, got)
		for i := range got {
			if got[i] != want.Bytes[i] {
				return fmt.Sprintf("the byte at 0x%08X is %02x, not %02x", want.Addr+uint32(i), got[i], want.Bytes[i])
			}
		}
	}
	return ""
}

func (p *player) run(c *Case, s *ppc.State) string {
	length := uint64(min(c.Length, maxLength))
	for i, call := range c.Calls {
		stop := p.engine.Run(s, length-s.Clock)
		if stop.Kind != ppc.Syscall || s.PC-4 != call.Thunk {
			return fmt.Sprintf("it stopped at 0x%08X, before its call %d of an import", s.PC, i+1)
		}
		for n, arg := range call.Args[:min(len(call.Args), 8)] {
			if got := uint32(s.GPR[3+n]); (got^arg.Value)&arg.Mask != 0 {
				return fmt.Sprintf("its call %d of an import has r%d = 0x%08X, not 0x%08X", i+1, 3+n, got, arg.Value)
			}
		}
		if difference := p.compare(call.Given); difference != "" {
			return fmt.Sprintf("at its call %d of an import, %s", i+1, difference)
		}
		p.put(call.Writes)
		s.GPR[3] = call.Result
	}
	if p.engine.Run(s, length-s.Clock).Kind != ppc.Budget {
		return fmt.Sprintf("it stopped at 0x%08X, before its end", s.PC)
	}
	return ""
}
