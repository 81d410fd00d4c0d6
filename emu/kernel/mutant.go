package kernel

import "github.com/xeparity/xeparity/emu/abi"

// Mutant is a KMUTANT: a lock that its owner may take again.
type Mutant struct {
	Header
	owner *Thread
}

// Owner returns the thread that holds o if it is a mutant, and otherwise nil.
func Owner(o Object) *Thread {
	if m, ok := o.(*Mutant); ok {
		return m.owner
	}
	return nil
}

// Abandoned reports whether its last owner exited while holding it.
func (m *Mutant) Abandoned() bool { return m.k.Peek8(m.Body()+abi.MutantAbandoned) != 0 }

// Details implements Object.
func (m *Mutant) Details() map[string]any {
	d := map[string]any{"recursion": 1 - m.SignalState(), "abandoned": m.Abandoned()}
	if m.owner != nil {
		d["owner_thread_id"] = m.owner.ID
	}
	return d
}

func (m *Mutant) signalled(t *Thread) bool { return m.SignalState() > 0 || m.owner == t }

func (m *Mutant) acquire(t *Thread) bool {
	abandoned := m.Abandoned()
	m.k.Poke8(m.Body()+abi.MutantAbandoned, 0)
	m.SetSignalState(m.SignalState() - 1)
	if m.owner != t {
		m.disown()
		m.owner, t.mutants = t, append(t.mutants, m)
		m.k.Poke32(m.Body()+abi.MutantOwner, t.Pointer)
	}
	return abandoned
}

// disown leaves guest memory alone, which may by now hold something else.
func (m *Mutant) disown() {
	if m.owner != nil {
		m.owner.mutants, m.owner = without(m.owner.mutants, m), nil
	}
}

// Destroy implements Destroyer.
func (m *Mutant) Destroy() { m.disown() }

// free gives the mutant up, however often it was taken.
func (m *Mutant) free(abandoned bool) {
	m.disown()
	m.k.Poke32(m.Body()+abi.MutantOwner, 0)
	m.k.Poke8(m.Body()+abi.MutantAbandoned, uint8(abi.Bit(abandoned)))
	m.HandOver()
}

// Release returns the former state.
func (m *Mutant) Release(t *Thread) (int32, abi.Status) {
	former := m.SignalState()
	switch {
	case m.owner != t:
		return former, abi.StatusMutantNotOwned
	case former == 0:
		m.free(false)
	default:
		m.SetSignalState(former + 1)
	}
	return former, abi.StatusSuccess
}

// Abandon gives the mutant up as its owner's exit does.
func (m *Mutant) Abandon() { m.free(true) }

// abandonMutants frees those that t still holds as it exits.
func (t *Thread) abandonMutants() {
	for len(t.mutants) > 0 {
		if m := t.mutants[0]; t.k.known(m.Body()) == Object(m) {
			m.free(true)
		} else {
			m.disown()
		}
	}
}

// InitializeMutant makes a KMUTANT of the memory at p, free or held by t.
func (t *Thread) InitializeMutant(p abi.Ptr, owned bool) {
	t.InitializeDispatcher(p, abi.MutantHeader, 1)
	t.Write64(p+abi.MutantOwner, 0)
	if m := ObjectAt[*Mutant](t, abi.ObjectPtr(p)); owned {
		m.acquire(t)
	}
}
