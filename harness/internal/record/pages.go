package record

import (
	"crypto/sha256"
	"fmt"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// addPages covers all committed memory, and with dump its bytes and their names.
func addPages(state *snapshot.Snapshot, m *emu.Machine, dump bool) {
	memory := &state.Memory
	for r := range m.Space.Regions() {
		if r.State == mem.Committed {
			memory.Committed = append(memory.Committed, snapshot.Committed{
				Span: span(allocationName(m, r), r.Base, r.Size), Allocation: snapshot.Word(r.AllocationBase), Protection: snapshot.Word(r.Protection),
			})
		}
	}
	for addr, page := range m.Space.Contents() {
		memory.Pages = append(memory.Pages, snapshot.Page{Start: snapshot.Word(addr), SHA256: sha256.Sum256(page[:])})
		if dump {
			state.PageBytes = append(state.PageBytes, page[:]...)
		}
	}
	if dump {
		for _, s := range m.Guest.Image.Names().All() {
			memory.Symbols = append(memory.Symbols, span(s.Name, s.Addr, s.Size))
		}
	}
}

func allocationName(m *emu.Machine, r mem.Region) string {
	holds := func(addr uint32) bool { return addr-r.AllocationBase < r.AllocationSize }
	for _, t := range m.Kernel.Threads() {
		if holds(t.StackLimit) {
			return fmt.Sprint("the stack of thread ", t.ID)
		}
	}
	for _, module := range m.Kernel.Modules() {
		switch {
		case module.Image == nil || !holds(module.Image.Base):
		case module == m.Kernel.Title(): // its name is that of the user's file
			return "the image"
		default:
			return module.Name
		}
	}
	if _, ok := mem.ToPhysical(r.Base); ok {
		return "physical memory"
	}
	return "virtual memory"
}
