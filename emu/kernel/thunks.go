package kernel

// thunks holds the exports by the address of their sc. A title may make
// millions of calls a second, so the latest are also kept where no hash is needed.
type thunks struct {
	all    map[uint32]*Export
	recent [256]thunk
}

type thunk struct {
	addr   uint32
	export *Export
}

func (t *thunks) slot(addr uint32) *thunk {
	const thunkSize = 16
	return &t.recent[int(addr/thunkSize)%len(t.recent)]
}

// at returns nil where there is no thunk.
func (t *thunks) at(addr uint32) *Export {
	slot := t.slot(addr)
	if slot.addr != addr {
		*slot = thunk{addr, t.all[addr]}
	}
	return slot.export
}

// set takes nil to remove one.
func (t *thunks) set(addr uint32, e *Export) { t.all[addr], *t.slot(addr) = e, thunk{addr, e} }
