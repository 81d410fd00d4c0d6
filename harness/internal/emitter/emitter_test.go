package emitter

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/xeparity/xeparity/emu/abi"
	_ "github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/harness/internal/event"
)

// As in testdata/replay.c.
const base, size = 0x10000, 0x10000

type call struct {
	Name     [64]byte
	GPR, FPR [32]uint64
	Result   uint64
}

type memory []byte

func (m memory) Peek(addr uint32, buf []byte) bool {
	return addr >= base && uint64(addr)+uint64(len(buf)) <= base+size && copy(buf, m[addr-base:]) == len(buf)
}

// word favours what makes a plan go far: pointers, small sizes and awkward text.
func word(r *rand.Rand) uint32 {
	pointer, small := base+r.Uint32N(size/4)*4, r.Uint32N(40)
	choices := []uint32{
		pointer, pointer, pointer, pointer, pointer + 1, base + size - small, small, small, small << 16, 0, 10,
		r.Uint32N(5000), r.Uint32(), 0x41226162, 0xD83DDE00, 0xC3A9EF41,
	}
	return choices[r.IntN(len(choices))]
}

// logCall is what our recorder does, less what only a kernel knows.
func logCall(w *event.Writer, e abi.Export, s *abi.Signature, m memory, c *call) {
	plan, floats := abi.Call{Memory: m, Result: c.Result}, 0
	for i, a := range s.Args {
		var slot [8]byte
		switch {
		case a.Kind == abi.KindFloat:
			floats++
			binary.BigEndian.PutUint64(slot[:], c.FPR[floats])
		case i < 8:
			binary.BigEndian.PutUint64(slot[:], c.GPR[3+i])
		default:
			m.Peek(uint32(c.GPR[1])+0x50+8*uint32(i-8), slot[:])
		}
		plan.Args = append(plan.Args, a.Cut(binary.BigEndian.Uint64(slot[:])))
	}
	at, export := event.Origin{TID: 1, LR: 0x82000004}, event.NewExport(e.Module, uint32(e.Ordinal), e.Name)
	found := plan.TakeAll(s.In)
	w.Call(at, export, plan.Args, event.Resolve(nil, s, plan.Args, found, nil), event.Word("sp", uint32(c.GPR[1])), event.Inputs(s, found))
	w.Return(at, export, c.Result*uint64(abi.Bit(s.Result.Kind != abi.KindUnused)), event.Outputs(s, plan.TakeAll(s.Out)))
}

func TestHeaderLogsWhatTheGoWriterDoes(t *testing.T) {
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("needs cc")
	}
	r, m := rand.New(rand.NewPCG(1, 2)), memory{}
	for range size / 4 {
		m = binary.BigEndian.AppendUint32(m, word(r))
	}
	var want bytes.Buffer
	w, input := event.NewWriter(&want, "ours"), bytes.Clone(m)
	for _, e := range abi.All() {
		s := abi.SignatureOf(e.Name)
		for i := 0; s != nil && i <= 6*(len(s.In)+len(s.Out)); i++ {
			c := call{Result: uint64(word(r)) * r.Uint64N(2)}
			copy(c.Name[:], e.Name)
			for n := range 14 {
				c.GPR[n], c.FPR[n] = r.Uint64()<<32|uint64(word(r)), r.Uint64()
			}
			input, _ = binary.Append(input, binary.NativeEndian, &c)
			logCall(w, e, s, m, &c)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	gotLines, wantLines := bytes.Split(replay(t, input), []byte("\n")), bytes.Split(want.Bytes(), []byte("\n"))
	if len(gotLines) != len(wantLines) {
		t.Fatalf("%d lines, want %d", len(gotLines), len(wantLines))
	}
	for i := 1; i < len(gotLines)-1; i++ {
		if !reflect.DeepEqual(parse(t, gotLines[i]), parse(t, wantLines[i])) {
			t.Fatalf("C wrote\n%s\nand Go\n%s", gotLines[i], wantLines[i])
		}
	}
}

func replay(t *testing.T, input []byte) []byte {
	dir := t.TempDir()
	program, path := filepath.Join(dir, "replay.exe"), filepath.Join(dir, "log.jsonl")
	if err := os.WriteFile(filepath.Join(dir, "xeparity.h"), Header(), 0o666); err != nil {
		t.Fatal(err)
	}
	run := exec.Command(program, path)
	run.Stdin = bytes.NewReader(input)
	for _, cmd := range []*exec.Cmd{exec.Command("cc", "-std=c99", "-pthread", "-I", dir, "testdata/replay.c", "-o", program), run} {
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", cmd, err, out)
		}
	}
	log, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func parse(t *testing.T, text []byte) (line struct {
	Kind, LR string
	Index    int `json:"tid_event_idx"`
	Payload  any
}) {
	if err := json.Unmarshal(text, &line); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return line
}
