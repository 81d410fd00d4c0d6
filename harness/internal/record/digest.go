package record

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"maps"
	"slices"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/harness/internal/digest"
)

// Digest sums up the session's run at a stop.
func (s *Session) Digest(stop kernel.Stop) digest.Digest {
	d := Digest(s.Machine, stop)
	d.Output = s.output.SHA256()
	return d
}

// Digest sums up a machine at a stop, but for what the guest has printed.
func Digest(m *emu.Machine, stop kernel.Stop) digest.Digest {
	counts := m.Kernel.Counts()
	d := digest.Digest{
		Instructions: counts.Instructions, Imports: counts.Imports, Unimplemented: counts.Missing, Swaps: counts.Swaps,
		Stop: string(kernel.Budget),
		CPU:  sum(m, hashRegisters), Memory: sum(m, hashMemory), Kernel: sum(m, hashKernel),
	}
	if stop.Final() {
		d.Stop = string(stop.Kind)
	}
	if stop.Kind == kernel.Exit {
		d.ExitCode = new(fmt.Sprintf("0x%08x", stop.ExitCode))
	}
	return d
}

func sum(m *emu.Machine, write func(hash.Hash, *emu.Machine)) string {
	h := sha256.New()
	write(h, m)
	return hex.EncodeToString(h.Sum(nil))
}

func hashRegisters(h hash.Hash, m *emu.Machine) {
	h.Write(m.Kernel.ExitedRegisters())
	for _, t := range m.Kernel.Threads() {
		h.Write(t.AppendRegisters(nil))
	}
}

// hashMemory leaves out pages of zeros, which the regions already imply, so
// that its cost follows what the guest has used and not what it has committed.
func hashMemory(h hash.Hash, m *emu.Machine) {
	for r := range m.Space.Regions() {
		if r.State == mem.Committed {
			fmt.Fprintf(h, "%08x %08x %04x\n", r.Base, r.Size, r.Protection)
		}
	}
	for addr, page := range m.Space.Contents() {
		h.Write(binary.BigEndian.AppendUint32([]byte{0}, addr))
		h.Write(page[:])
	}
}

func hashKernel(h hash.Hash, m *emu.Machine) {
	hashDetails(h, m.Kernel.Details())
	for _, o := range m.Kernel.Objects() {
		head := o.Head()
		fmt.Fprintf(h, "object %d type %d at %08x\n", head.Serial, head.Type, head.Pointer)
		if head.Type != kernel.ModuleType { // named after the user's file
			fmt.Fprintf(h, "%q\n", head.Name)
		}
		hashDetails(h, o.Details())
	}
	for handle, o := range m.Kernel.Handles() {
		fmt.Fprintf(h, "handle %08x %d\n", handle, o.Head().Serial)
	}
	for _, t := range m.Kernel.Threads() {
		if w := t.Waiting(); w != nil {
			fmt.Fprintf(h, "thread %d waits %t %t %t %d on", t.ID, w.All, w.Alertable, w.Timeout.Set, w.Timeout.Ticks)
			for _, o := range w.Objects {
				fmt.Fprintf(h, " %d", o.Head().Serial)
			}
			fmt.Fprintln(h)
		}
	}
}

func hashDetails(h hash.Hash, details map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(details)) {
		fmt.Fprintf(h, "%s %q\n", key, fmt.Sprint(details[key]))
	}
}
