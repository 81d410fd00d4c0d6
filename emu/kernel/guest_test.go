package kernel_test

import (
	"encoding/binary"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/exports"
	"github.com/xeparity/xeparity/emu/kernel"
	_ "github.com/xeparity/xeparity/emu/testflags"
)

// failer is a testing.T or a rapid.T.
type failer interface {
	Helper()
	Fatal(args ...any)
}

// guest is an assembled program, whose variables a test reads and writes by name.
type guest struct {
	*emu.Guest
	labels map[string]uint32
}

func assemble(t failer, source string) guest {
	t.Helper()
	img, err := asm.Assemble([]asm.Source{{Name: "guest.s", Text: []byte(source)}}, asm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	g := guest{&emu.Guest{Image: img, Name: "default.xex"}, map[string]uint32{}}
	for _, s := range img.Symbols {
		g.labels[s.Name] = s.Addr
	}
	return g
}

func (g guest) boot(t failer, c emu.Config) *emu.Machine {
	t.Helper()
	m, err := g.Boot(c)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func poke(m *emu.Machine, addr uint32, words ...uint32) {
	data, _ := binary.Append(nil, binary.BigEndian, words)
	m.Space.Poke(addr, data)
}

func peek(m *emu.Machine, addr uint32) uint32 {
	word, _ := m.Space.Load(addr, 4)
	return uint32(word)
}

// functions returns the exports that have code.
func functions() []*kernel.Export {
	var all []*kernel.Export
	for _, e := range exports.Table().All() {
		if e.Support != kernel.Missing && !e.Variable {
			all = append(all, e)
		}
	}
	return all
}
