package command

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/kong"
)

// parser reads the arguments of one command. Building it costs as much as
// running a small guest, so only the called command's is built, and idle
// ones are kept.
type parser struct {
	*kong.Kong
	flags runner // what kong fills in

	// For the call in hand.
	env             *Env
	inputs, outputs []string
	report          string
}

// idleParsers holds a *sync.Pool for each command's name.
var idleParsers sync.Map

func newParser(r row) *parser {
	p := &parser{flags: r.new()}
	p.Kong = kong.Must(p.flags, kong.Name(program+" "+r.name), kong.NoDefaultHelp(),
		kong.NamedMapper("input", p.pathMapper(&p.inputs)),
		kong.NamedMapper("output", p.pathMapper(&p.outputs)),
		kong.NamedMapper("report", kong.MapperFunc(p.reportMapper)),
		kong.Resolvers(kong.ResolverFunc(p.variable)))
	for _, flag := range p.Model.Flags {
		flag.Tag.Envs = nil // or kong would read the process's variables
	}
	return p
}

// parse fills in a new struct of the row's command from args and env.
func parse(r row, args []string, env *Env) (runner, error) {
	entry, _ := idleParsers.LoadOrStore(r.name, new(sync.Pool))
	idle, _ := entry.(*sync.Pool)
	p, ok := idle.Get().(*parser)
	if !ok {
		p = newParser(r)
	}
	defer idle.Put(p)
	p.env, p.inputs, p.outputs, p.report = env, nil, nil, ""
	for _, flag := range p.Model.Flags {
		flag.Set = false // kong resets the values, but not this
	}
	for _, arg := range p.Model.Positional {
		arg.Set = false
	}
	if _, err := p.Parse(args); err != nil {
		return nil, fmt.Errorf("%w\nSee '%s %s --help'", err, program, r.name)
	}
	cmd := r.new()
	reflect.ValueOf(cmd).Elem().Set(reflect.ValueOf(p.flags).Elem())
	env.Protect(p.inputs...)
	env.outputs = p.outputs
	return cmd, cmp.Or(env.CheckOutputs(p.outputs...), checkReportName(p.report))
}

// pathMapper decodes a path, or a list of them, and adds each to seen.
func (p *parser) pathMapper(seen *[]string) kong.MapperFunc {
	return func(ctx *kong.DecodeContext, target reflect.Value) error {
		for {
			var path string
			if err := ctx.Scan.PopValueInto("path", &path); err != nil {
				return err
			}
			path = p.env.Path(path)
			if path != "" {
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

// reportMapper decodes the path of an output whose extension chooses a report's format.
func (p *parser) reportMapper(ctx *kong.DecodeContext, target reflect.Value) error {
	err := p.pathMapper(&p.outputs)(ctx, target)
	p.report = target.String()
	return err
}

func checkReportName(path string) error {
	extension := filepath.Ext(path)
	if !slices.Contains([]string{"", ".md", ".markdown", ".txt", ".json", ".html", ".htm"}, strings.ToLower(extension)) {
		return fmt.Errorf("%s: there is no %s report; name a .md, .html or .json file", path, extension)
	}
	return nil
}

// variable gives a flag the value of its environment variable, or nil.
func (p *parser) variable(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	for _, name := range flag.Envs {
		if value := p.env.Getenv(name); value != "" {
			return value, nil
		}
	}
	return nil, nil
}
