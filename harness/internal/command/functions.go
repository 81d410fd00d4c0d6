package command

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/explain"
	"github.com/xeparity/xeparity/harness/internal/functions"
	"github.com/xeparity/xeparity/harness/internal/outfile"
)

type functionsCmd struct {
	runFlags
	JSON        bool   `name:"json" help:"Print every function and jump table, as one JSON object."`
	XenonRecomp string `name:"xenonrecomp" type:"output" placeholder:"FILE" help:"Write XenonRecomp's TOML file."`
	ReXGlue     string `name:"rexglue" type:"output" placeholder:"FILE" help:"Write ReXGlue's TOML file."`
	Check       string `type:"input" placeholder:"FILE" help:"Say what a recompiler's list of functions lacks, and exit 1 if it lacks any."`
}

func (c *functionsCmd) Run(env *Env) error {
	t, err := c.open(env)
	if err != nil {
		return err
	}
	defer t.Close()
	var list []uint32
	if c.Check != "" {
		if list, err = functions.ReadList(c.Check); err != nil {
			return err
		}
	}
	var r functions.Report
	if r.Program, err = functions.Find(t.Image); err != nil {
		return err
	}
	if c.Limit != nil && *c.Limit > 0 {
		if err := c.addRun(t, &r); err != nil {
			return err
		}
	}
	if err := c.writeTOML(t, r.Program); err != nil {
		return err
	}
	if list != nil {
		r.Lacks = new(r.Check(list))
	}
	if c.JSON {
		err = r.WriteJSON(env.Stdout)
	} else {
		r.WriteText(env.Stdout)
	}
	if err == nil && list != nil && len(*r.Lacks) > 0 {
		return exit(exitFinding)
	}
	return err
}

// runForCoverage runs a machine and says how it stopped. However that was, what it reached is still true.
func (t *title) runForCoverage(m *emu.Machine) error {
	stop, err := m.Run(t.env.Context, t.limit())
	if err == nil && (!t.flags.Quiet || stop.Final() && stop.Kind != kernel.Exit) {
		fmt.Fprintf(t.env.Stderr, "stopped: %s\n", explain.New(m).Stop(stop))
	}
	return err
}

func (c *functionsCmd) addRun(t *title, r *functions.Report) error {
	reach := functions.NewReach(t.Image)
	m, err := t.Boot(t.config(reach.Engine, nil))
	if err != nil {
		return err
	}
	defer m.Close()
	if err := t.runForCoverage(m); err != nil {
		return err
	}
	r.Run = new(functions.Tally)
	r.Program, *r.Run, err = reach.Complete(r.Program)
	return err
}

func (c *functionsCmd) writeTOML(t *title, p *functions.Program) error {
	var files []outfile.File
	for _, format := range []struct {
		path  string
		write func(io.Writer, functions.Project)
	}{{c.XenonRecomp, p.WriteXenonRecomp}, {c.ReXGlue, p.WriteReXGlue}} {
		if format.path == "" {
			continue
		}
		executable := t.Path
		if !t.recompilerCanRead() {
			plain, err := t.Image.Plain()
			if err != nil {
				return fmt.Errorf("%s: a recompiler needs a XEX file: %w", t.Path, err)
			}
			executable = strings.TrimSuffix(format.path, filepath.Ext(format.path)) + ".plain.xex"
			files = append(files, outfile.Bytes(executable, plain))
		}
		executable, err := relativeTo(filepath.Dir(format.path), executable)
		if err != nil {
			return fmt.Errorf("%s: %w", format.path, err)
		}
		files = append(files, outfile.File{Path: format.path, Write: func(w io.Writer) error {
			format.write(w, functions.Project{Executable: executable, Self: filepath.Base(format.path)})
			return nil
		}})
	}
	return t.env.Write(files...)
}

// recompilerCanRead reports whether the guest is a XEX file of its own, as it was
// analysed, and not under the devkit's key, which XenonRecomp does not know.
func (t *title) recompilerCanRead() bool {
	return t.Image.Format == image.XEX && filepath.Base(t.Path) == t.Name && t.Update == nil && t.Image.Packaging.Encryption != "devkit"
}

// relativeTo returns the way from a folder to a file, with forward slashes.
func relativeTo(dir, path string) (_ string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	path, err = filepath.Rel(dir, path)
	return filepath.ToSlash(path), err
}
