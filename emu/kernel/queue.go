package kernel

import "github.com/xeparity/xeparity/emu/abi"

// Queue is a KQUEUE, whose entries are the guest's.
type Queue struct{ Header }

// Details implements Object.
func (q *Queue) Details() map[string]any { return map[string]any{"entries": q.SignalState()} }

// IOCompletion is an I/O completion port.
type IOCompletion struct {
	Header
	packets []CompletionPacket
}

// CompletionPacket is one entry of an I/O completion port.
type CompletionPacket struct {
	Key, Context abi.Opaque
	Status       abi.Status
	Information  abi.Opaque
}

// Details implements Object.
func (c *IOCompletion) Details() map[string]any {
	var words []Address
	for _, p := range c.packets {
		words = append(words, Address(p.Key), Address(p.Context), Address(p.Status), Address(p.Information))
	}
	return map[string]any{"entries": len(c.packets), "packets": words}
}

// signalled does not trust the count in guest memory, which the guest can change.
func (c *IOCompletion) signalled(*Thread) bool { return len(c.packets) > 0 }

// Post queues a packet, and wakes a thread for it.
func (c *IOCompletion) Post(p CompletionPacket) abi.Status {
	if len(c.packets) == maxQueued {
		return abi.StatusInsufficientResources
	}
	c.packets = append(c.packets, p)
	c.Signal(int32(len(c.packets)))
	return abi.StatusSuccess
}

// Len returns how many packets are queued.
func (c *IOCompletion) Len() int { return len(c.packets) }

// Take removes the oldest packet, as a wait for the port is satisfied.
func (c *IOCompletion) Take() CompletionPacket {
	p := c.packets[0]
	c.packets = c.packets[1:]
	c.SetSignalState(int32(len(c.packets)))
	return p
}
