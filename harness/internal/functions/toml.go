package functions

import (
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/flow"
)

// Project is where a recompiler's files are, from the folder of its TOML file.
type Project struct {
	Executable string // a plain XEX
	Self       string // the TOML file
}

// outFolder is where the recompilers are told to write.
const outFolder = "."

// WriteXenonRecomp writes XenonRecomp's configuration. It names itself as the file of switch tables.
func (p *Program) WriteXenonRecomp(w io.Writer, project Project) {
	fmt.Fprintf(w, "[main]\nfile_path = %s\nout_directory_path = %q\nswitch_table_file_path = %s\n\n",
		quote(project.Executable), outFolder, quote(project.Self))
	for _, r := range slices.Sorted(maps.Keys(p.Routines)) {
		fmt.Fprintf(w, "%s_address = 0x%08X\n", r, p.Routines[r])
	}
	fmt.Fprint(w, "\nfunctions = [\n")
	for _, f := range p.translated() {
		for _, start := range append([]uint32{f.Start}, f.Entries...) {
			fmt.Fprintf(w, "    { address = 0x%08X, size = 0x%X },\n", start, f.End-start)
		}
	}
	fmt.Fprint(w, "]\n\ninvalid_instructions = [\n")
	for _, word := range p.strayWords() {
		fmt.Fprintf(w, "    { data = 0x%08X, size = %d },\n", word, wordSize)
	}
	fmt.Fprint(w, "]\n")
	p.writeTables(w, "\n[[switch]]\nbase = 0x%08X\nr = %d\n")
}

// WriteReXGlue writes ReXGlue's configuration. It finds the helpers by itself.
func (p *Program) WriteReXGlue(w io.Writer, project Project) {
	fmt.Fprintf(w, "file_path = %s\nout_directory_path = \"generated\"\n", quote(project.Executable))
	for _, r := range []Routine{Longjmp, Setjmp} {
		if addr := p.Routines[r]; addr != 0 {
			fmt.Fprintf(w, "%s_address = 0x%08X\n", r, addr)
		}
	}
	fmt.Fprint(w, "\n[functions]\n")
	for _, f := range p.translated() {
		fmt.Fprintf(w, "0x%08X = { end = 0x%08X }\n", f.Start, f.End)
		for _, entry := range f.Entries {
			fmt.Fprintf(w, "0x%08X = { end = 0x%08X, parent = 0x%08X }\n", entry, f.End, f.Start)
		}
	}
	p.writeTables(w, "\n[[switch_tables]]\naddress = 0x%08X\nregister = %d\n")
}

// translated leaves out the functions that a recompiler makes by other means.
func (p *Program) translated() []Function {
	return slices.DeleteFunc(slices.Clone(p.Functions), func(f Function) bool { return f.Evidence == Import || p.IsHelper(&f) })
}

// writeTables begins each table with a format that takes its site and its register.
func (p *Program) writeTables(w io.Writer, heading string) {
	const perLine = 8
	for _, t := range p.Tables {
		if t.Index == flow.None {
			fmt.Fprintf(w, "\n# No register holds the index at the jump at 0x%08X.\n", t.Site)
			continue
		}
		fmt.Fprintf(w, heading+"labels = [\n", t.Site, t.Index)
		for line := range slices.Chunk(t.Targets, perLine) {
			fmt.Fprint(w, "   ")
			for _, target := range line {
				fmt.Fprintf(w, " 0x%08X,", target)
			}
			fmt.Fprintln(w)
		}
		fmt.Fprint(w, "]\n")
	}
}

// strayWords returns the values that lie between functions. XenonRecomp skips
// these wherever it looks for a function, so none may be a function's first word.
func (p *Program) strayWords() []uint32 {
	word := func(addr uint32) uint32 { return binary.BigEndian.Uint32(p.Image.Bytes(addr, wordSize)) }
	stray := map[uint32]bool{0: true}
	for _, r := range p.Data {
		for at := r.Start; at < r.End; at += wordSize {
			if p.At(at) == nil {
				stray[word(at)] = true
			}
		}
	}
	for _, f := range p.Functions {
		delete(stray, word(f.Start))
	}
	return slices.Sorted(maps.Keys(stray))
}

// quote makes a TOML string.
func quote(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r < ' ' || r == '"' || r == '\\' || r == 0x7F {
			fmt.Fprintf(&b, `\u%04X`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}
