package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xeparity/xeparity/harness/internal/term"
)

// MaxBaseline bounds the report that is read as a baseline.
const MaxBaseline = 256 << 20

// Baseline is an earlier report, whose findings are no longer failures.
type Baseline struct{ parts map[string]standing }

// ParseBaseline reads a JSON report that has the part with that key. path is for errors.
func ParseBaseline(path string, data []byte, part string) (*Baseline, error) {
	var report struct {
		Standing map[string]standing `json:"standing"`
	}
	if err := json.Unmarshal(data, &report, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, fmt.Errorf("%s is no JSON report: %w", path, err)
	}
	if _, ok := report.Standing[part]; !ok {
		return nil, fmt.Errorf("%s has no %s.%s: a baseline is a JSON report that this command wrote with --out", path, standingKey, part)
	}
	return &Baseline{report.Standing}, nil
}

// Judge prints how the parts stand against the baseline, and reports whether any is worse.
func (b *Baseline) Judge(w io.Writer, style term.Style, parts []Part) (worse bool) {
	var all change
	for _, p := range parts {
		c := b.change(p)
		all = change{slices.Concat(all.worse, c.worse), slices.Concat(all.known, c.known), all.gone + c.gone, all.gained + c.gained}
	}
	gain := fmt.Sprintf("%s gone, %d still there, %s more matched.", term.Counted(all.gone, "finding"), len(all.known), term.Counted(all.gained, "event"))
	if len(all.worse) == 0 {
		fmt.Fprintf(w, "\n%s\n", style.Good("No worse than the baseline: "+gain))
		return false
	}
	fmt.Fprintf(w, "\n%s\n", style.Bad(fmt.Sprintf("WORSE than the baseline: %s; %s", term.Counted(len(all.worse), "new finding"), gain)))
	for _, f := range all.worse[:min(len(all.worse), briefDifferences)] {
		fmt.Fprintln(w, " ", brief(f.Title))
	}
	printMore(w, len(all.worse)-briefDifferences)
	return true
}
