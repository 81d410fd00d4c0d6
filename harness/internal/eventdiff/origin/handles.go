package origin

import "maps"

// Handles is an engine's table of handles, as far as its log shows it.
type Handles struct {
	handles map[uint32]life
	bodies  map[uint32]body
	// Forgot says that there were more than MaxKept.
	Forgot bool
}

// body is an object's address, which is known while its handle is open.
type body struct {
	handle uint32
	origin Origin
}

// Open records a new handle.
func (h *Handles) Open(handle uint32, o Origin) {
	if h.handles == nil {
		h.handles, h.bodies = map[uint32]life{}, map[uint32]body{}
	}
	if len(h.handles) == MaxKept {
		h.Forgot = true
		maps.DeleteFunc(h.handles, func(_ uint32, l life) bool { return l.ended })
		if len(h.handles) > MaxKept/2 {
			clear(h.handles)
		}
	}
	_, reused := h.handles[handle]
	h.handles[handle] = life{Origin: o, reused: reused}
}

// Close ends a handle.
func (h *Handles) Close(handle uint32) {
	if l, ok := h.handles[handle]; ok {
		l.ended = true
		h.handles[handle] = l
	}
}

// Find returns the origin of a handle that is open now.
func (h *Handles) Find(handle uint32) Origin {
	if l := h.handles[handle]; !l.ended {
		return l.Origin
	}
	return Origin{}
}

// Settled returns the one origin that a handle has had in the whole log.
func (h *Handles) Settled(handle uint32) Origin {
	l := h.handles[handle]
	l.reused = l.reused || h.Forgot
	return l.settled()
}

// SetBody records that an address is that of a handle's object.
func (h *Handles) SetBody(address, handle uint32) {
	if o := h.Find(handle); o.Kind != Unknown && len(h.bodies) < MaxKept {
		h.bodies[address] = body{handle, o}
	} else {
		delete(h.bodies, address)
	}
}

// Body returns the origin of the open handle whose object lies at an address.
func (h *Handles) Body(address uint32) Origin {
	if b, ok := h.bodies[address]; ok && h.Find(b.handle) == b.origin {
		return b.origin
	}
	return Origin{}
}
