package interp_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Watches tell which bytes the interpreter really touches.
func TestAccessIsTheInterpreters(t *testing.T) {
	space, err := mem.New()
	if err != nil {
		t.Fatal(err)
	}
	defer space.Close()
	if err := space.Map(0, 1<<20, mem.ReadWrite); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		var s ppc.State
		for n := range s.GPR {
			s.GPR[n] = 1<<16 + rapid.Uint64Range(0, 1<<12).Draw(t, "register")
		}
		s.ByteCount = rapid.Uint8Range(0, 127).Draw(t, "bytes")
		operands := ppc.Word(rapid.Uint32().Draw(t, "operands") * 0x9E3779B1)
		for op := range ppc.Ops() {
			word := op.Bits() | operands&op.FreeBits()
			a := ppc.AccessOf(word, &s)
			if ppc.Decode(word) != op || op.Family() != ppc.FamilyLoadStore || a.Addr < 256 || a.Addr > 1<<19 {
				continue
			}
			s.Reserved, s.Reservation = true, a.Addr
			access := map[bool]mem.Access{false: mem.Read, true: mem.Write}[a.Store]
			trips := func(addr, size uint32, access mem.Access) (tripped, faulted bool) {
				w, scratch := mem.Watch{Addr: addr, Size: size, Access: access}, s
				space.SetWatch(w, true)
				defer space.SetWatch(w, false)
				space.Arm()
				stop := interp.Execute(&scratch, space, uint32(word))
				tripped, _ = space.Disarm()
				return tripped, stop.Kind == ppc.AlignFault
			}
			first, misaligned := trips(a.Addr, 1, access)
			last, _ := trips(a.Addr+a.Size-1, 1, access)
			before, _ := trips(a.Addr-256, 256, mem.Read|mem.Write)
			after, _ := trips(a.Addr+a.Size, 256, mem.Read|mem.Write)
			if want := a.Size > 0 && !misaligned; first != want || last != want || before || after {
				t.Fatalf("%s: %+v, but first %t, last %t, before %t, after %t", ppc.Disassemble(word, 0), a, first, last, before, after)
			}
		}
	})
}
