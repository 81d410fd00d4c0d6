//go:build !windows

package command

import (
	"errors"
	"os"
	"syscall"
)

func isClosedPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }

func enableEscapes(*os.File) bool { return true }
