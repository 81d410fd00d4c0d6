package asm

import (
	"encoding/binary"
	"path/filepath"
	"testing"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/emu/testflags"
)

// Microsoft's compiler puts a switch's table of addresses inside its function,
// so a word that points into the same function is taken for data.
func TestOutsideFunctionsReassemble(t *testing.T) {
	for _, path := range testflags.Titles(t) {
		im, err := image.Parse(read(t, path))
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		var code []byte
		for _, f := range im.FunctionRanges() {
			for addr := f.Addr; addr < f.Addr+f.Size; addr += wordSize {
				word := binary.BigEndian.Uint32(im.Bytes(addr, wordSize))
				if word-f.Addr < f.Size || word == 0 {
					continue
				}
				if ppc.Decode(ppc.Word(word)) == ppc.Invalid {
					t.Errorf("%s: %08X at %#x is no known instruction", path, word, addr)
				}
				code = binary.BigEndian.AppendUint32(code, word)
			}
		}
		if len(code) == 0 {
			t.Fatalf("%s has no functions", path)
		}
		checkReassembles(t, code)
		t.Logf("%s: %d instructions", filepath.Base(path), len(code)/wordSize)
	}
}
