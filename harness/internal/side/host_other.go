//go:build !linux

package side

import "syscall"

// offline lists the ways to start a process with no network.
func offline() []syscall.SysProcAttr { return nil }

func startAsBatch() (restore func()) { return func() {} }
