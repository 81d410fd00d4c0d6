package gpu

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/xeparity/xeparity/emu/mem"
	_ "github.com/xeparity/xeparity/emu/testflags"
)

// The rig's physical memory.
const (
	ringAt      = 0x1000
	ringWords   = 64
	writeBackAt = 0x2000
	dataAt      = 0x3000
	bufferAt    = 0x4000
	data        = dataAt | swapBytes
)

type rig struct {
	*GPU
	written uint32
}

func newRig(t testing.TB) *rig {
	t.Helper()
	space, err := mem.New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(space.Close)
	if err := space.Map(mem.FromPhysical(0), 1<<16, mem.ReadWrite); err != nil {
		t.Fatal(err)
	}
	r := &rig{GPU: New(space, func() {})}
	r.SetRing(ringAt, 5)
	r.SetWriteBack(writeBackAt)
	return r
}

// put and get see memory as the CPU does.
func (r *rig) put(addr uint32, words ...uint32) {
	for i, w := range words {
		r.space.Store(mem.FromPhysical(addr)+4*uint32(i), 4, uint64(w))
	}
}

func (r *rig) get(addr uint32, count int) []uint32 {
	words := make([]uint32, count)
	for i := range words {
		w, _ := r.space.Load(mem.FromPhysical(addr)+4*uint32(i), 4)
		words[i] = uint32(w)
	}
	return words
}

func (r *rig) submit(words ...uint32) (interrupts uint32) {
	for _, w := range words {
		r.put(ringAt+4*r.written, w)
		r.written = (r.written + 1) % ringWords
	}
	r.space.Store(0x7FC80714, 4, uint64(r.written))
	return r.Run()
}

func (r *rig) expect(t *testing.T, addr uint32, want ...uint32) {
	t.Helper()
	if got := r.get(addr, len(want)); !slices.Equal(got, want) {
		t.Errorf("memory at %#x is %x, want %x", addr, got, want)
	}
}

func cmd(opcode uint32, args ...uint32) []uint32 {
	return append([]uint32{0xC0000000 | uint32(len(args)-1)<<16 | opcode<<8}, args...)
}

func set(register uint32, values ...uint32) []uint32 {
	return append([]uint32{uint32(len(values)-1)<<16 | register}, values...)
}

func predicated(packet []uint32) []uint32 {
	packet[0] |= 1
	return packet
}

func show(register, slot uint32) []uint32 { return cmd(opRegisterToMemory, register, data+4*slot) }

func TestPackets(t *testing.T) {
	type packets = [][]uint32
	for name, c := range map[string]struct {
		stream packets
		want   []uint32
	}{
		"byte orders": {
			packets{cmd(opWriteMemory, dataAt, 0x01020304), cmd(opWriteMemory, dataAt+4|1, 0x01020304),
				cmd(opWriteMemory, dataAt+8|2, 0x01020304), cmd(opWriteMemory, dataAt+12|3, 0x01020304, 0x05060708)},
			[]uint32{0x04030201, 0x03040102, 0x01020304, 0x02010403, 0x06050807},
		},
		"fences": {
			packets{cmd(opFence, 3, data, 9), cmd(opFence, 1<<31, data+4, 9), cmd(opWriteCounter, data+8)},
			[]uint32{9, 7, 7},
		},
		"a fence in the write-back window": {
			packets{set(regWriteBackStart, 0x7F000000, 0x10000), cmd(opFence, 3, 0x7F000000+data, 9), cmd(opFence, 3, data+4, 8)},
			[]uint32{9, 8},
		},
		"registers": {
			packets{set(0x100, 1, 2), set(0x8102, 3, 4), {0x40000000 | 0x105<<11 | 0x104, 5, 6},
				show(0x101, 0), show(0x102, 1), show(0x103, 2), show(0x104, 3), show(0x105, 4)},
			[]uint32{2, 4, 0, 5, 6},
		},
		"constants": {
			packets{cmd(opSetConstant, 1<<16|2, 5), cmd(opSetRegisters, 0x2001, 6), cmd(opLoadConstants, ringAt+8, 3, 1),
				show(0x4802, 0), show(0x2001, 1), show(0x4003, 2)},
			[]uint32{5, 6, 5},
		},
		"scratch registers that are mirrored": {
			packets{set(regScratchMask, 0b101, dataAt), set(regScratch, 1, 2, 3)},
			[]uint32{1, 0, 3},
		},
		"read, modify, write": {
			packets{set(0x100, 0xFF, 0x100), cmd(opModifyRegister, 1<<30|0x100, 0x0F, 0x101), show(0x100, 0)},
			[]uint32{0x10F},
		},
		"conditional writes": {
			packets{set(0x100, 0x15), cmd(opWriteIf, 0x103, 0x100, 5, 0xF, data, 1), cmd(opWriteIf, 0x116, data, 1, 0xF, data+4, 2)},
			[]uint32{1, 0},
		},
		"predication": {
			packets{cmd(opBinMaskLow, 1), cmd(opBinSelectLow, 2), predicated(cmd(opWriteMemory, data, 1)),
				cmd(opBinSelect, 0, 3), predicated(cmd(opWriteMemory, data+4, 2))},
			[]uint32{0, 2},
		},
		"draws and filler are skipped": {
			packets{cmd(0x22, 0xC0013D00, data, 1), {Filler, 0}, cmd(opWriteMemory, data+4, 2)},
			[]uint32{0, 2},
		},
		"a flush is over at once": {
			packets{set(regCoherence, 0x83000000), cmd(opWait, 3, regCoherence, 0, 1<<31, 8), cmd(opWriteMemory, data, 1)},
			[]uint32{1},
		},
		"extent":     {packets{cmd(opExtentQuery, 0, dataAt|1)}, []uint32{0x400, 0x400, 1}},
		"visibility": {packets{cmd(opVisibilityQuery, 0x121), show(regVisibility+1, 0)}, []uint32{2}},
		"occlusion": {
			packets{set(regSampleCountAddr, dataAt), cmd(opWriteMemory, data+16, 0xFFFFFEED, 0xFFFFFEED), cmd(opOcclusionQuery, 0)},
			[]uint32{0xE8030000, 0, 0, 0, 0xE8030000, 0},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Blank(7)
			r.submit(slices.Concat(c.stream...)...)
			r.expect(t, dataAt, c.want...)
			r.expect(t, writeBackAt, r.written)
		})
	}
}

func TestPacketWrapsAndArrivesInPieces(t *testing.T) {
	r := newRig(t)
	r.submit(make([]uint32, ringWords-2)...)
	packet := cmd(opWriteMemory, data, 1, 2)
	r.submit(packet[:3]...)
	r.expect(t, dataAt, 0, 0)
	r.expect(t, writeBackAt, ringWords-2)
	r.submit(packet[3:]...)
	r.expect(t, dataAt, 1, 2)
	r.expect(t, writeBackAt, 2)
}

func TestRegisterRunsCrossTheRingsEndAndPages(t *testing.T) {
	r := newRig(t)
	r.put(bufferAt+mem.PageSize-4, 5, 6)
	r.submit(make([]uint32, ringWords-2)...)
	r.submit(slices.Concat(set(0x2000, 1, 2, 3), cmd(opLoadConstants, bufferAt+mem.PageSize-4, 0, 2),
		show(0x2000, 0), show(0x2002, 1), show(0x4000, 2), show(0x4001, 3))...)
	r.expect(t, dataAt, 1, 3, 5, 6)
}

func TestIndirectBufferResumesAfterInterruptAndWait(t *testing.T) {
	r := newRig(t)
	buffer := slices.Concat(cmd(opInterrupt, 0b100), cmd(opWait, 0x13, data, 1, 0xFF, 0), cmd(opWriteMemory, data+4, 2))
	r.put(bufferAt, buffer...)
	if got := r.submit(slices.Concat(cmd(opCall, bufferAt, uint32(len(buffer))), cmd(opWriteMemory, data+8, 3))...); got != 0b100 {
		t.Errorf("interrupts = %b, want 100", got)
	}
	if got := r.Run(); got != 0 {
		t.Errorf("interrupts = %b again", got)
	}
	r.expect(t, dataAt, 0, 0, 0)
	r.put(dataAt, 1)
	r.Run()
	r.expect(t, dataAt, 1, 2, 3)
}

func TestBufferThatCallsItselfEnds(t *testing.T) {
	r := newRig(t)
	r.put(bufferAt, cmd(opCall, bufferAt, 3)...)
	r.submit(slices.Concat(cmd(opCall, bufferAt, 3), cmd(opWriteMemory, data, 1))...)
	r.expect(t, dataAt, 1)
}

func TestLongStreamIsSpreadOverRuns(t *testing.T) {
	r := newRig(t)
	r.submit(slices.Concat(cmd(opCall, 1<<20, wordsPerRun+1), cmd(opWriteMemory, data, 1))...)
	r.expect(t, dataAt, 0)
	r.Run()
	r.expect(t, dataAt, 1)
}

// FuzzStream checks that any stream returns, and that the read pointer stays in the ring.
func FuzzStream(f *testing.F) {
	seed, _ := binary.Append(nil, binary.BigEndian,
		slices.Concat(set(regScratchMask, 1, dataAt), cmd(opLoadConstants, 0, 0, 9), cmd(opCall, bufferAt, 9)))
	f.Add(seed)
	f.Fuzz(func(t *testing.T, stream []byte) {
		r := newRig(t)
		r.space.Poke(mem.FromPhysical(bufferAt), stream)
		r.submit(cmd(opCall, bufferAt, uint32(len(stream)/4))...)
		r.Run()
		if at := r.read(regReadPointer); at >= ringWords {
			t.Errorf("the read pointer is %d", at)
		}
	})
}
