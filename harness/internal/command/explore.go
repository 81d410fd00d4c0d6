package command

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/explore"
	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/term"
)

type exploreCmd struct {
	Schedules Count  `default:"1000" placeholder:"N" help:"How many schedules to try, in all shards together."`
	Shard     shard  `default:"1/1" placeholder:"I/N" help:"Try only the I-th of N equal parts."`
	Out       string `short:"o" aliases:"rules-out" type:"output" placeholder:"FILE" help:"Write what varies with scheduling alone, as a rules file for diff-events."`
	Noise     Count  `default:"64" placeholder:"N" help:"How many schedules' event logs to compare for that."`
	runFlags
	engineFlags
}

// shard is part I of N. Part 0 is part N, so a matrix may count from either 0 or 1.
type shard struct{ part, parts uint64 }

// UnmarshalText parses I/N.
func (s *shard) UnmarshalText(text []byte) error {
	part, parts, _ := strings.Cut(string(text), "/")
	var errs [2]error
	s.part, errs[0] = strconv.ParseUint(part, 10, 32)
	s.parts, errs[1] = strconv.ParseUint(parts, 10, 32)
	if cmp.Or(errs[:]...) != nil || s.parts == 0 || s.part > s.parts {
		return fmt.Errorf("%q is not a part such as 1/4 or 4/4", text)
	}
	return nil
}

func (c *exploreCmd) Run(env *Env) error {
	engine, err := c.engine(env)
	if err != nil {
		return err
	}
	t, err := c.open(env)
	if err != nil {
		return err
	}
	defer t.Close()
	options := explore.Options{
		Config: func() emu.Config { return t.config(engine, nil) }, Limit: t.limit(), Seed: c.Seed,
		Schedules: uint64(c.Schedules), Shard: c.Shard.part, Shards: c.Shard.parts,
	}
	if options.Size() == 0 {
		return errors.New("that leaves no schedule to try")
	}
	if err := env.ExpectToWrite(c.Out); err != nil {
		return err
	}
	bar := env.Progress("Trying schedules", int64(options.Size()))
	defer bar.Close()
	options.Progress = bar.Add
	e, err := explore.New(env.Context, t.Guest, options)
	switch {
	case err != nil:
		return err
	case e.Failed():
		bar.Close()
		c.printFinding(env, "with no search", &explore.Finding{Outcome: e.Reference}, c.scheduleFlag())
		return exit(exitFinding)
	case e.Reference.Kind == kernel.Budget && c.Limit == nil:
		return fmt.Errorf("%w\n%s", errEndless, e.Reference.Details)
	}
	finding, err := e.Search(env.Context)
	if err != nil {
		return err
	}
	noise, err := e.Noise(env.Context, min(uint64(c.Noise), options.Size()))
	if bar.Close(); err != nil {
		return err
	}
	return c.conclude(env, e, cmp.Or(finding, noise.Finding), noise, options.Size())
}

func (c *exploreCmd) conclude(env *Env, e *explore.Explorer, f *explore.Finding, noise *explore.Noise, tried uint64) error {
	if !c.Quiet || f != nil {
		fmt.Fprintf(env.Stdout, "reference: %s\n", e.Reference.Summary)
	}
	switch {
	case f == nil && !c.Quiet:
		accesses, calls := e.Sites()
		fmt.Fprintf(env.Stdout, "%s in %s, with preemptions drawn from %d shared accesses and %d kernel calls\n", env.Style.Good("no change"), term.Counted(tried, "schedule"), accesses, calls)
	case f == nil:
	case f.Seed != 0:
		c.printFinding(env, fmt.Sprint("under seed ", f.Seed), f, fmt.Sprint(" --seed ", f.Seed))
	default:
		c.printFinding(env, fmt.Sprintf("in schedule %d, shrunk to %s", f.Number, term.Counted(len(f.Places), "preemption")), f, " --schedule "+f.Schedule.String())
	}
	if err := c.reportNoise(env, noise); err != nil || f == nil {
		return err
	}
	return exit(exitFinding)
}

func (c *exploreCmd) printFinding(env *Env, how string, f *explore.Finding, scheduleFlag string) {
	fmt.Fprintf(env.Stdout, "%s %s\n", env.Style.Bad("FOUND"), how)
	for _, place := range f.Places {
		fmt.Fprintf(env.Stdout, "  %s\n", place)
	}
	if f.Reliefs > 0 {
		fmt.Fprintf(env.Stdout, "  and %s, for a thread that had waited too long\n", term.Counted(f.Reliefs, "forced turn"))
	}
	summary := f.Summary
	if f.Kind == kernel.Budget {
		summary = fmt.Sprintf("still running after %d instructions", f.Count)
		scheduleFlag += fmt.Sprintf(" -n %d --hang-report", f.Count)
	} else if c.Limit != nil {
		scheduleFlag += fmt.Sprint(" -n ", *c.Limit)
	}
	fmt.Fprintf(env.Stdout, "outcome: %s\n%sreplay: %s\n", summary, f.Details, term.Plain(c.replayCommand(env)+scheduleFlag))
}

// scheduleFlag gives the reference's schedule.
func (c *exploreCmd) scheduleFlag() string {
	switch {
	case c.Schedule != nil:
		return " --schedule " + c.Schedule.String()
	case c.Seed != 0:
		return fmt.Sprint(" --seed ", c.Seed)
	}
	return ""
}

// replayCommand has every flag that shapes a run or its names, but for its schedule and its length.
func (c *exploreCmd) replayCommand(env *Env) string {
	words := []string{program, "exec", shellWord(env.Name(c.Guest))}
	for _, flag := range []struct{ name, value string }{
		{"engine", c.Engine}, {"cache-dir", env.Name(c.CacheDir)}, {"map", env.Name(c.Map)},
		{"unimplemented", strings.TrimPrefix(c.Unimplemented, "stop")},
	} {
		if flag.value != "" {
			words = append(words, "--"+flag.name, shellWord(flag.value))
		}
	}
	if c.ForceMap {
		words = append(words, "--force-map")
	}
	return strings.Join(words, " ")
}

// shellWord quotes a word for a POSIX shell, if it needs it.
func shellWord(word string) string {
	if regexp.MustCompile(`^[\w./:@%+=,-]+$`).MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func (c *exploreCmd) reportNoise(env *Env, noise *explore.Noise) error {
	var text bytes.Buffer
	fmt.Fprintf(&text, "# What varies in the event log with scheduling alone, over %s: %s.\n", term.Counted(noise.Compared, "schedule"), term.Counted(len(noise.Rules), "rule"))
	for _, note := range noise.Notes {
		fmt.Fprintf(&text, "# %s\n", note)
	}
	if err := noise.Rules.Write(&text); err != nil {
		return err
	}
	if !c.Quiet && noise.Compared > 0 {
		fmt.Fprint(env.Stdout, term.Lines(text.String()))
	}
	if c.Out == "" {
		return nil
	}
	return env.Write(outfile.Bytes(c.Out, text.Bytes()))
}
