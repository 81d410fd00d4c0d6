package ppc_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/emu/testflags"
)

func TestOutsideEveryInstructionOfTitlesIsKnown(t *testing.T) {
	for _, path := range testflags.Titles(t) {
		file, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		im, err := image.Parse(file)
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("%s: %d instructions", filepath.Base(path), disassembleFunctions(t, im))
	}
}

func disassembleFunctions(t *testing.T, im *image.Image) (count int) {
	for _, function := range im.FunctionRanges() {
		for addr := function.Addr; addr < function.Addr+function.Size; addr += 4 {
			word := binary.BigEndian.Uint32(im.Bytes(addr, 4))
			// Microsoft's compiler puts a switch's table of addresses inside the function.
			if word-function.Addr < function.Size {
				continue
			}
			if text := ppc.Disassemble(ppc.Word(word), addr); strings.HasPrefix(text, ".long") {
				t.Errorf("%08X: %s", addr, text)
			}
			count++
		}
	}
	return count
}
