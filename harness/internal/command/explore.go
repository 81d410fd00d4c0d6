package command

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/jit"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/explore"
	"github.com/xeparity/xeparity/harness/internal/outfile"
)

type exploreCmd struct {
	Schedules Count  `default:"1000" placeholder:"N" help:"How many schedules to try, in all shards together."`
	Shard     shard  `default:"1/1" placeholder:"I/N" help:"Try only the I-th of N equal parts."`
	Out       string `short:"o" aliases:"rules-out" type:"output" placeholder:"FILE" help:"Write what varies with scheduling alone, as a rules file for diff-events."`
	Noise     Count  `default:"64" placeholder:"N" help:"How many schedules' event logs to compare for that."`
	outputFlags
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
	var pool jit.Pool
	defer pool.Close()
	engine, err := c.pooledEngine(env, &pool)
	if err != nil {
		return err
	}
	t, err := c.openTitle(env)
	if err != nil {
		return err
	}
	defer t.Close()
	options := explore.Options{
		Config: func() emu.Config { return t.config(engine, nil) }, Limit: t.limit(), Until: c.Until, Seed: c.Seed, IgnoreOutput: c.IgnoreOutput,
		Schedules: uint64(c.Schedules), Shard: c.Shard.part, Shards: c.Shard.parts,
	}
	if options.Size() == 0 {
		return errors.New("that leaves no schedule to try")
	}
	if err := env.ExpectToWrite(c.Out); err != nil {
		return err
	}
	bar := env.Progress("Trying schedules", int64(options.Size()))
	options.Progress = bar.Add
	r, err := c.search(env, t, options)
	bar.Close()
	if err != nil {
		return err
	}
	r.Summary(env.Stdout, env.Style)
	if c.Out != "" && !r.Failed() {
		if err := env.Write(outfile.Bytes(c.Out, r.Noise.Text())); err != nil {
			return err
		}
	}
	if r.Found() {
		return exit(exitFinding)
	}
	return nil
}

func (c *exploreCmd) search(env *Env, t *title, options explore.Options) (r explore.Report, err error) {
	r = explore.Report{Replay: c.replayCommand(env), ReferenceFlags: c.scheduleFlag(), Quiet: c.Quiet}
	if c.Limit != nil {
		r.LimitFlags = fmt.Sprint(" -n ", *c.Limit)
	}
	if !c.Until.IsZero() {
		r.LimitFlags += " --until " + c.Until.String()
	}
	r.Explorer, err = explore.New(env.Context, t.Guest, options)
	switch {
	case err != nil || r.Failed():
		return r, err
	case r.Reference.Kind == kernel.Budget && c.Limit == nil && c.Until.IsZero():
		return r, fmt.Errorf("%w\n%s", errEndless, r.Reference.Details)
	}
	// The noise comes first, since the search need not run its schedules again.
	r.Noise, err = r.Explorer.Noise(env.Context, min(uint64(c.Noise), options.Size()))
	if err == nil {
		r.Finding, err = r.Search(env.Context)
	}
	return r, err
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
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, "--"+flag, shellWord(env.Name(value)))
			}
		}
	}
	add("engine", c.Engine)
	add("cache-dir", c.CacheDir)
	add("map", c.Map)
	add("unimplemented", strings.TrimPrefix(c.Unimplemented, "stop"))
	add("title-update", c.TitleUpdate)
	add("content", c.Content...)
	add("disc", c.Disc...)
	add("input", c.Input)
	for _, flag := range []struct {
		name string
		set  bool
	}{{"force-map", c.ForceMap}, {"no-pad", c.NoPad}, {"no-user", c.NoUser}, {"no-audio", c.NoAudio}, {"read-only-game", c.ReadOnlyGame}} {
		if flag.set {
			words = append(words, "--"+flag.name)
		}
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
