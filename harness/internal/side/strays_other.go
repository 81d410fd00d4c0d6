//go:build !linux && !windows

package side

import "os/exec"

// strays cannot be found on this host.
type strays struct{}

func markStrays(*exec.Cmd) strays { return strays{} }

func (strays) kill() {}
