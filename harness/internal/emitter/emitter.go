// Package emitter makes the C header through which another engine writes the
// files that the diffs read. Its parts are in the folder c, but for the table
// of signatures. The folder unicorn is an engine that uses it.
package emitter

import (
	"bytes"
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
)

//go:embed c
var parts embed.FS

// Header returns the text of xeparity.h.
func Header() []byte {
	part := func(name string) []byte {
		text, _ := parts.ReadFile("c/" + name + ".h") // it is embedded
		return text
	}
	return bytes.Join([][]byte{
		part("api"), part("text"), part("events"), part("plan"), table(), part("calls"), part("snapshot"),
	}, []byte("\n"))
}

// table gives the signatures as c/plan.h declares them, sorted by name.
func table() []byte {
	exports := abi.All()
	slices.SortFunc(exports, func(a, b abi.Export) int { return strings.Compare(a.Name, b.Name) })
	var steps, rows bytes.Buffer
	count := 0
	for _, e := range exports {
		s := abi.SignatureOf(e.Name)
		if s == nil {
			continue
		}
		fmt.Fprintf(&rows, "    {%q, %q, %d, %q, %d, %d, %d, %d, %d, %d, %d},\n", e.Name, e.Module, e.Ordinal, widths(s),
			abi.Bit(s.Result.Kind != abi.KindUnused), s.Success(), position(s.Start), position(s.Context), count, len(s.In), len(s.Out))
		for _, c := range slices.Concat(s.In, s.Out) {
			count++
			fmt.Fprintf(&steps, "    {%q, %d, %d, %#x, %d, %d, %d, %d, %s, %s, %d},\n", c.Name, c.When, c.IfArg, c.IfValue,
				c.Arg, c.Via, c.At, abi.Bit(c.Counted), operand(c.Size), operand(c.Max), c.Form)
		}
	}
	return fmt.Appendf(nil, `#define XEP_NONE %d
#define XEP_NULL_GUARD %#xu
#define XEP_MAX_PLAIN %du
#define XEP_MAX_BYTES %du
#define XEP_MAX_TEXT %du
#define XEP_HASH_FACTOR %#xu

static const xep_step xep_steps[] = {
%s};

static const xep_export xep_exports[] = {
%s};
`, abi.None, abi.NullGuard, abi.MaxPlain, abi.MaxBytes, abi.MaxText, uint32(abi.HashFactor), &steps, &rows)
}

func widths(s *abi.Signature) []byte {
	digits := make([]byte, len(s.Args))
	for i, a := range s.Args {
		digits[i] = '0' + a.Bits/8
		if a.Kind == abi.KindFloat {
			digits[i] = 'f'
		}
	}
	return digits
}

func position(r abi.Ref) int {
	if r.Place != abi.InArgument {
		return abi.None
	}
	return r.Index
}

func operand(o abi.Operand) string {
	return fmt.Sprintf("{%d, %d, %d, %#x}", o.Source, o.Arg, o.Offset, o.Scale)
}
