package command

import (
	"strings"
	"testing"

	"github.com/xeparity/xeparity/harness/internal/scenario"
)

type brokenCmd struct{}

func (*brokenCmd) Run(*Env) error { panic("planted") }

// Go's own exit code for a panic is 2, which here would mean STOP.
func TestPanicIsAnInternalError(t *testing.T) {
	register(row{name: "broken", new: func() runner { return new(brokenCmd) }})
	defer delete(table, "broken")

	var stderr strings.Builder
	if code := conclude(dispatch([]string{"broken"}, &Env{}), &stderr); code != exitTrouble || !strings.Contains(stderr.String(), "internal error: planted") {
		t.Errorf("exit %d with %q", code, stderr.String())
	}
	if _, err := inScenario(&scenario.Call{Args: []string{"broken"}}); err == nil {
		t.Error("a scenario could take the panic for an expected failure")
	}
}
