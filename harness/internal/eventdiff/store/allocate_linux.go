package store

import "golang.org/x/sys/unix"

// allocate returns an empty buffer and what frees it. It is mapped outside Go's
// heap, so that it does not double the garbage that the collector lets pile up.
func allocate(capacity int) ([]byte, func()) {
	buffer, err := unix.Mmap(-1, 0, capacity, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return make([]byte, 0, capacity), func() {}
	}
	// In a virtual machine, a fault for every 4 KiB costs more than filling the
	// pages. Small logs never get this far.
	const hugeFrom = 1 << 20
	if capacity > hugeFrom {
		_ = unix.Madvise(buffer[hugeFrom:], unix.MADV_HUGEPAGE) // only advice
	}
	return buffer[:0], func() { _ = unix.Munmap(buffer) }
}
