// Package command is the one table of xeparity's commands, which serves both
// the binary and scenarios. Each command is a kong struct in a file of its own,
// and adds its row to the table from there.
//
// A string or []string field tagged type:"input" or type:"output" is a path. It
// is resolved against the working folder, and an output that names an input is
// refused before the command runs. An env:"NAME" tag reads the Env's variables.
package command

import (
	"maps"
	"slices"
	"sync"
)

// runner is a command's struct, with its flags filled in.
type runner interface {
	// Run returns nil for exit 0, an exitError for a verdict, and any other
	// error for exit 3.
	Run(env *Env) error
}

// row describes one command.
type row struct {
	name    string
	help    string // one sentence
	detail  string // more for the command's own help, if needed
	example string // a whole command line, which a test parses
	new     func() runner

	parsers *sync.Pool
}

var table = map[string]row{}

func register(r row) {
	r.parsers = new(sync.Pool)
	table[r.name] = r
}

func sortedRows() []row {
	var rows []row
	for _, name := range slices.Sorted(maps.Keys(table)) {
		rows = append(rows, table[name])
	}
	return rows
}
