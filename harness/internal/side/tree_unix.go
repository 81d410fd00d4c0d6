//go:build !windows

package side

import (
	"os/exec"
	"syscall"
	"time"
)

// exitGrace is how long an engine that is asked to end has to finish its files.
const exitGrace = 2 * time.Second

// tree is a process and all that it starts: a process group, and any that have left it.
type tree struct {
	group  int
	strays strays
}

func startTree(cmd *exec.Cmd) (*tree, error) {
	cmd.SysProcAttr.Setpgid = true
	t := &tree{strays: markStrays(cmd)}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	t.group = cmd.Process.Pid
	return t, nil
}

// end asks the tree to end, and kills what is left once the first process has, or has had its time.
func (t *tree) end(exited <-chan struct{}) {
	_ = syscall.Kill(-t.group, syscall.SIGTERM) // there may be none left
	select {
	case <-exited:
	case <-time.After(exitGrace):
	}
	_ = syscall.Kill(-t.group, syscall.SIGKILL)
	t.strays.kill()
}
