package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/xeparity/xeparity/harness/internal/statediff"
)

func TestPageBoundsEachClass(t *testing.T) {
	flood := slices.Repeat([]statediff.Finding{{Class: statediff.Structural}}, pageRows+5)
	r := &statediff.Result{Findings: append(flood, statediff.Finding{Class: statediff.Content})}
	var page strings.Builder
	if err := State(r).HTML(&page); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{
		`<tr class="sigma-structural">`: pageRows, `<tr class="gamma-kernel-content">`: 1, "lists 2001 of 2006": 1,
	} {
		if got := strings.Count(page.String(), text); got != want {
			t.Errorf("the page has %s %d times, want %d", text, got, want)
		}
	}
}
