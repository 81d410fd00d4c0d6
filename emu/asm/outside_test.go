package asm

import (
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Microsoft's compiler puts a switch's table of addresses inside its function,
// so a word that points into the same function is taken for data.
func TestOutsideFunctionsReassemble(t *testing.T) {
	root := os.Getenv("XEPARITY_TITLES")
	if root == "" {
		t.Skip("set XEPARITY_TITLES to a folder that holds the real executables")
	}
	total := 0
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".xex" {
			return err
		}
		im, err := image.Parse(read(t, path))
		if err != nil {
			return err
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
		checkReassembles(t, code)
		t.Logf("%s: %d instructions", filepath.Base(path), len(code)/wordSize)
		total += len(code)
		return nil
	})
	if err != nil || total == 0 {
		t.Fatalf("found no code under %s: %v", root, err)
	}
}
