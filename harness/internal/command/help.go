package command

import (
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/alecthomas/kong"
)

const (
	program   = "xeparity"
	helpWidth = 80
)

// version is set by "make dist". Other builds know theirs from the Go tool.
var version string

func printVersion(w io.Writer) {
	v := version
	if info, ok := debug.ReadBuildInfo(); ok && v == "" {
		v = info.Main.Version
	}
	fmt.Fprintf(w, "%s %s %s/%s\n", program, v, runtime.GOOS, runtime.GOARCH)
}

func printOverview(w io.Writer) {
	fmt.Fprint(w, "xeparity finds the first place where two Xbox 360 emulators part ways.\n\n",
		"Usage: xeparity COMMAND [flags]\n\n")
	for _, r := range table() {
		fmt.Fprintf(w, "  %s\n%s      $ %s\n", r.name, wrap(r.help, "      "), r.example)
	}
	fmt.Fprint(w, "\nExit codes: 0 no divergence; 1 a divergence, a failed test or a guest's fault;\n",
		"2 STOP, the two sides did not start equal; 3 a wrong call or unreadable input.\n\n",
		"'xeparity COMMAND --help' lists a command's flags. --version prints the version.\n")
}

func printHelp(w io.Writer, r row) {
	usage, options := describe(r)
	fmt.Fprintf(w, "Usage: %s\n\n%s\n", usage, wrap(r.help+" "+r.detail, ""))
	for _, o := range options {
		fmt.Fprintf(w, "  %s\n%s", o.spelling, wrap(o.help, "      "))
	}
	fmt.Fprintf(w, "\nExample:\n  %s\n", r.example)
}

// option is an argument or a flag, as the help and the manual show it.
type option struct{ spelling, help string }

func describe(r row) (usage string, options []option) {
	model := newParser(r).Model
	usage = model.Name
	for _, arg := range model.Positional {
		name := strings.ToUpper(arg.Name)
		if arg.IsCumulative() {
			name += "..."
		}
		options = append(options, option{name, arg.Help})
		if !arg.Required {
			name = "[" + name + "]"
		}
		usage += " " + name
	}
	optional := ""
	for _, flag := range model.Flags {
		if flag.Hidden {
			continue
		}
		o := describeFlag(flag)
		options = append(options, o)
		if flag.Required {
			usage += " " + o.spelling[max(0, strings.Index(o.spelling, "--")):]
		} else {
			optional = " [flags]"
		}
	}
	return usage + optional, options
}

func describeFlag(flag *kong.Flag) option {
	o := option{"--" + flag.Name, flag.Help}
	if flag.Short != 0 {
		o.spelling = fmt.Sprintf("-%c, %s", flag.Short, o.spelling)
	}
	if !flag.IsBool() {
		placeholder := flag.PlaceHolder
		if placeholder == "" {
			placeholder = strings.ToUpper(flag.Name)
		}
		o.spelling += " " + placeholder
	}
	if flag.Default != "" {
		o.help += " Default: " + flag.Default + "."
	}
	for _, alias := range flag.Aliases {
		o.help += " Also --" + alias + "."
	}
	for _, name := range flag.Envs {
		o.help += " Variable: " + name + "."
	}
	return o
}

// wrap breaks text into indented lines, each with its line end.
func wrap(text, indent string) string {
	var b strings.Builder
	line := ""
	for word := range strings.FieldsSeq(text) {
		if line != "" && len(indent)+len(line)+len(word) >= helpWidth {
			b.WriteString(indent + line[1:] + "\n")
			line = ""
		}
		line += " " + word
	}
	if line != "" {
		b.WriteString(indent + line[1:] + "\n")
	}
	return b.String()
}
