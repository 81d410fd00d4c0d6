package interp_test

import (
	"bufio"
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/internal/fpu"
	"github.com/xeparity/xeparity/emu/internal/ppctest"
	"github.com/xeparity/xeparity/emu/ppc"
)

// record is a case or its outcome as the driver reads and writes it, big-endian.
// It lies directly before the case's data, so that one read fills both.
type record struct {
	GPR, FPR      [32]uint64
	VR            [32]ppc.Vector
	VSCR          ppc.Vector
	LR, CTR       uint64
	FPSCR         uint64
	CR, XER       uint32
	VRSave        uint32
	Word          ppc.Word
	Reservation   uint32
	ReservedBytes uint32
	Next          uint32 // where the instruction led
	Signal        uint32
	_             uint64
	Data          [ppctest.DataSize]byte
}

const driverBase = 0x82000000

// driver is a Linux program that loads each record, runs its word and writes
// back what became of it. Its low page has an absolute branch's target, and a
// place that needs no register to reach.
const driver = `
	.set stash, TargetAbsolute + 0x1000
	.set record, DataAddr - Data
	.macro linux number
	li r0, \number
	sc
	.endm
	.macro each op, base
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	\op \n, \base + 8*\n(r31)
	.endr
	.endm
	.macro vectors op
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	li r3, VR + 16*\n
	\op \n, r31, r3
	.endr
	.endm
	.macro arrive where
	std r31, stash(0)
	lis r31, \where@h
	ori r31, r31, \where@l
	stw r31, stash + 8(0)
	b save
	.endm
	.macro address register, value
	li \register, 0
	oris \register, \register, (\value)@h
	ori \register, \register, (\value)@l
	.endm
	.macro transfer call, file
	address r31, record
	li r30, 0
1:	li r3, \file
	add r4, r31, r30
	subfic r5, r30, Size
	linux \call
	bso quit
	cmpwi r3, 0
	beq quit
	add r30, r30, r3
	cmpwi r30, Size
	blt 1b
	.endm

	.set text, driverBase + 0x1000
	.org TargetBehind - text
	b behind
slot:	nop
	b following
	b ahead

	.org driverBase + TargetAbsolute - text
	std r31, stash(0)
	li r31, TargetAbsolute
	stw r31, stash + 8(0)
	mfctr r31
	std r31, stash + 16(0)
	address r31, absolute
	mtctr r31
	bctr

	.org driverBase + 0x8000 - text
	.globl _start
_start:	address r3, stack
	li r4, 0
	linux 185 # sigaltstack
	.irp signal, 4, 5, 8
	li r3, \signal
	address r4, action
	li r5, 0
	li r6, 8
	linux 173 # rt_sigaction
	.endr

next:	transfer 3, 0
	address r3, slot
	lwz r4, Word(r31)
	lwz r5, 0(r3)
	cmpw r4, r5
	beq 1f
	stw r4, 0(r3)
	icbi 0, r3
	isync
1:	address r3, stash + 24
	stwcx. r3, 0, r3
	lwz r3, Reservation(r31)
	lwz r4, ReservedBytes(r31)
	cmpwi r4, 4
	blt 2f
	lwarx r4, 0, r3
	beq 2f
	ldarx r4, 0, r3
2:	lfd f0, FPSCR(r31)
	mtfsf 0xFF, f0
	li r3, VSCR
	lvx v0, r31, r3
	mtvscr v0
	vectors lvx
	each lfd, FPR
	ld r3, LR(r31); mtlr r3
	ld r3, CTR(r31); mtctr r3
	lwz r3, CR(r31); mtcr r3
	lwz r3, XER(r31); mtxer r3
	lwz r3, VRSave(r31); mtvrsave r3
	each ld, GPR
	b slot

behind:	arrive TargetBehind
following: arrive (CodeAddr + 4)
ahead:	arrive TargetAhead
absolute:
	ld r31, stash + 16(0)
	mtctr r31
save:	address r31, record
	each std, GPR
	ld r3, stash(0); std r3, GPR + 8*31(r31)
	lwz r3, stash + 8(0); stw r3, Next(r31)
	mflr r3; std r3, LR(r31)
	mfctr r3; std r3, CTR(r31)
	mfcr r3; stw r3, CR(r31)
	mfxer r3; stw r3, XER(r31)
	mfvrsave r3; stw r3, VRSave(r31)
	each stfd, FPR
	mffs f0; stfd f0, FPSCR(r31)
	vectors stvx
	mfvscr v0
	li r3, VSCR
	stvx v0, r31, r3
reply:	transfer 4, 1
	li r1, 0 # off the signal stack
	b next
caught:	address r31, record
	stw r3, Signal(r31)
	b reply
quit:	li r3, 0
	linux 1

	.balign 8
action:	.long 0, caught, 0, 0x48000000, 0, 0, 0, 0 # SA_NODEFER | SA_ONSTACK
stack:	.long 0, driverBase + 0x20000, 0, 0, 0, 0x10000
`

// driverELF assembles the driver into a 64-bit executable.
func driverELF(t *testing.T) []byte {
	var r record
	source := ""
	for name, value := range map[string]uintptr{
		"driverBase": driverBase, "CodeAddr": ppctest.CodeAddr, "DataAddr": ppctest.DataAddr,
		"TargetBehind": ppctest.TargetBehind, "TargetAhead": ppctest.TargetAhead, "TargetAbsolute": ppctest.TargetAbsolute,
		"Size": unsafe.Sizeof(r),
	} {
		source += fmt.Sprintf(".set %s, %d\n", name, value)
	}
	for field := range reflect.TypeOf(r).Fields() {
		source += fmt.Sprintf(".set %s, %d\n", field.Name, field.Offset)
	}
	im, err := asm.Assemble([]asm.Source{{Name: "driver.s", Text: []byte(source + driver)}}, asm.Options{Base: driverBase})
	if err != nil {
		t.Fatal(err)
	}

	const abiVersion, all = 2, uint32(elf.PF_R | elf.PF_W | elf.PF_X)
	headers := struct {
		elf.Header64
		Low, High elf.Prog64
	}{
		elf.Header64{
			Ident: [16]byte{0x7F, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2MSB), 1},
			Type:  uint16(elf.ET_EXEC), Machine: uint16(elf.EM_PPC64), Version: 1, Flags: abiVersion,
			Entry: uint64(im.Entry), Phoff: 64, Ehsize: 64, Phentsize: 56, Phnum: 2,
		},
		elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: all, Off: ppctest.TargetAbsolute, Vaddr: ppctest.TargetAbsolute, Filesz: 0x2000, Memsz: 0x2000},
		elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: all, Vaddr: driverBase, Filesz: 0x30000, Memsz: 0x30000},
	}
	file := make([]byte, 0x30000)
	copy(file, im.Data)
	if _, err := binary.Encode(file, binary.BigEndian, headers); err != nil {
		t.Fatal(err)
	}
	return file
}

// qemu runs cases in qemu-ppc64, which a debugger has put in 32-bit mode.
type qemu struct {
	in  io.Writer
	out io.Reader
}

func startQEMU(t *testing.T, cpu string) *qemu {
	if _, err := exec.LookPath("qemu-ppc64"); err != nil {
		t.Skip("install qemu-user")
	}
	dir := t.TempDir()
	program, socket := filepath.Join(dir, "driver"), filepath.Join(dir, "gdb")
	if err := os.WriteFile(program, driverELF(t), 0o700); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "qemu-ppc64", "-B", "0x100000000", "-cpu", cpu, "-g", socket, program)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the context has killed it
	if err := enter32BitMode(t, socket); err != nil {
		t.Fatal(err)
	}
	return &qemu{in, out}
}

// enter32BitMode clears MSR.SF through QEMU's GDB stub, and detaches.
func enter32BitMode(t *testing.T, socket string) error {
	conn, err := net.Dial("unix", socket)
	for tries := 0; err != nil && tries < 1000; tries++ {
		time.Sleep(10 * time.Millisecond)
		conn, err = net.Dial("unix", socket)
	}
	if err != nil {
		return err
	}
	t.Cleanup(func() { conn.Close() })
	replies := bufio.NewReader(conn)
	ask := func(packet string) string {
		var sum byte
		for _, b := range []byte(packet) {
			sum += b
		}
		fmt.Fprintf(conn, "$%s#%02x", packet, sum)
		reply, _ := replies.ReadString('#')
		fmt.Fprint(conn, "+")
		_, reply, _ = strings.Cut(strings.TrimSuffix(reply, "#"), "$")
		return reply
	}
	ask("qXfer:features:read:target.xml:0,fff") // only then does QEMU take p and P
	msr, err := strconv.ParseUint(ask("p41"), 16, 64)
	if err != nil {
		return fmt.Errorf("reading MSR: %w", err)
	}
	if reply := ask(fmt.Sprintf("P41=%016x", msr&^(1<<63))) + ask("D"); reply != "OKOK" {
		return fmt.Errorf("writing MSR: %q", reply)
	}
	// QEMU still reports the first signal here, and would die of a closed socket.
	return conn.(*net.UnixConn).CloseWrite()
}

// The signals by which Linux reports a stop.
const (
	sigIllegal = 4
	sigTrap    = 5
	sigFloat   = 8
)

func (q *qemu) run(cases []*ppctest.Case) ([]*ppctest.Outcome, error) {
	records := make([]record, len(cases))
	for n, c := range cases {
		records[n] = toRecord(c)
	}
	request, err := binary.Append(nil, binary.BigEndian, records)
	if err != nil {
		return nil, err
	}
	go io.Copy(q.in, bytes.NewReader(request)) //nolint:errcheck // the read below fails too
	if err := binary.Read(q.out, binary.BigEndian, records); err != nil {
		return nil, fmt.Errorf("QEMU stopped answering: %w", err)
	}
	outcomes := make([]*ppctest.Outcome, len(cases))
	for n, c := range cases {
		outcomes[n] = records[n].outcome(c)
	}
	return outcomes, nil
}

func toRecord(c *ppctest.Case) record {
	s := &c.State
	r := record{
		GPR: s.GPR, FPR: s.FPR, VR: [32]ppc.Vector(s.VR[:]), VSCR: ppc.Vector{3: s.VSCR},
		LR: s.LR, CTR: s.CTR, FPSCR: uint64(s.FPSCR), CR: s.PackedCR(), XER: s.XER(), VRSave: s.VRSave,
		Word: c.Word, Reservation: s.Reservation, Data: c.Data,
	}
	if s.Reserved {
		r.ReservedBytes = 4
		if slices.Contains([]ppc.Op{ppc.Ldarx, ppc.Stdcx}, ppc.Decode(c.Word)) {
			r.ReservedBytes = 8
		}
	}
	return r
}

// outcome takes from the case whatever the driver cannot see.
func (r *record) outcome(c *ppctest.Case) *ppctest.Outcome {
	out := &ppctest.Outcome{State: c.State, Data: r.Data}
	s := &out.State
	switch r.Signal {
	case sigIllegal:
		out.Stop = ppc.Stop{Kind: ppc.Illegal, Value: uint32(c.Word)}
	case sigTrap:
		out.Stop = ppc.Stop{Kind: ppc.Trap, Value: uint32(c.Word)}
	case sigFloat:
		s.FPSCR |= fpu.FEX
	default:
		s.GPR, s.FPR, s.LR, s.CTR, s.PC = r.GPR, r.FPR, r.LR, r.CTR, r.Next
		s.FPSCR, s.VSCR, s.VRSave = uint32(r.FPSCR), r.VSCR[3], r.VRSave
		copy(s.VR[:], r.VR[:])
		s.SetPackedCR(r.CR)
		s.SetXER(r.XER)
		s.Clock++
	}
	return out
}
