package inspect

import (
	"bufio"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// WriteText writes the Info for people.
func (info *Info) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	kind := "title"
	if info.IsDLL {
		kind = "DLL"
	}
	for _, field := range []struct {
		label string
		value any
	}{
		{"format", fmt.Sprintf("%s %s", info.Format, kind)},
		{"encryption", info.Encryption}, {"compression", info.Compression}, {"header edited", info.HeaderEdited},
		{"original name", info.Name}, {"linked", info.Linked},
		{"title id", info.TitleID}, {"media id", info.MediaID}, {"version", info.Version},
		{"libraries", strings.Join(info.Libraries, ", ")},
		{"base", info.Base}, {"entry point", info.Entry}, {"image size", info.Size}, {"page size", info.PageSize},
		{"stack size", info.StackSize}, {"workspace size", info.WorkspaceSize},
		{"TLS slots", info.TLSSlots}, {"TLS size", info.TLSSize}, {"privileges", info.Privileges},
		{"decoded SHA-256", info.DecodedSHA256}, {"canonical SHA-256", info.CanonicalSHA256},
	} {
		if !reflect.ValueOf(field.value).IsZero() {
			fmt.Fprintf(out, "%-18s %s\n", field.label, term.Plain(fmt.Sprint(field.value)))
		}
	}
	writeList(out, "sections", info.Sections)
	writeList(out, "resources", info.Resources)
	writeList(out, "exports", info.Exports)
	writeList(out, "imports: "+info.supportCounts(), info.Imports)
	return out.Flush()
}

func writeList[T fmt.Stringer](out io.Writer, heading string, items []T) {
	if len(items) > 0 {
		fmt.Fprintf(out, "\n%s\n", heading)
	}
	for _, item := range items {
		fmt.Fprintf(out, "  %s\n", strings.TrimRight(term.Plain(item.String()), " "))
	}
}

func (s span) String() string { return fmt.Sprintf("%v-%v  %s  %s", s.Start, s.End, s.Access, s.Name) }

func (e export) String() string { return fmt.Sprintf("%v  %5d  %s", e.Addr, e.Ordinal, e.Name) }

func (n need) String() string {
	text := fmt.Sprintf("%-8s  %-12s %5d  %s", n.Support, n.Module, n.Ordinal, n.Name)
	if n.Note != "" {
		text += ": " + n.Note
	}
	return text
}

func (info *Info) supportCounts() string {
	counts := map[kernel.Support]int{}
	for _, n := range info.Imports {
		counts[n.Support]++
	}
	var parts []string
	for _, level := range []kernel.Support{kernel.Full, kernel.Partial, kernel.Missing, external} {
		if counts[level] > 0 {
			parts = append(parts, fmt.Sprint(counts[level], " ", level))
		}
	}
	return strings.Join(parts, ", ")
}
