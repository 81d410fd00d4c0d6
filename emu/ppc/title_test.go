package ppc_test

import (
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/ppc"
)

func TestOutsideEveryInstructionOfTitlesIsKnown(t *testing.T) {
	root := os.Getenv("XEPARITY_TITLES")
	if root == "" {
		t.Skip("set XEPARITY_TITLES to a folder that holds the real executables")
	}
	titles := 0
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.EqualFold(filepath.Ext(path), ".xex") {
			return err
		}
		titles++
		file, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		im, err := image.Parse(file)
		if err == nil {
			t.Logf("%s: %d instructions", filepath.Base(path), disassembleFunctions(t, im))
		}
		return err
	})
	if err != nil || titles == 0 {
		t.Fatalf("%d titles under %s: %v", titles, root, err)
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
