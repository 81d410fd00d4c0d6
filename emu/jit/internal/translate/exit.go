package translate

import (
	"slices"
	"sort"
	"unsafe"

	"github.com/xeparity/xeparity/emu/internal/fpu"
	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Reason says why native code stopped.
type Reason uint8

// After all but Untranslated, native code would get no further than the
// instruction at PC, so the interpreter must run that.
const (
	Untranslated Reason = iota // PC is not in the table, or less than MinBudget remains
	Interpret                  // the instruction has no native code
	OutOfBudget                // too little remains for the next stretch of code
	Unusual                    // its native code does not handle these operands
	NewCase                    // it is a switch, and the region lacks the case
	Faulted                    // its native code raised a signal

	numReasons
)

// site is what it takes to recover the guest's state at one point in the code.
type site struct {
	pc        uint32
	paid      int16
	pending   flagSet
	registers int32 // in sites.layouts
	recipes   int32 // in sites.recipes, the first of the pending flags'
}

// fault says that a signal in the code from an offset on belongs to a site.
type fault struct {
	offset int32
	site   uint32
}

// sites are one region's. Neighbours share the parts that they agree on.
type sites struct {
	list    []site
	layouts []registers
	recipes []recipe
	faults  []fault // by offset
}

func (s *sites) reset() { *s = sites{s.list[:0], s.layouts[:0], s.recipes[:0], s.faults[:0]} }

func (s *sites) clone() sites {
	return sites{slices.Clone(s.list), slices.Clone(s.layouts), slices.Clone(s.recipes), slices.Clone(s.faults)}
}

// newSite describes the current point.
func (c *compiler) newSite() uint32 {
	s := &c.sites
	if n := len(s.layouts); n == 0 || s.layouts[n-1] != c.registers {
		s.layouts = append(s.layouts, c.registers)
	}
	first := len(s.recipes)
	for f := range c.pending.all {
		s.recipes = append(s.recipes, c.of[f])
	}
	if earlier := 2*first - len(s.recipes); earlier >= 0 && slices.Equal(s.recipes[earlier:first], s.recipes[first:]) {
		s.recipes, first = s.recipes[:first], earlier
	}
	s.list = append(s.list, site{c.pc, int16(c.paid), c.pending, int32(len(s.layouts) - 1), int32(first)})
	return uint32(len(s.list) - 1)
}

// mayFault precedes host instructions that can raise a signal. They must not
// change the guest's state, or where it is kept, until the last of them is done.
func (c *compiler) mayFault() { c.marks = append(c.marks, mark{at: c.Len(), value: c.newSite()}) }

// exitIf leaves the current instruction to the interpreter if the condition holds.
func (c *compiler) exitIf(cond amd64.Cond, why Reason) {
	c.aside(cond, func(*fragment) { c.exit(why) })
}

func (c *compiler) exit(why Reason) {
	c.Mov(b32, rax, imm(c.firstSite+c.newSite()))
	c.Jump(amd64.Always, c.leaveSite[why])
}

// Run enters the code at an offset, which is that of s.PC, with between MinBudget
// and native.MaxSlice instructions. It returns why that stopped and, if that
// was within a region, which.
func (t *Translator) Run(s *ppc.State, offset int32, instructions uint64) (Reason, *Region) {
	f := &t.arena.Frame
	t.running = s
	f.State, f.Target = uintptr(unsafe.Pointer(s)), t.arena.Address(offset)
	f.Budget, f.Deadline = int64(instructions)-MinBudget, s.Clock+instructions
	f.Ready = 0
	setModes(&f.Modes, s)
	t.arena.Call(t.enter)

	why := Reason(f.Exit)
	if why <= Interpret {
		s.PC, s.Clock = f.Where&^3, f.Deadline-uint64(f.Budget+MinBudget)
		t.applyStatus(s)
		return why, nil
	}
	region, where := t.findSite(why)
	s.PC, s.Clock = where.pc, f.Deadline-uint64(f.Budget+int64(where.paid))
	t.recoverRegisters(s, &region.layouts[where.registers])
	t.recoverFlags(s, where, region.recipes)
	t.applyStatus(s)
	return why, region
}

// findSite returns the place at which native code has just stopped.
func (t *Translator) findSite(why Reason) (*Region, *site) {
	f := &t.arena.Frame
	if why == Faulted {
		at := t.arena.Offset(f.FaultPC)
		r := t.regions[sort.Search(len(t.regions), func(n int) bool { return t.regions[n].codeEnd > at })]
		return r.Region, &r.list[r.faults[sort.Search(len(r.faults), func(n int) bool { return r.faults[n].offset > at })-1].site]
	}
	r := t.regions[sort.Search(len(t.regions), func(n int) bool { return t.regions[n].sitesEnd > f.Where })]
	return r.Region, &r.list[uint32(len(r.list))+f.Where-r.sitesEnd]
}

func (t *Translator) recoverRegisters(s *ppc.State, layout *registers) {
	f := &t.arena.Frame
	for host := range layout.dirty.all {
		switch r := layout.holds[host]; {
		case r.isGeneral():
			*r.in(s) = f.General[host]
		case r.isVector():
			s.VR[r-vr0] = f.Vector[host-x0]
		case layout.single.has(host):
			*r.in(s) = fpu.Widen(f.Vector[host-x0][0])
		default:
			*r.in(s) = uint64(f.Vector[host-x0][1])<<32 | uint64(f.Vector[host-x0][0])
		}
	}
}

func (t *Translator) slotsOf(f flag) *slots {
	if f >= lastArithmetic {
		return &t.arena.Frame.Saved[f-lastArithmetic]
	}
	top := t.arena.Offset(uintptr(t.arena.Frame.General[amd64.RSP]))
	return (*slots)(unsafe.Pointer(&t.arena.Bytes[top+f.stackOffset()]))
}

// recoverFlags is the Go twin of compiler.settle.
func (t *Translator) recoverFlags(s *ppc.State, where *site, recipes []recipe) {
	status, next := &t.arena.Frame.Status, where.recipes
	for f := range where.pending.all {
		r, slots := &recipes[next], t.slotsOf(f)
		next++
		for n, in := range r.in {
			switch in {
			case noReg, saved:
			case savedSingle:
				slots[n] = fpu.Widen(uint32(slots[n]))
			default:
				slots[n] = *in.in(s)
			}
		}
		switch f {
		case lastArithmetic:
			*status = [4]uint16{operationNote(r.imm, 0)}
		case lastConversion:
			status[f-lastArithmetic] = operationNote(r.imm, 0)
		case lastComparison:
			status[f-lastArithmetic] = uint16(r.value(slots))
		case carry:
			s.CA = r.value(slots)
		default:
			s.CR[f] = r.value(slots)
		}
	}
}
