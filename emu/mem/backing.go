package mem

import (
	"fmt"
	"unsafe"
)

// A backing is the host memory under a space. One that a small guest has used
// is emptied and kept for the next, which then needs no new mapping and few page
// faults. That also matters under qemu-user, which never frees its own record of
// a mapping: some 30 MB for each of ours.
type backing struct {
	bytes, tables []byte
	// resident holds the home pages that were ever touched, until there are too many to keep.
	resident map[uint32]struct{}
}

// At most 8 backings of 2 MiB each are kept.
const maxResident = 512

var idle = make(chan *backing, 8)

func newBacking() (*backing, error) {
	select {
	case b := <-idle:
		return b, nil
	default:
	}
	bytes, err := mapBytes(homeSize + PageSize)
	if err != nil {
		return nil, fmt.Errorf("reserving 3 GiB of address space for guest memory: %w", err)
	}
	state, err := mapTables(int(unsafe.Sizeof(tables{})))
	if err != nil {
		unmap(bytes)
		return nil, fmt.Errorf("mapping the guest's page tables: %w", err)
	}
	return &backing{bytes, state, map[uint32]struct{}{}}, nil
}

func (b *backing) noteTouched(home uint32) {
	if len(b.resident) <= maxResident {
		b.resident[home>>pageShift] = struct{}{}
	}
}

// retire keeps the backing, once empty has put it back as new, or else frees it.
func (b *backing) retire(empty func()) {
	if len(b.resident) <= maxResident {
		empty()
		select {
		case idle <- b:
			return
		default:
		}
	}
	unmap(b.bytes)
	unmap(b.tables)
}
