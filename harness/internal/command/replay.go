package command

import (
	"fmt"
	"os"

	"github.com/xeparity/xeparity/harness/internal/cases"
	"github.com/xeparity/xeparity/harness/internal/term"
)

type replayCmd struct {
	Cases string `arg:"" type:"input" help:"A file that capture wrote."`
	engineFlags
}

func (c *replayCmd) Run(env *Env) error {
	engine, err := c.engine(env)
	if err != nil {
		return err
	}
	file, err := os.Open(c.Cases)
	if err != nil {
		return err
	}
	defer file.Close()
	count, failed, err := cases.Replay(env.Context, file, engine, env.Stdout)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Cases, err)
	} else if count == 0 {
		return fmt.Errorf("%s: holds no case", c.Cases)
	}
	fmt.Fprintf(env.Stdout, "%s: %d passed, %d failed.\n", term.Counted(count, "case"), count-failed, failed)
	if failed > 0 {
		return exit(exitFinding)
	}
	return nil
}
