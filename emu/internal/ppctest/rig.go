package ppctest

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Outcome is everything that a case leaves behind.
type Outcome struct {
	Stop  ppc.Stop
	State ppc.State
	Data  [DataSize]byte
}

// Rig runs cases on one engine.
type Rig struct {
	Space  *mem.Space
	Engine ppc.Engine
	// Budget starts as 1. With more, a case runs on into the illegal words around it.
	Budget uint64
}

// NewRig returns a rig whose memory is the writable pages around CodeAddr and DataAddr.
func NewRig(tb testing.TB, newEngine func(*mem.Space) ppc.Engine) *Rig {
	tb.Helper()
	space, err := mem.New()
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(space.Close)
	if err := space.Map(CodeAddr&^0xFFFF, 0x20000, mem.ReadWrite); err != nil {
		tb.Fatal(err)
	}
	rig := &Rig{space, newEngine(space), 1}
	tb.Cleanup(rig.Engine.Close)
	return rig
}

// Run runs a case.
func (r *Rig) Run(c *Case) *Outcome {
	var code [4]byte
	r.Space.Peek(CodeAddr, code[:])
	if ppc.Word(binary.BigEndian.Uint32(code[:])) != c.Word {
		r.Space.Poke(CodeAddr, binary.BigEndian.AppendUint32(nil, uint32(c.Word)))
	}
	r.Space.Poke(DataAddr, c.Data[:])
	out := &Outcome{State: c.State}
	out.Stop = r.Engine.Run(&out.State, r.Budget)
	r.Space.Peek(DataAddr, out.Data[:])
	return out
}

// Explain describes a case and every way in which two outcomes of it differ.
func (c *Case) Explain(got, want *Outcome) string {
	var text strings.Builder
	s := &c.State
	fmt.Fprintf(&text, "%08X %s\n  with cr %08X xer %08X fpscr %08X vscr %X",
		uint32(c.Word), ppc.Disassemble(c.Word, CodeAddr), s.PackedCR(), s.XER(), s.FPSCR, s.VSCR)
	for _, o := range ppc.Decode(c.Word).Operands() {
		switch n := o.Value(c.Word); o.Kind {
		case ppc.GPR, ppc.GPROrZero:
			fmt.Fprintf(&text, " r%d %X", n, s.GPR[n])
		case ppc.FPR:
			fmt.Fprintf(&text, " f%d %016X", n, s.FPR[n])
		case ppc.VR:
			fmt.Fprintf(&text, " v%d %08X", n, s.VR[n])
		}
	}
	differences(&text, "", reflect.ValueOf(*got), reflect.ValueOf(*want))
	return text.String()
}

func differences(text *strings.Builder, name string, got, want reflect.Value) {
	switch {
	case got.Equal(want):
	case got.Kind() == reflect.Struct:
		for n := range got.NumField() {
			differences(text, got.Type().Field(n).Name, got.Field(n), want.Field(n))
		}
	case got.Kind() == reflect.Array:
		for n := range got.Len() {
			differences(text, fmt.Sprintf("%s[%d]", name, n), got.Index(n), want.Index(n))
		}
	default:
		fmt.Fprintf(text, "\n  %s is %#v, want %#v", name, got, want)
	}
}
