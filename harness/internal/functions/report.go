package functions

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xeparity/xeparity/harness/internal/flow"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// Report is a Program with what was found out about it, if anything was asked.
type Report struct {
	*Program
	Run   *Tally
	Lacks *[]Lack
}

type rangeJSON struct {
	Start snapshot.Word `json:"start"`
	End   snapshot.Word `json:"end"`
}

type functionJSON struct {
	Start    snapshot.Word   `json:"start"`
	End      snapshot.Word   `json:"end"`
	Name     string          `json:"name"`
	Evidence Evidence        `json:"evidence"`
	Entries  []snapshot.Word `json:"entries,omitempty"`
	Reached  bool            `json:"reached"`
}

type tableJSON struct {
	Site     snapshot.Word   `json:"site"`
	Register string          `json:"register,omitempty"`
	Targets  []snapshot.Word `json:"targets"`
	Reached  bool            `json:"reached"`
}

type runJSON struct {
	Targets int             `json:"targets"`
	Missed  []snapshot.Word `json:"missed"`
}

func words(addrs []uint32) []snapshot.Word {
	all := make([]snapshot.Word, len(addrs))
	for i, addr := range addrs {
		all[i] = snapshot.Word(addr)
	}
	return all
}

// WriteJSON writes the report as one object.
func (r Report) WriteJSON(w io.Writer) error {
	out := struct {
		Version   int                       `json:"schema_version"`
		Functions []functionJSON            `json:"functions"`
		Tables    []tableJSON               `json:"jump_tables"`
		Routines  map[Routine]snapshot.Word `json:"routines"`
		Data      []rangeJSON               `json:"data"`
		Run       *runJSON                  `json:"run,omitzero"`
		Lacks     *[]Lack                   `json:"lacks,omitzero"`
	}{Version: 1, Routines: map[Routine]snapshot.Word{}, Lacks: r.Lacks}
	names := r.Names()
	for _, f := range r.Functions {
		out.Functions = append(out.Functions,
			functionJSON{snapshot.Word(f.Start), snapshot.Word(f.End), NameOf(names, f.Start), f.Evidence, words(f.Entries), f.Reached})
	}
	for _, t := range r.Tables {
		table := tableJSON{Site: snapshot.Word(t.Site), Targets: words(t.Targets), Reached: t.Reached}
		if t.Index != flow.None {
			table.Register = fmt.Sprintf("r%d", t.Index)
		}
		out.Tables = append(out.Tables, table)
	}
	for routine, addr := range r.Routines {
		out.Routines[routine] = snapshot.Word(addr)
	}
	for _, d := range r.Data {
		out.Data = append(out.Data, rangeJSON{snapshot.Word(d.Start), snapshot.Word(d.End)})
	}
	if r.Run != nil {
		out.Run = &runJSON{r.Run.Targets, words(r.Run.Missed)}
	}
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), out, json.Deterministic(true))
}

// WriteText writes a summary, and all that a recompiler's list lacks.
func (r Report) WriteText(w io.Writer) {
	evidence, reached, targets := map[Evidence]int{}, 0, 0
	for _, f := range r.Functions {
		evidence[f.Evidence]++
		if f.Reached {
			reached++
		}
	}
	for _, t := range r.Tables {
		targets += len(slices.Compact(slices.Sorted(slices.Values(t.Targets))))
	}
	fmt.Fprintf(w, "%s:", term.Counted(len(r.Functions), "function"))
	separator := " "
	for _, e := range []Evidence{Declared, Called, Pointer, Position, Run, Import} {
		if evidence[e] > 0 {
			fmt.Fprintf(w, "%s%s %d", separator, e, evidence[e])
			separator = ", "
		}
	}
	fmt.Fprintf(w, ".\n%s with %s, and %s of data in code.\n",
		term.Counted(len(r.Tables), "jump table"), term.Counted(targets, "target"), term.Counted(len(r.Data), "range"))
	for _, routine := range slices.Sorted(maps.Keys(r.Routines)) {
		fmt.Fprintf(w, "  %-13s 0x%08X\n", routine, r.Routines[routine])
	}
	if r.Run != nil {
		fmt.Fprintf(w, "The run reached %s and %s of calls and jumps, of which %d were known without it.\n",
			term.Counted(reached, "function"), term.Counted(r.Run.Targets, "target"), r.Run.Targets-len(r.Run.Missed))
	}
	if r.Lacks != nil {
		r.writeLacks(w)
	}
}

func (r Report) writeLacks(w io.Writer) {
	if len(*r.Lacks) == 0 {
		fmt.Fprintln(w, "The list lacks nothing.")
		return
	}
	fmt.Fprintln(w, "The list lacks, or has wrong:")
	names := r.Names()
	for _, l := range *r.Lacks {
		reached := ""
		if l.Reached {
			reached = "; reached"
		}
		fmt.Fprintf(w, "  0x%08X %s: %s%s\n", uint32(l.Addr), term.Plain(NameOf(names, uint32(l.Addr))), explanations[l.Kind], reached)
	}
}
