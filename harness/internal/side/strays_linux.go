package side

import (
	"bytes"
	"crypto/rand"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
)

// strays finds the descendants that have left their process group, as a daemon
// does, by a variable that only they have inherited.
type strays struct{ variable string }

func markStrays(cmd *exec.Cmd) strays {
	s := strays{"XEPARITY_RUN_" + rand.Text() + "=1"}
	cmd.Env = append(slices.Clip(cmd.Environ()), s.variable)
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	return s
}

func (s strays) kill() {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if variables, _ := os.ReadFile("/proc/" + entry.Name() + "/environ"); bytes.Contains(variables, []byte(s.variable)) {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended since
		}
	}
}
