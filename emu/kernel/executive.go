package kernel

// executiveState is what the kernel's exports keep beyond threads and objects.
type executiveState struct{}

// describeExecutive adds to d what they keep that is not in guest memory.
func (k *Kernel) describeExecutive(d map[string]any) {
	d["pool_blocks"] = len(k.pool.sizes)
}
