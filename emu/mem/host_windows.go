package mem

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func mapBytes(size int) ([]byte, error) {
	m, err := virtualAlloc(size, windows.MEM_RESERVE)
	if err == nil {
		back(m[:PageSize]) // Go checks a pointer for nil by reading through it
	}
	return m, err
}

func mapTables(size int) ([]byte, error) {
	return virtualAlloc(size, windows.MEM_RESERVE|windows.MEM_COMMIT)
}

func virtualAlloc(size int, kind uint32) ([]byte, error) {
	addr, err := windows.VirtualAlloc(0, uintptr(size), kind, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, addr)), size), nil
}

// back commits a page on first use, so that a machine is charged only for what it touches.
func back(page []byte) {
	if _, err := windows.VirtualAlloc(address(page), uintptr(len(page)), windows.MEM_COMMIT, windows.PAGE_READWRITE); err != nil {
		panic("the host is out of memory: " + err.Error())
	}
}

func unmap(m []byte) {
	if err := windows.VirtualFree(address(m), 0, windows.MEM_RELEASE); err != nil {
		panic("BUG: unmapping guest memory: " + err.Error())
	}
}

func address(m []byte) uintptr { return uintptr(unsafe.Pointer(&m[0])) }
