package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/term"
)

func dispatch(args []string, env *Env) (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = panicError{v, debug.Stack()}
		}
	}()
	if len(args) == 0 {
		printOverview(env.Stderr)
		return exit(exitTrouble)
	}
	name, args := args[0], args[1:]
	switch {
	case name == "--version" || name == "version":
		printVersion(env.Stdout)
		return nil
	case (name == "help" || isHelpFlag(name)) && len(args) == 0:
		printOverview(env.Stdout)
		return nil
	case name == "help" || isHelpFlag(name):
		name, args = args[0], []string{"--help"}
	}
	r, ok := lookup(name)
	if !ok {
		return fmt.Errorf("unknown command %q\nSee '%s --help'", name, program)
	}
	if slices.ContainsFunc(args, isHelpFlag) {
		printHelp(env.Stdout, r)
		return nil
	}
	cmd, err := parse(r, args, env)
	if err != nil {
		return err
	}
	env.command = cmd
	return cmd.Run(env)
}

func isHelpFlag(arg string) bool { return arg == "-h" || arg == "--help" }

// conclude turns a command's result into an exit code, saying why if need be.
func conclude(err error, stderr io.Writer) int {
	var code exitError
	switch {
	case err == nil:
		return exitOK
	case errors.As(err, &code):
		return int(code)
	case errors.Is(err, context.Canceled):
		err = errInterrupted
	}
	fmt.Fprintf(stderr, "%s: %s\n", program, term.Lines(err.Error()))
	return exitTrouble
}
