package mem

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sharing lets the guest's bytes be mapped a second time.
const sharing = unix.MAP_SHARED

const (
	viewSize  = 1 << 32
	chunkSize = 64 << 10
)

// View is the whole guest space at one host address, so that native code
// reaches a guest byte by adding its address. An access that succeeds there
// needed no check. One that faults may still be legal: repeat it through the
// Space, then Admit the address.
type View struct {
	space *Space
	base  unsafe.Pointer
}

// View maps the space for native code, once.
func (s *Space) View() (*View, error) {
	if s.view != nil {
		return s.view, nil
	}
	base, err := unix.MmapPtr(-1, 0, nil, viewSize, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("reserving 4 GiB of address space for native code: %w", err)
	}
	v := &View{s, base}
	for _, h := range heaps {
		// Remapping zero bytes of a shared mapping duplicates it.
		_, err = unix.MremapPtr(unsafe.Pointer(&s.bytes[h.home]), 0, unsafe.Add(base, h.Base), uintptr(h.Size), unix.MREMAP_MAYMOVE|unix.MREMAP_FIXED)
		if err != nil {
			v.close()
			return nil, fmt.Errorf("mirroring guest memory for native code: %w", err)
		}
	}
	v.reset()
	s.view = v
	return v, nil
}

// Base is the host address of guest address 0.
func (v *View) Base() uintptr { return uintptr(v.base) }

// Admit opens addr's page, and its like neighbours, as far as they need no
// check, and returns how far that is. Devices, watched pages and writes to
// pages that hold code never open.
func (v *View) Admit(addr uint32) Access {
	h, ok := HeapOf(addr)
	if !ok {
		return 0
	}
	s := v.space
	access := s.unchecked(h.homeOf(addr))
	if access == 0 {
		return 0
	}
	start, end := addr&^pageMask, addr&^pageMask+PageSize
	for start%chunkSize != 0 && s.unchecked(h.homeOf(start-PageSize)) == access {
		start -= PageSize
	}
	for end%chunkSize != 0 && s.unchecked(h.homeOf(end)) == access {
		end += PageSize
	}
	for at := start; at < end; at += PageSize {
		s.touch(h.homeOf(at))
	}
	prot := unix.PROT_READ
	if access&Write != 0 {
		prot |= unix.PROT_WRITE
	}
	v.protect(start, end-start, prot)
	return access
}

func (v *View) revoke(home, size uint32) {
	if v == nil {
		return
	}
	for _, h := range heaps {
		if start, end := max(home, h.home), min(home+size, h.home+h.Size); start < end {
			v.protect(h.addressOf(start), end-start, unix.PROT_NONE)
		}
	}
}

// protect closes the whole view when the host will hold no more mappings,
// which is always safe and merges them again.
func (v *View) protect(addr, size uint32, prot int) {
	if unix.Mprotect(unsafe.Slice((*byte)(unsafe.Add(v.base, addr)), size), prot) != nil {
		v.reset()
	}
}

func (v *View) reset() {
	if v == nil {
		return
	}
	if err := unix.Mprotect(unsafe.Slice((*byte)(v.base), viewSize), unix.PROT_NONE); err != nil {
		panic("BUG: closing the native view: " + err.Error())
	}
}

func (v *View) close() {
	if v == nil {
		return
	}
	if err := unix.MunmapPtr(v.base, viewSize); err != nil {
		panic("BUG: unmapping the native view: " + err.Error())
	}
}
