package eventdiff

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestManualListsTheRules(t *testing.T) {
	page, err := os.ReadFile("../../../docs/events.md")
	if err != nil {
		t.Fatal(err)
	}
	for rule := range meanings {
		want := fmt.Sprintf("| `%s` |", rule)
		if !strings.Contains(string(page), want) {
			t.Errorf("docs/events.md lacks the row\n%s", want)
		}
	}
}
