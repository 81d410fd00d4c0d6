package kernel

import "fmt"

// maxQueued bounds each queue that the kernel keeps on the host: a thread's
// APCs, a completion port's packets, the notification routines.
const maxQueued = 1 << 16

// executiveState is what the kernel's exports keep beyond threads and objects.
type executiveState struct {
	tlsTaken      []bool
	settings      map[settingKey][]byte // those that the guest has changed
	dpcs          [cpuCount]dpcQueue
	notifications []ptr // EX_THREAD_REGISTRATIONs, highest priority first
	titleObjects  map[ptr]*titleObject
	stubs         ptr // the page of thunks made at run time
	stubOf        map[*Export]uint32
	randomBlocks  uint64
}

// describeExecutive adds to d what they keep that is not in guest memory.
func (k *Kernel) describeExecutive(d map[string]any) {
	x := &k.executive
	d["pool_blocks"] = len(k.pool.sizes)
	d["tls_slots"] = x.tlsTaken
	d["thread_notifications"] = addresses(x.notifications)
	d["random_blocks"] = x.randomBlocks
	for key, value := range x.settings {
		d[fmt.Sprintf("setting_%d_%d", key.category, key.setting)] = value
	}
	for cpu := range x.dpcs {
		d[fmt.Sprintf("dpcs_%d", cpu)] = addresses(x.dpcs[cpu].queued)
	}
}

func addresses(list []ptr) []Address {
	out := make([]Address, len(list))
	for i, p := range list {
		out[i] = Address(p)
	}
	return out
}
