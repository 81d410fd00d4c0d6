package command

import (
	"github.com/xeparity/xeparity/emu/textfile"
	"github.com/xeparity/xeparity/harness/internal/junit"
	"github.com/xeparity/xeparity/harness/internal/report"
)

// junitFlags are those of a command whose results a CI service can list.
type junitFlags struct {
	JUnit string `name:"junit" type:"output" placeholder:"FILE" help:"Also write the results as JUnit XML."`
}

// ciFlags are those of a command that compares.
type ciFlags struct {
	Baseline string `type:"input" placeholder:"FILE" help:"Fail only on what is worse than in this earlier JSON report."`
	junitFlags

	baseline *report.Baseline
}

// prepare refuses, before a long comparison, what conclude would. The baseline must have the named part.
func (f *ciFlags) prepare(env *Env, part string) error {
	if err := env.ExpectToWrite(f.JUnit); err != nil || f.Baseline == "" {
		return err
	}
	data, err := textfile.Read(f.Baseline, report.MaxBaseline)
	if err == nil {
		f.baseline, err = report.ParseBaseline(f.Baseline, textfile.Clean(data), part)
	}
	return err
}

// conclude follows a comparison's summary, and gives the command's exit.
func (f *ciFlags) conclude(env *Env, code int, parts ...report.Part) error {
	if err := env.Write(junit.Files(f.JUnit, report.Suites(parts, f.baseline)...)...); err != nil {
		return err
	}
	if f.baseline == nil || code > exitFinding {
		return exit(code)
	}
	if f.baseline.Judge(env.Stdout, env.Style, parts) {
		return exit(exitFinding)
	}
	return nil
}
