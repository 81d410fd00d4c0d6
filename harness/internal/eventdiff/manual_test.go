package eventdiff

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestManualListsTheRulesAndNamedCalls(t *testing.T) {
	page, err := os.ReadFile("../../../docs/events.md")
	if err != nil {
		t.Fatal(err)
	}
	for rule := range meanings {
		want := fmt.Sprintf("| `%s` |", rule)
		if calls := namedCalls[rule]; calls != nil {
			want += " `" + strings.Join(calls, "`, `") + "` |"
		}
		if !strings.Contains(string(page), want) {
			t.Errorf("docs/events.md lacks the row\n%s", want)
		}
	}
}
