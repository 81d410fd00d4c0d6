package command

import (
	"strings"
	"testing"

	"github.com/xeparity/xeparity/harness/internal/scenario"
)

// Go's own exit code for a panic is 2, which here would mean STOP.
func TestPanicIsAnInternalError(t *testing.T) {
	args, broken := []string{"exec", "guest.s"}, func(string) string { panic("planted") }

	var stderr strings.Builder
	if code := conclude(dispatch(args, &Env{Getenv: broken}), &stderr); code != exitTrouble || !strings.Contains(stderr.String(), "internal error: planted") {
		t.Errorf("exit %d with %q", code, stderr.String())
	}
	if _, err := new(Suite).runLine(&scenario.Call{Args: args, Getenv: broken}); err == nil {
		t.Error("a scenario could take the panic for an expected failure")
	}
}
