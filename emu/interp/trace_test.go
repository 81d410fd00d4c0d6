package interp

import (
	"encoding/binary"
	"maps"
	"testing"

	"github.com/xeparity/xeparity/emu/internal/ppctest"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

type runCounter struct {
	runs     map[uint32]uint64
	repeated uint64
}

func (c *runCounter) Retired(instructions []Traced) {
	for _, i := range instructions {
		c.runs[i.PC]++
	}
}

func (c *runCounter) Repeated(pc uint32, times uint64) {
	c.runs[pc] += times
	c.repeated += times
}

func TestATraceCountsEveryRunOfASpin(t *testing.T) {
	const pc, load, nop, back = ppctest.CodeAddr, 0x80810000, 0x60000000, 0x4BFFFFF4 // lwz r4,0(r1); nop; b .-12
	counter := &runCounter{runs: map[uint32]uint64{}}
	rig := ppctest.NewRig(t, func(space *mem.Space) ppc.Engine { return NewTraced(space, counter) })
	code, _ := binary.Append(nil, binary.BigEndian, []uint32{load, nop, load, back})
	rig.Space.Poke(pc, code)
	s := ppc.State{PC: pc, GPR: [32]uint64{1: ppctest.DataAddr}}
	for budget := range uint64(40) {
		rig.Engine.Run(&s, 1999+budget)
		want := map[uint32]uint64{pc: (s.Clock + 3) / 4, pc + 8: (s.Clock + 1) / 4, pc + 12: s.Clock / 4}
		if !maps.Equal(counter.runs, want) {
			t.Fatalf("after %d instructions the counts are %v, want %v", s.Clock, counter.runs, want)
		}
	}
	if counter.repeated == 0 {
		t.Error("nothing was skipped")
	}
}
