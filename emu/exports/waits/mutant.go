package waits

import (
	"fmt"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addMutant(table *kernel.Table) {
	table.Add(
		row.Full("KeInitializeMutant", row.Proc(keInitializeMutant)),
		row.Full("KeReleaseMutant", keReleaseMutant),
		row.Full("NtCreateMutant", ntCreateMutant),
		row.Full("NtReleaseMutant", ntReleaseMutant),
		row.Full("NtQueryMutant", ntQueryMutant),
	)
}

func keInitializeMutant(t *kernel.Thread, a struct {
	mutant abi.Ptr
	owned  abi.Boolean
}) {
	t.InitializeMutant(a.mutant, a.owned != 0)
}

func keReleaseMutant(t *kernel.Thread, a struct {
	mutant  abi.ObjectPtr
	_       uint32 // the priority boost
	abandon abi.Boolean
}) int32 {
	m := kernel.ObjectAt[*kernel.Mutant](t, a.mutant)
	former := m.SignalState()
	if a.abandon != 0 {
		m.Abandon()
	} else if _, s := m.Release(t); s.Failed() {
		t.RaiseStatus(s, fmt.Sprintf("this thread does not own the mutant at 0x%08x", a.mutant))
	}
	return former
}

func ntCreateMutant(t *kernel.Thread, a struct {
	handleOut abi.Ptr
	name      abi.AttributesPtr
	owned     abi.Boolean
}) abi.Status {
	m := &kernel.Mutant{}
	return t.CreateNamed(a.handleOut, a.name, m, kernel.MutantType, abi.MutantSize, func() {
		t.InitializeMutant(m.Body(), a.owned != 0)
	})
}

type releaseMutantArgs struct {
	mutant    abi.Handle
	formerOut abi.Ptr
}

func ntReleaseMutant(t *kernel.Thread, a releaseMutantArgs) abi.Status {
	t.ProbeOptional(a.formerOut)
	m, s := kernel.ObjectByHandle[*kernel.Mutant](t, a.mutant)
	if s.Failed() {
		return s
	}
	former, s := m.Release(t)
	if !s.Failed() {
		t.WriteOptional(a.formerOut, uint32(former))
	}
	return s
}

var ntQueryMutant = query(func(t *kernel.Thread, m *kernel.Mutant) any {
	return struct {
		State            int32
		Owned, Abandoned bool
	}{m.SignalState(), kernel.Owner(m) == t, m.Abandoned()}
})
