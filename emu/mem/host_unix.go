//go:build unix

package mem

import "golang.org/x/sys/unix"

func mapBytes(size int) ([]byte, error)  { return mapAnonymous(size, sharing) }
func mapTables(size int) ([]byte, error) { return mapAnonymous(size, unix.MAP_PRIVATE) }

func mapAnonymous(size, sharing int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, sharing|unix.MAP_ANON|unix.MAP_NORESERVE)
}

// back has nothing to do: the host backs a page when it is first used.
func back([]byte) {}

func unmap(m []byte) {
	if err := unix.Munmap(m); err != nil {
		panic("BUG: unmapping guest memory: " + err.Error())
	}
}
