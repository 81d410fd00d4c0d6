package command

import (
	"fmt"
	"reflect"

	"github.com/alecthomas/kong"
)

// newParser builds the parser of one command only, which keeps a call cheap.
func newParser(r row, cmd runner, options ...kong.Option) *kong.Kong {
	return kong.Must(cmd, append(options, kong.Name(program+" "+r.name), kong.NoDefaultHelp())...)
}

// parse fills in a new struct of the row's command from args and env.
func parse(r row, args []string, env *Env) (runner, error) {
	var outputs []string
	cmd := r.new()
	parser := newParser(r, cmd,
		kong.NamedMapper("input", pathMapper(env, &env.inputs)),
		kong.NamedMapper("output", pathMapper(env, &outputs)),
		kong.Resolvers(variableResolver(env)))
	for _, flag := range parser.Model.Flags {
		flag.Tag.Envs = nil // or kong would read the process's variables
	}
	if _, err := parser.Parse(args); err != nil {
		return nil, fmt.Errorf("%w\nSee '%s %s --help'", err, program, r.name)
	}
	return cmd, env.CheckOutputs(outputs...)
}

// pathMapper decodes a path, or a list of them, and adds each to seen.
func pathMapper(env *Env, seen *[]string) kong.MapperFunc {
	return func(ctx *kong.DecodeContext, target reflect.Value) error {
		for {
			var path string
			if err := ctx.Scan.PopValueInto("path", &path); err != nil {
				return err
			}
			if path = env.Path(path); path != "" {
				*seen = append(*seen, path)
			}
			if target.Kind() != reflect.Slice {
				target.SetString(path)
				return nil
			}
			target.Set(reflect.Append(target, reflect.ValueOf(path)))
			if ctx.Value.Flag != nil || !ctx.Scan.Peek().IsValue() {
				return nil
			}
		}
	}
}

func variableResolver(env *Env) kong.ResolverFunc {
	return func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		for _, name := range flag.Envs {
			if value := env.Getenv(name); value != "" {
				return value, nil
			}
		}
		return nil, nil
	}
}
