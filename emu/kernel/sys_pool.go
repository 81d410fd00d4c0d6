package kernel

func init() {
	implement(
		full("ExAllocatePool", exAllocatePool),
		full("ExAllocatePoolWithTag", exAllocatePoolWithTag),
		full("ExAllocatePoolTypeWithTag", exAllocatePoolWithTag),
		full("DmAllocatePool", exAllocatePool),
		full("DmAllocatePoolWithTag", exAllocatePoolWithTag),
		full("DmFreePool", proc(exFreePool)),
		full("ExFreePool", proc(exFreePool)),
		full("ExQueryPoolBlockSize", exQueryPoolBlockSize),
	)
}

func exAllocatePool(t *Thread, a struct{ size uint32 }) ptr { return t.k.allocate(a.size) }

func exAllocatePoolWithTag(t *Thread, a struct {
	size uint32
	tag  flags
}) ptr {
	return t.k.allocate(a.size)
}

// exFreePool stops at what the console would stop at with a bug check.
func exFreePool(t *Thread, a addressArgs) {
	if !t.k.deallocate(a.address) {
		t.fault("0x%08x is not an allocated pool block", a.address)
	}
}

func exQueryPoolBlockSize(t *Thread, a addressArgs) uint32 { return t.k.pool.sizes[a.address] }
