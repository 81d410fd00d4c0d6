package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/event/scan"
	"github.com/xeparity/xeparity/harness/internal/eventdiff"
)

// span is a piece of a line, which each form of report styles in its own way. Its text is not yet safe.
type span struct {
	Text         string
	Differs, Dim bool
}

// callLine is a whole call, as in NtSetEvent(event=0xf8000010) = STATUS_SUCCESS, former_out=0.
func (e Events) callLine(c *eventdiff.Call) []span {
	line := append(e.appendFields([]span{{Text: c.Name + "("}}, "", c.Args), span{Text: ")"})
	if c.Result != nil {
		line = append(line, span{Text: " = "}, span{Text: e.fieldValue(*c.Result), Differs: c.Result.Differs})
	}
	line = e.appendFields(line, " -> ", c.Outputs)
	for _, inner := range c.Events {
		line = e.appendFields(append(line, span{Text: "; " + inner.Kind}), " ", inner.Fields)
	}
	return line
}

// appendFields lists fields after an opening, and puts those of one structure in braces.
func (e Events) appendFields(line []span, opening string, fields []eventdiff.Field) []span {
	structureOf := func(i int) string {
		if i < 0 || i >= len(fields) || !strings.Contains(shortPath(fields[i].Path), ".") {
			return ""
		}
		name, _, _ := strings.Cut(shortPath(fields[i].Path), ".")
		return name
	}
	for i, f := range fields {
		name, structure := shortPath(f.Path), structureOf(i)
		if structure != "" {
			name = name[len(structure)+1:]
		}
		if structure != "" && structure != structureOf(i-1) {
			opening += structure + "={"
		}
		line = append(line, span{Text: opening}, span{Text: name + "=" + e.fieldValue(f), Differs: f.Differs})
		if structure != "" && structure != structureOf(i+1) {
			line = append(line, span{Text: "}"})
		}
		opening = ", "
	}
	return line
}

// shortPath drops what a field's place in the line already says.
func shortPath(path string) string {
	for _, prefix := range []string{"args.", "in.", "out."} {
		path = strings.TrimPrefix(path, prefix)
	}
	return path
}

// address is an address with its symbol.
func (e Events) address(addr uint32) string {
	if e.Symbol == nil || e.Symbol(addr) == "" {
		return fmt.Sprintf("0x%08x", addr)
	}
	return fmt.Sprintf("0x%08x (%s)", addr, e.Symbol(addr))
}

func (e Events) fieldValue(f eventdiff.Field) string {
	switch text := e.value(f, f.Value); {
	case f.Note == "":
		return text
	case f.Value == nil:
		return f.Note
	default:
		return text + " (" + f.Note + ")"
	}
}

// value spells a field's value, or a part of it.
func (e Events) value(f eventdiff.Field, v any) string {
	var parts []string
	switch v := v.(type) {
	case nil:
		return "null"
	case uint64:
		return e.number(f, v)
	case string:
		return `"` + v + `"`
	case []any:
		for _, element := range v {
			parts = append(parts, e.value(f, element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, key+": "+e.value(eventdiff.Field{Path: key}, v[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(v)
}

func (e Events) number(f eventdiff.Field, n uint64) string {
	isHex := n >= scan.HexFrom && !strings.HasSuffix(f.Path, "_ns")
	switch f.Kind {
	case abi.KindStatus:
		return cmp.Or(abi.StatusName(uint32(n)), fmt.Sprintf("%#x", n))
	case abi.KindError:
		return cmp.Or(abi.ErrorName(uint32(n)), fmt.Sprintf("%#x", n))
	case abi.KindAddress, abi.KindObject, abi.KindOpaque:
		if word := uint32(n); isHex && (n>>32 == 0 || n == uint64(int32(word))) {
			return e.address(word)
		}
	case abi.KindFloat:
		if single := float64(math.Float32frombits(uint32(n))); n>>32 == 0 && !math.IsNaN(single) {
			return strconv.FormatFloat(single, 'g', -1, 32)
		}
	case abi.KindFlags, abi.KindHResult:
		isHex = n > 9
	}
	if isHex {
		return "0x" + strconv.FormatUint(n, 16)
	}
	return strconv.FormatUint(n, 10)
}
