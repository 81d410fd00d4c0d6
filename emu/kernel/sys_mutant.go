package kernel

// KMUTANT is a dispatcher header, whose state is 1 less the owner's count, and these.
const (
	mutantOwner     = 0x18
	mutantAbandoned = 0x1C
	mutantSize      = 0x20
)

func init() {
	implement(
		full("KeInitializeMutant", proc(keInitializeMutant)),
		full("KeReleaseMutant", keReleaseMutant),
		full("NtCreateMutant", ntCreateMutant),
		full("NtReleaseMutant", ntReleaseMutant),
		full("NtQueryMutant", ntQueryMutant),
	)
}

type mutant struct {
	Header
	owner *Thread
}

// Owner returns the thread that holds o if it is a mutant, and otherwise nil.
func Owner(o Object) *Thread {
	if m, ok := o.(*mutant); ok {
		return m.owner
	}
	return nil
}

func (m *mutant) abandoned() bool { return m.k.peek8(m.body()+mutantAbandoned) != 0 }

func (m *mutant) Details() map[string]any {
	d := map[string]any{"recursion": 1 - m.state(), "abandoned": m.abandoned()}
	if m.owner != nil {
		d["owner_thread_id"] = m.owner.ID
	}
	return d
}

func (m *mutant) signalled(t *Thread) bool { return m.state() > 0 || m.owner == t }

func (m *mutant) acquire(t *Thread) bool {
	abandoned := m.abandoned()
	m.k.poke8(m.body()+mutantAbandoned, 0)
	m.setState(m.state() - 1)
	if m.owner != t {
		m.disown()
		m.owner, t.mutants = t, append(t.mutants, m)
		m.k.poke32(m.body()+mutantOwner, t.Pointer)
	}
	return abandoned
}

// disown leaves guest memory alone, which may by now hold something else.
func (m *mutant) disown() {
	if m.owner != nil {
		m.owner.mutants, m.owner = without(m.owner.mutants, m), nil
	}
}

func (m *mutant) destroy() { m.disown() }

// free gives the mutant up, however often it was taken.
func (m *mutant) free(abandoned bool) {
	m.disown()
	m.k.poke32(m.body()+mutantOwner, 0)
	m.k.poke8(m.body()+mutantAbandoned, uint8(truth(abandoned)))
	m.handOver()
}

// release returns the former state.
func (m *mutant) release(t *Thread) (int32, status) {
	former := m.state()
	switch {
	case m.owner != t:
		return former, statusMutantNotOwned
	case former == 0:
		m.free(false)
	default:
		m.setState(former + 1)
	}
	return former, statusSuccess
}

// abandonMutants frees those that t still holds as it exits.
func (t *Thread) abandonMutants() {
	for len(t.mutants) > 0 {
		if m := t.mutants[0]; t.k.known(m.body()) == Object(m) {
			m.free(true)
		} else {
			m.disown()
		}
	}
}

type initializeMutantArgs struct {
	mutant ptr
	owned  boolean
}

func keInitializeMutant(t *Thread, a initializeMutantArgs) {
	t.initializeDispatcher(a.mutant, mutantHeader, 1)
	t.write64(a.mutant+mutantOwner, 0)
	if m := objectAt[*mutant](t, objectPtr(a.mutant)); a.owned != 0 {
		m.acquire(t)
	}
}

func keReleaseMutant(t *Thread, a struct {
	mutant  objectPtr
	_       uint32 // the priority boost
	abandon boolean
}) int32 {
	m := objectAt[*mutant](t, a.mutant)
	former := m.state()
	if a.abandon != 0 {
		m.free(true)
	} else if _, s := m.release(t); s.failed() {
		t.fault("this thread does not own the mutant at 0x%08x", a.mutant)
	}
	return former
}

func ntCreateMutant(t *Thread, a struct {
	handleOut ptr
	name      attributesPtr
	owned     boolean
}) status {
	m := &mutant{}
	return t.createNamed(a.handleOut, a.name, m, MutantType, mutantSize, func() {
		keInitializeMutant(t, initializeMutantArgs{m.body(), a.owned})
	})
}

type releaseMutantArgs struct {
	mutant    handle
	formerOut ptr
}

func ntReleaseMutant(t *Thread, a releaseMutantArgs) status {
	m, s := lookup[*mutant](t, a.mutant)
	if s.failed() {
		return s
	}
	former, s := m.release(t)
	if !s.failed() {
		t.writeOptional(a.formerOut, uint32(former))
	}
	return s
}

var ntQueryMutant = query(func(t *Thread, m *mutant) any {
	return struct {
		State            int32
		Owned, Abandoned bool
	}{m.state(), m.owner == t, m.abandoned()}
})
