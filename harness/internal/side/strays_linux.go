package side

import (
	"bytes"
	"crypto/rand"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"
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

// kill returns once they are gone, since a signal takes a moment and one may fork meanwhile.
func (s strays) kill() {
	for start := time.Now(); s.signal() && time.Since(start) < exitGrace; {
		time.Sleep(pollInterval)
	}
}

// signal reports whether there were any to kill.
func (s strays) signal() (found bool) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if variables, _ := os.ReadFile("/proc/" + entry.Name() + "/environ"); bytes.Contains(variables, []byte(s.variable)) {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended since
			found = true
		}
	}
	return found
}
