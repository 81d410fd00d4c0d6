package scenario

import (
	"context"
	"io"
)

// DefaultBudget is how many instructions a guest may run in a scenario, unless
// its command line gives -n.
const DefaultBudget = 50_000_000

// Call is one xeparity line of a scenario.
type Call struct {
	Context context.Context
	Args    []string
	Dir     string
	Getenv  func(string) string
	// Environ lists the variables as NAME=value.
	Environ        func() []string
	Stdout, Stderr io.Writer

	// Engine returns this pass's default engine. A scenario in which nothing
	// asks for it needs no pass for the other engine.
	Engine func() string
	// Comparisons is shared by all the passes of the scenario.
	Comparisons *Comparisons
	// Origin says where the file at path stands in the scenario: the txtar
	// file's name, and the number of lines before the file's first. It returns
	// "" for a file that did not come from there.
	Origin func(path string) (txtar string, linesBefore int)
}
