package command

import (
	"errors"
	"fmt"
)

// The exit codes.
const (
	exitOK      = 0
	exitFinding = 1 // a divergence, a failed test, or a guest that went wrong
	exitStop    = 2 // the two sides did not start equal, and nothing else
	exitTrouble = 3 // a wrong call, unreadable input, or an internal error
)

// exitError ends a command that has already printed its verdict.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// exit returns what Run must return for the process to exit with code.
func exit(code int) error {
	if code == exitOK {
		return nil
	}
	return exitError(code)
}

// errEndless is what a command returns, wrapped or not, when a guest uses up
// Env.Budget. It fails the scenario whatever exit code the line expects.
var errEndless = errors.New("the guest did not end within a scenario's default budget; give -n to allow it more, or to stop it on purpose")

var errInterrupted = errors.New("interrupted")

// panicError is a bug in xeparity, caught so that it cannot exit as a STOP.
type panicError struct {
	value any
	stack []byte
}

func (e panicError) Error() string { return fmt.Sprintf("internal error: %v\n\n%s", e.value, e.stack) }
