package eventdiff

import "golang.org/x/sys/unix"

// preferHugePages spares a large buffer a page fault for every 4 KiB, which in a
// virtual machine can cost more than filling it.
func preferHugePages(buffer []byte) {
	const worthwhile = 8 << 20
	if len(buffer) >= worthwhile {
		_ = unix.Madvise(buffer, unix.MADV_HUGEPAGE) // only advice
	}
}
