//go:build !(linux && amd64)

package native

import (
	"errors"

	"github.com/xeparity/xeparity/emu/mem"
)

type host struct{}

// Supported reports whether this host can run generated code.
func Supported() bool { return false }

// New fails on this platform, so no other method is ever called.
func New(*mem.Space) (*Arena, error) { return nil, errors.ErrUnsupported }

// Call runs the code at an offset.
func (*Arena) Call(int32) {}

// Admit opens the guest page at which the last fault happened.
func (*Arena) Admit() (opened, inMemory bool) { return false, false }

// Close frees the arena.
func (*Arena) Close() {}

// Serve is never called, since there is no arena.
func (*Arena) Serve(*mem.Space) error { return nil }
