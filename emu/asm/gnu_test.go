package asm

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const gnuPrefix = "powerpc-linux-gnu-"

func gnu(t *testing.T, dir, tool string, args ...string) {
	t.Helper()
	if _, err := exec.LookPath(gnuPrefix + tool); err != nil {
		t.Skip("install gcc-powerpc-linux-gnu to compare with GNU as")
	}
	cmd := exec.CommandContext(t.Context(), gnuPrefix+tool, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", tool, err, out)
	}
}

// mergeFlags let GNU ld fold equal constants, which is no part of assembling.
var mergeFlags = regexp.MustCompile(`"aMS?",@progbits,\d+`)

// compareWithGNU has GNU as and ld build the source with each section where
// this assembler puts it, and compares every byte.
func compareWithGNU(t *testing.T, text []byte, asFlags ...string) {
	t.Helper()
	a := newAssembler(Options{NoEntry: true})
	im, err := a.assemble([]Source{{Name: "in.s", Text: text}})
	if err != nil {
		t.Fatal(err)
	}
	var script strings.Builder
	for name, s := range a.units[0].sectionsByName {
		if s.class != classUnloaded && s.size() > 0 {
			fmt.Fprintf(&script, "%s %#x : { *(%s) }\n", name, s.addr, name)
		}
	}
	dir := t.TempDir()
	write(t, filepath.Join(dir, "in.s"), string(mergeFlags.ReplaceAll(text, []byte(`"a"`))))
	write(t, filepath.Join(dir, "in.ld"), "SECTIONS {\n"+script.String()+"/DISCARD/ : { *(.eh_frame) }\n}\n")
	gnu(t, dir, "as", append(asFlags, "-a32", "-many", "in.s", "-o", "in.o")...)
	gnu(t, dir, "ld", "-T", "in.ld", "--secure-plt", "in.o", "-o", "in.elf")

	f, err := elf.Open(filepath.Join(dir, "in.elf"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for name, s := range a.units[0].sectionsByName {
		if s.class == classUnloaded || s.size() == 0 {
			continue
		}
		theirs := f.Section(name)
		if theirs == nil || int(theirs.Size) != s.size() || uint64(s.addr)%theirs.Addralign != 0 {
			t.Fatalf("%s has %d bytes at %#x; from GNU it is %+v", name, s.size(), s.addr, theirs)
		}
		got, want := im.Bytes(s.addr, uint32(s.size())), make([]byte, s.size())
		if theirs.Type != elf.SHT_NOBITS {
			want, _ = theirs.Data()
		}
		for at := 0; at < len(got); at += wordSize {
			if end := min(at+wordSize, len(got)); !bytes.Equal(got[at:end], want[at:end]) {
				line, _ := im.LineAt(s.addr + uint32(at))
				t.Fatalf("%s+%#x (%v): got %X, GNU gives %X", name, at, line, got[at:end], want[at:end])
			}
		}
	}
}

func TestSyntaxEqualsGNU(t *testing.T) {
	compareWithGNU(t, read(t, "testdata/syntax.s"), "-mregnames", "-mcell")
}

func TestCompiledCEqualsGNU(t *testing.T) {
	source, err := filepath.Abs("testdata/program.c")
	if err != nil {
		t.Fatal(err)
	}
	for _, flags := range []string{
		"-O2 -g", // position-independent, on Debian
		"-O0 -fno-pic -mregnames -ffunction-sections -fdata-sections",
		"-O3 -fno-pic -mcpu=cell -mpowerpc64 -maltivec",
	} {
		t.Run(flags, func(t *testing.T) {
			dir := t.TempDir()
			gnu(t, dir, "gcc", append(strings.Fields(flags), "-ffreestanding", "-S", source, "-o", "out.s")...)
			compareWithGNU(t, read(t, filepath.Join(dir, "out.s")))
		})
	}
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}
