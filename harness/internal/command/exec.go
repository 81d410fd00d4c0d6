package command

import (
	"github.com/xeparity/xeparity/harness/internal/record"
)

func init() {
	register(row{
		name: "exec", help: "Run a guest, and print its debug output and why it stopped.",
		example: "xeparity exec default.xex -n 50M --snapshot-dir snap --event-log ours.jsonl",
		new:     func() runner { return new(execCmd) },
	})
}

type execCmd struct {
	sessionFlags
}

func (c *execCmd) Run(env *Env) error {
	out := &guestOutput{to: env.Stdout}
	return c.withSession(env, out, nil, func(t *title, s *record.Session) error {
		stop, err := t.runToEvent(s, out)
		if err != nil {
			return err
		}
		if s.AtEvent {
			showEvent(env.Stdout, "stopped", s.Machine, stop)
			return nil
		}
		return t.conclude(env.Stdout, s.Machine, stop)
	})
}
