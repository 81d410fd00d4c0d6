package command

import (
	"errors"

	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/debugger"
	"github.com/xeparity/xeparity/harness/internal/record"
)

type execCmd struct {
	sessionFlags
	GDB string `name:"gdb" placeholder:"ADDRESS" help:"Wait for GDB at a port on loopback, HOST:PORT or unix:PATH. With --stop-at-event, it starts there."`

	turns *debugger.Turns
}

func (c *execCmd) Run(env *Env) error {
	if c.GDB != "" {
		if len(c.Probe)+len(c.Watch) > 0 || c.SnapshotAt != "" || c.SnapshotAndExit || !c.Until.IsZero() {
			return errors.New("--gdb cannot be used with --probe, --watch, --until, --snapshot-at or --snapshot-and-exit")
		}
		c.wrapPolicy = func(p kernel.Policy) kernel.Policy {
			c.turns = debugger.NoteTurns(p)
			return c.turns
		}
	}
	out := &guestOutput{to: env.Stdout}
	return c.withSession(env, out, nil, func(t *title, s *record.Session) error {
		if c.GDB != "" {
			if killed, err := c.debug(t, s, out); killed || err != nil {
				return err
			}
		}
		stop, err := t.runToEvent(s, out)
		if err != nil {
			return err
		}
		if s.AtEvent {
			showEvent(env.Stdout, "stopped", s.Machine, stop)
			return c.checkReached(s, stop)
		}
		return t.conclude(env.Stdout, s, stop)
	})
}
