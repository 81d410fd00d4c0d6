package command

import "golang.org/x/sys/unix"

// preferHugePages is only advice, which the host may refuse. It outlasts the slice.
func preferHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
