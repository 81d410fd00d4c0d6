package interp_test

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"os"
	"strings"
	"testing"

	"github.com/xeparity/xeparity/emu/internal/ppctest"
	"github.com/xeparity/xeparity/emu/interp"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/emu/testflags"
)

const (
	// recording has a checksum of QEMU's outcomes for the first recordedCases of each instruction.
	recording     = "testdata/qemu.txt"
	recordedCases = 256
	liveCases     = 4096

	// statesPerWord spares QEMU some translation.
	statesPerWord = 4
)

func newRig(tb testing.TB) *ppctest.Rig {
	return ppctest.NewRig(tb, func(space *mem.Space) ppc.Engine { return interp.New(space) })
}

// seed depends on the mnemonic, so that a new row changes no other's cases.
func seed(op ppc.Op) uint64 {
	h := fnv.New64a()
	h.Write([]byte(op.String()))
	return h.Sum64()
}

func qemuCases(op ppc.Op, count int) (cases []*ppctest.Case) {
	g := ppctest.NewGenerator(seed(op))
	g.Tame = true
	for len(cases) < count {
		w := g.Instruction(op)
		for range statesPerWord {
			c := g.Case(w)
			narrowInputs(op, c)
			cases = append(cases, c)
		}
	}
	return cases
}

func checksum(outcomes []*ppctest.Outcome) string {
	sum := crc32.NewIEEE()
	var buf []byte
	for _, out := range outcomes {
		s := &out.State
		buf, _ = binary.Append(buf[:0], binary.LittleEndian, s.GPR[:])
		buf, _ = binary.Append(buf, binary.LittleEndian, s.FPR[:])
		for n := range s.VR[:32] {
			buf, _ = binary.Append(buf, binary.LittleEndian, s.VR[n][:])
		}
		buf = fmt.Append(buf, out.Stop.Kind, s.PC, s.LR, s.CTR, s.PackedCR(), s.XER(), s.FPSCR, s.VSCR, s.VRSave)
		sum.Write(append(buf, out.Data[:]...))
	}
	return fmt.Sprintf("%08x", sum.Sum32())
}

func interpret(rig *ppctest.Rig, op ppc.Op, cases []*ppctest.Case) []*ppctest.Outcome {
	outcomes := make([]*ppctest.Outcome, len(cases))
	for n, c := range cases {
		outcomes[n] = rig.Run(c)
		narrowOutcome(op, c, outcomes[n])
	}
	return outcomes
}

func readRecording(t *testing.T) map[string]string {
	text, err := os.ReadFile(recording)
	if err != nil {
		t.Fatal(err)
	}
	sums := map[string]string{}
	for line := range strings.Lines(string(text)) {
		mnemonic, sum, _ := strings.Cut(strings.TrimSpace(line), " ")
		sums[mnemonic] = sum
	}
	return sums
}

func TestAgreesWithRecordedQEMU(t *testing.T) {
	t.Parallel()
	rig, sums := newRig(t), readRecording(t)
	for op := range ppc.Ops() {
		if sharedWithQEMU(op) && checksum(interpret(rig, op, qemuCases(op, recordedCases))) != sums[op.String()] {
			t.Errorf("%v differs from the recording. To see how, install qemu-user and run\n"+
				"\tXEPARITY_QEMU=1 go test ./emu/interp -run 'OutsideQEMU/^%v$'", op, op)
		}
	}
}

// With -update this also rewrites the recording, from QEMU's side alone.
func TestOutsideQEMU(t *testing.T) {
	if os.Getenv("XEPARITY_QEMU") == "" {
		t.Skip("install qemu-user and set XEPARITY_QEMU=1")
	}
	rig, processes := newRig(t), map[string]*qemu{}
	sums, ran := readRecording(t), 0
	text := fmt.Sprintf("# CRC-32 of what qemu-ppc64 made of each instruction's first %d cases. See TestOutsideQEMU.\n", recordedCases)
	for op := range ppc.Ops() {
		if !sharedWithQEMU(op) {
			continue
		}
		cpu := qemuCPU(op)
		if processes[cpu] == nil {
			processes[cpu] = startQEMU(t, cpu)
		}
		t.Run(op.String(), func(t *testing.T) {
			sums[op.String()] = compareWithQEMU(t, rig, processes[cpu], op)
			ran++
		})
		text += fmt.Sprintln(op, sums[op.String()])
	}
	t.Logf("%d cases of %d instructions", ran*liveCases, ran)
	if testflags.Update() {
		if err := os.WriteFile(recording, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func compareWithQEMU(t *testing.T, rig *ppctest.Rig, q *qemu, op ppc.Op) (sum string) {
	const shown = 3
	cases := qemuCases(op, liveCases)
	want, err := q.run(cases)
	if err != nil {
		t.Fatal(err)
	}
	failed := 0
	for n, got := range interpret(rig, op, cases) {
		narrowOutcome(op, cases[n], want[n])
		if *got == *want[n] {
			continue
		}
		failed++
		if failed <= shown {
			t.Error(cases[n].Explain(got, want[n]))
		}
	}
	if failed > shown {
		t.Errorf("and %d more", failed-shown)
	}
	return checksum(want[:recordedCases])
}
