package command

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/instrument"
	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/term"
	"github.com/xeparity/xeparity/harness/internal/until"
)

// shimFlags are those of every command that may instrument a title.
type shimFlags struct {
	Skip       []string `placeholder:"EXPORT,..." help:"Leave these out of an instrumented title's log."`
	Unbuffered bool     `help:"Have an instrumented title print each record at once, so that a crash loses none. Slower."`
}

// options is for a title that is to run up to a point.
func (f shimFlags) options(point until.Point) (instrument.Options, error) {
	o := instrument.Options{Skip: f.Skip, Unbuffered: f.Unbuffered, FlushAt: point.Export}
	for _, name := range f.Skip {
		switch _, ok := abi.ByName(name); {
		case !ok:
			return o, fmt.Errorf("--skip: there is no export %q", name)
		case name == point.Export:
			return o, fmt.Errorf("--skip: --until needs the calls of %s", name)
		}
	}
	return o, nil
}

type instrumentCmd struct {
	Guest     string            `arg:"" type:"input" help:"A title in any form, or a .s source."`
	Out       string            `short:"o" required:"" type:"output" placeholder:"FILE.xex|DIR" help:"Write the executable alone, or a folder with its DLLs and all its other files."`
	Functions instrument.Window `placeholder:"FROM:TO" help:"Also log the title's own calls and returns, between these two counts of import calls."`
	LogFile   string            `placeholder:"PATH" help:"Have the title write to this file, such as cache:\\calls.log, not to its debug output."`
	shimFlags
	updateFlags
}

func (c *instrumentCmd) Run(env *Env) error {
	options, err := c.options(until.Point{})
	if err != nil {
		return err
	}
	options.Functions, options.File = c.Functions, c.LogFile
	guest, err := c.openUpdated(env, c.Guest)
	if err != nil {
		return err
	}
	defer guest.Close()
	title, files, err := instrument.Files(guest, options)
	if err != nil {
		return err
	}
	if !strings.EqualFold(filepath.Ext(c.Out), ".xex") {
		return extract(env, c.Out, files)
	}
	if n := len(title.DLLs); n > 0 {
		fmt.Fprintf(env.Stderr, "%s: the calls of %s beside it are logged only if -o names a folder\n", program, term.Counted(n, "DLL"))
	}
	file, err := title.Encode()
	if err != nil {
		return err
	}
	return env.Write(outfile.Bytes(c.Out, file))
}
