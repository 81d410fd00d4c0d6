package record

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/exports"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/vfs"
	"github.com/xeparity/xeparity/harness/internal/sid"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// probes are the paths that every snapshot resolves.
var probes = [10]string{
	`game:\`, `game:\default.xex`, `game:\media`, `d:\`, `d:\default.xex`,
	`\Device\Cdrom0`, `\Device\Harddisk0\Partition1`, `cache:\`, `cache0:\`, `cache1:\`,
}

// titleConfig describes the title as it stands in memory now, which is at entry.
func titleConfig(m *emu.Machine) snapshot.Config {
	img := m.Guest.Image
	loaded := peek(m.Space, img.Base, uint32(len(img.Data)))
	var beforeUpdate *snapshot.Hash
	if u := m.Guest.Update; u != nil && u.Base != img {
		beforeUpdate = new(snapshot.Hash(sha256.Sum256(u.Base.Canonicalize(u.Base.Data))))
	}
	return snapshot.Config{
		BeforeUpdate: beforeUpdate,
		Entry:        snapshot.Word(img.Entry), ImageBase: snapshot.Word(img.Base), ImageSize: uint32(len(img.Data)),
		LoadedSHA256: sha256.Sum256(loaded), CanonicalSHA256: sha256.Sum256(img.Canonicalize(loaded)),
	}
}

// copyOut writes a range a page at a time, with zeros for any that the guest has freed.
func copyOut(w io.Writer, space *mem.Space, addr, size uint32) {
	buf := make([]byte, mem.PageSize)
	for end := addr + size; addr != end; {
		piece := buf[:min(mem.PageSize-addr%mem.PageSize, end-addr)]
		if !space.Peek(addr, piece) {
			clear(piece)
		}
		_, _ = w.Write(piece) // a hash or a buffer
		addr += uint32(len(piece))
	}
}

func peek(space *mem.Space, addr, size uint32) []byte {
	data := bytes.NewBuffer(make([]byte, 0, size))
	copyOut(data, space, addr, size)
	return data.Bytes()
}

func cpuState(t *kernel.Thread) snapshot.CPU {
	cpu := snapshot.CPU{
		PC: snapshot.Word(t.PC), VSCR: snapshot.Vector{3: t.VSCR}, XER: snapshot.Word(t.XER()),
		MSR: snapshot.Quad(t.MSR), CTR: snapshot.Quad(t.CTR), LR: snapshot.Quad(t.LR),
		VRSave: snapshot.Word(t.VRSave), FPSCR: snapshot.Word(t.FPSCR),
		ThreadID: t.ID, StackBase: snapshot.Word(t.StackBase), StackLimit: snapshot.Word(t.StackLimit),
		TLSBase: snapshot.Word(t.TLS), PCRBase: snapshot.Word(t.PCR),
	}
	for i := range t.GPR {
		cpu.GPR[i], cpu.FPR[i] = snapshot.Quad(t.GPR[i]), snapshot.Quad(t.FPR[i])
	}
	for i, v := range t.VR {
		cpu.VR[i] = snapshot.Vector(v)
	}
	for i, field := range t.CR {
		cpu.CR[i] = snapshot.Nibble(field)
	}
	return cpu
}

func span(name string, addr, size uint32) snapshot.Span {
	return snapshot.Span{Name: name, Start: snapshot.Word(addr), End: snapshot.Word(addr + size)}
}

func memoryState(m *emu.Machine, t *kernel.Thread, dump bool) snapshot.Memory {
	img := m.Guest.Image
	region := func(s snapshot.Span) snapshot.Region {
		sum := sha256.New()
		copyOut(sum, m.Space, uint32(s.Start), uint32(s.End-s.Start))
		return snapshot.Region{Span: s, SHA256: snapshot.Hash(sum.Sum(nil))}
	}
	whole := region(span(snapshot.ImageRegion, img.Base, uint32(len(img.Data))))
	state := snapshot.Memory{Regions: []snapshot.Region{
		whole,
		region(span(snapshot.StackRegion, t.StackLimit, t.StackBase-t.StackLimit)),
		region(span(snapshot.PCRRegion, t.PCR, kernel.PCRSize)),
		region(span(snapshot.TLSRegion, t.TLS, t.TLSSize)),
	}}
	for _, s := range img.Sections {
		state.Sections = append(state.Sections, region(SectionSpan(img, s)))
	}
	for _, h := range []mem.Heap{mem.Virtual4K, mem.Virtual64K, mem.Image64K, mem.Image4K} {
		state.Heaps = append(state.Heaps, snapshot.Heap{Base: snapshot.Word(h.Base), Pages: pageStates(m.Space, h)})
	}
	for r := range m.Space.Regions() {
		if r.State == mem.Committed {
			state.CommittedPages += uint64(r.Size / mem.PageSize)
		}
	}
	if dump {
		state.Contents = snapshot.Contents{{Start: whole.Start, End: whole.End, Data: peek(m.Space, img.Base, uint32(len(img.Data)))}}
		state.ImportRecords = ImportRecords(img)
	}
	return state
}

// SectionSpan returns a section's range, which is empty if the image does not hold all of it.
func SectionSpan(img *image.Image, s image.Section) snapshot.Span {
	return span(s.Name, s.Addr, uint32(len(img.Bytes(s.Addr, s.Size))))
}

// ImportRecords lists the bytes of an image that a loader patches.
func ImportRecords(img *image.Image) []snapshot.Span {
	var records []snapshot.Span
	for _, imp := range img.Imports {
		if imp.Slot != 0 {
			records = append(records, span(imp.Name(), imp.Slot, image.SlotSize))
		}
		if imp.Thunk != 0 {
			records = append(records, span(imp.Name(), imp.Thunk, image.ThunkSize))
		}
	}
	return records
}

func pageStates(space *mem.Space, h mem.Heap) snapshot.PageStates {
	var bytes [mem.Committed + 1]uint32
	for addr := h.Base; h.Contains(addr); {
		r, _ := space.Query(addr)
		bytes[r.State] += r.Size
		addr += r.Size
	}
	reserved, committed := bytes[mem.Reserved]/h.PageSize, (bytes[mem.Committed]+h.PageSize-1)/h.PageSize
	return snapshot.PageStates{Free: h.Size/h.PageSize - reserved - committed, Reserved: reserved, Committed: committed}
}

func (r *Recorder) kernelState(m *emu.Machine) snapshot.Kernel {
	var state snapshot.Kernel
	for _, o := range m.Kernel.Objects() {
		h := o.Head()
		details := maps.Clone(o.Details())
		for key, value := range details {
			if addr, ok := value.(kernel.Address); ok {
				details[key] = snapshot.Word(addr)
			}
		}
		switch {
		case h.Wrapped:
			details["guest_address"] = snapshot.Word(h.Pointer)
		case o == m.Kernel.Title():
			// Its name is that of the user's file, and the gate already says which title it is.
		case h.Name != "":
			details["name"] = h.Name
		}
		state.Objects = append(state.Objects, snapshot.Object{ID: r.ids[h], Type: sid.Type(h.Type), Handle: snapshot.Word(rawHandle(h)), Details: details})
		if h.Name != "" && h.Type != kernel.ModuleType && h.Type != kernel.FileType {
			state.Names = append(state.Names, snapshot.NamedObject{Name: h.Name, Handle: snapshot.Word(h.Handle)})
		}
	}
	var names []string
	for _, e := range exports.Table().All() {
		if e.Support != kernel.Missing {
			names = append(names, e.Module+"!"+e.Name)
		}
	}
	slices.Sort(names)
	const sample = 32
	sum := sha256.New()
	for _, name := range names {
		fmt.Fprintln(sum, name)
	}
	state.ExportsCount, state.ExportsSHA256, state.ExportsSample = len(names), snapshot.Hash(sum.Sum(nil)), names[:min(sample, len(names))]
	return state
}

func fileState(files *vfs.FS) (snapshot.VFS, error) {
	state := snapshot.VFS{MountedDevices: files.DeviceCount()}
	for _, path := range probes {
		probe := snapshot.Probe{Path: path}
		if node, err := files.Find(path); err == nil {
			probe.Resolved, probe.IsDirectory, probe.Size = true, node.IsDir(), uint64(node.Size())
		} else if !errors.As(err, new(vfs.Refusal)) {
			return state, err
		}
		state.Probes = append(state.Probes, probe)
	}
	cache, err := files.CacheListing()
	for _, f := range cache {
		state.Cache = append(state.Cache, snapshot.CacheEntry{Path: f.Path, Size: uint64(f.Size), SHA256: f.SHA256})
	}
	return state, err
}
