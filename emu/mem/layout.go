package mem

// PageSize is the unit of protection. Heaps with larger pages allocate whole
// multiples of it.
const PageSize = 1 << pageShift

const (
	pageShift = 12
	pageMask  = PageSize - 1

	// PhysicalSize is the console's memory.
	PhysicalSize = 512 << 20

	// Every byte has one home: the lowest heap address at which it appears.
	// Homes end with physical memory.
	physicalHome = 0xA0000000
	homeSize     = physicalHome + PhysicalSize
)

// Heap is a range of guest addresses that shows one range of homes.
type Heap struct {
	Base, Size, PageSize uint32
	home                 uint32
}

// Xenia's heaps. The image heaps show the same bytes, and so do the physical ones.
var (
	Virtual4K   = Heap{0x00000000, 0x40000000, 4 << 10, 0x00000000}
	Virtual64K  = Heap{0x40000000, 0x3F000000, 64 << 10, 0x40000000}
	Image64K    = Heap{0x80000000, 0x10000000, 64 << 10, 0x80000000}
	Image4K     = Heap{0x90000000, 0x10000000, 4 << 10, 0x80000000}
	Physical64K = Heap{0xA0000000, 0x20000000, 64 << 10, physicalHome}
	Physical16M = Heap{0xC0000000, 0x20000000, 16 << 20, physicalHome}
	Physical4K  = Heap{0xE0000000, 0x1FD00000, 4 << 10, physicalHome + PageSize}

	// lowPhysical is a mirror that nothing allocates from. It ends where the
	// devices' registers begin.
	lowPhysical = Heap{0x7F000000, 0x00C80000, 4 << 10, physicalHome}

	heaps = [...]Heap{Virtual4K, Virtual64K, Image64K, Image4K, Physical64K, Physical16M, Physical4K, lowPhysical}
)

// HeapOf returns the heap that holds addr.
func HeapOf(addr uint32) (Heap, bool) {
	if h := nearHeaps[addr>>nearShift]; h.Contains(addr) {
		return *h, true
	}
	return Heap{}, false
}

// No two heaps share 16 MiB of addresses.
const nearShift = 24

var nearHeaps = func() (near [1 << (32 - nearShift)]*Heap) {
	for n := range heaps {
		h := &heaps[n]
		for at := h.Base >> nearShift; at <= (h.Base+h.Size-1)>>nearShift; at++ {
			near[at] = h
		}
	}
	return near
}()

// Contains reports whether addr lies in the heap.
func (h Heap) Contains(addr uint32) bool { return addr-h.Base < h.Size }

func (h Heap) homeOf(addr uint32) uint32    { return addr - h.Base + h.home }
func (h Heap) addressOf(home uint32) uint32 { return home - h.home + h.Base }

func homeOf(addr uint32) (uint32, bool) {
	h := nearHeaps[addr>>nearShift]
	return h.homeOf(addr), h.Contains(addr)
}

// mirrors yields every guest address at which a home appears.
func mirrors(home uint32) func(func(uint32) bool) {
	return func(yield func(uint32) bool) {
		for _, h := range heaps {
			if home-h.home < h.Size && !yield(h.addressOf(home)) {
				return
			}
		}
	}
}

// ToPhysical returns the physical address behind a guest address in a physical heap.
func ToPhysical(addr uint32) (uint32, bool) {
	home, ok := homeOf(addr)
	return home - physicalHome, ok && home >= physicalHome
}

// FromPhysical returns a guest address that shows a physical address.
func FromPhysical(physical uint32) uint32 { return physicalHome + physical%PhysicalSize }

// Protection is a page's NT protection word.
type Protection uint16

// The protections that the machine itself sets. Guests may set any other.
const (
	NoAccess  Protection = 0x01
	ReadOnly  Protection = 0x02
	ReadWrite Protection = 0x04
)

// Access is a set of ways to touch memory.
type Access uint8

// There is no execute permission: what can be read can run.
const (
	Read Access = 1 << iota
	Write
)

// Access returns what the protection allows.
func (p Protection) Access() Access {
	const writable, readable = 0x04 | 0x08 | 0x40 | 0x80, 0x02 | 0x10 | 0x20
	switch {
	case p&writable != 0:
		return Read | Write
	case p&readable != 0:
		return Read
	}
	return 0
}
