package command

import (
	"fmt"

	"github.com/xeparity/xeparity/harness/internal/digest"
	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/record"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
	"github.com/xeparity/xeparity/harness/internal/term"
)

type checkCmd struct {
	StableDigest bool   `help:"Leave out all that varies between runs. Every digest does, so this changes nothing."`
	Out          string `short:"o" type:"output" placeholder:"FILE" help:"Write the digest to FILE too."`
	Expect       string `type:"input" placeholder:"FILE" help:"Exit 1 unless the digest equals the one in FILE."`
	sessionFlags
}

func (c *checkCmd) Run(env *Env) (err error) {
	var expected *snapshot.Value
	if c.Expect != "" {
		if expected, err = digest.Read(c.Expect); err != nil {
			return err
		}
	}
	var outputs []string
	if c.Out != "" {
		outputs = append(outputs, c.Out)
	}
	out := &guestOutput{to: env.Stderr}
	return c.withSession(env, out, outputs, func(t *title, s *record.Session) error {
		stop, err := t.run(s, out)
		if err != nil {
			return err
		}
		d := s.Digest(stop)
		if c.Out != "" {
			if err := env.Write(outfile.Bytes(c.Out, d.Encode())); err != nil {
				return err
			}
		}
		fmt.Fprintf(env.Stdout, "%s", d.Encode())
		verdict := t.conclude(env.Stderr, s, stop)
		if expected != nil && !c.matches(env, expected, d) {
			return exit(exitFinding)
		}
		return verdict
	})
}

func (c *checkCmd) matches(env *Env, expected *snapshot.Value, d digest.Digest) bool {
	differences := digest.Compare(expected, d.Value())
	if len(differences) > 0 {
		fmt.Fprintf(env.Stderr, "The digest differs from %s:\n", term.Plain(c.Expect))
	}
	for _, diff := range differences {
		fmt.Fprintln(env.Stderr, term.Plain(fmt.Sprintf("  %s: expected %s, got %s", diff.Key, diff.Canary, diff.Ours)))
	}
	return len(differences) == 0
}
