package abi

import (
	"testing"

	_ "github.com/xeparity/xeparity/emu/testflags"
)

func TestEveryExportIsFoundBothWays(t *testing.T) {
	for _, want := range All() {
		if got, _ := ByName(want.Name); got != want {
			t.Errorf("ByName: got %v, want %v", got, want)
		}
		if got, _ := ByOrdinal(want.Module, want.Ordinal); got != want {
			t.Errorf("ByOrdinal: got %v, want %v", got, want)
		}
	}
}

func TestByOrdinal(t *testing.T) {
	for _, c := range []struct {
		module string
		ord    uint16
		want   Export
	}{
		{"XBOXKRNL.EXE", 3, Export{Kernel, 3, "DbgPrint", false}},
		{Kernel, 0xAD, Export{Kernel, 0xAD, "KeTimeStampBundle", true}},
		{XAM, 1, Export{XAM, 1, "NetDll_WSAStartup", false}},
		{Kernel, 0, Export{}},
		{"game.dll", 3, Export{}},
	} {
		got, ok := ByOrdinal(c.module, c.ord)
		if got != c.want || ok != (c.want != Export{}) {
			t.Errorf("%s %#x: got %v, %v; want %v", c.module, c.ord, got, ok, c.want)
		}
	}
}
