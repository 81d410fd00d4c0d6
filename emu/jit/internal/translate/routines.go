package translate

import (
	"unsafe"

	"github.com/xeparity/xeparity/emu/jit/internal/amd64"
	"github.com/xeparity/xeparity/emu/jit/internal/native"
)

// routines are the offsets of the code that all regions share.
type routines struct {
	enter int32
	// These take a guest address in eax, in the context of an entry. misreturn
	// is for a return to a call site that does not expect it.
	dispatch, interpret, misreturn int32
	// leaveSite takes a site's number in eax, by Reason.
	leaveSite [numReasons]int32
}

// nowhere is an address that no call site expects. An exit returns with it through
// each of the guest's calls, which keeps the host's predictor in step with Go's own.
const nowhere = 1

// goControl is MXCSR as Go code expects it.
const goControl = 0x1F80

func (t *Translator) writeRoutines() {
	a := &t.out
	unwind := a.Len()
	a.Mov(b32, frameWhere, rax)
	a.Mov(b32, rax, imm(nowhere))
	a.Ret()

	leave := func(why Reason, write func()) int32 {
		start := a.Len()
		a.Mov(b32, frameExit, imm(uint8(why)))
		write()
		a.Jump(amd64.Always, unwind)
		return start
	}
	t.interpret = leave(Interpret, t.writeStoreConvention)
	miss := leave(Untranslated, t.writeStoreConvention)
	for why := OutOfBudget; why < numReasons; why++ {
		t.leaveSite[why] = leave(why, t.writeSaveAll)
	}
	t.arena.Frame.Landing = t.arena.Address(t.leaveSite[Faulted])

	t.misreturn = a.Len()
	a.Do(amd64.Cmp, b32, frameExit, imm(uint8(numReasons)))
	running := a.Skip(amd64.Equal)
	a.Ret()
	a.Land(running)

	t.dispatch = a.Len()
	a.Test(b64, budget, budget)
	a.Jump(amd64.Sign, miss)
	a.Do(amd64.And, b32, rax, imm(^3))
	a.JumpVia(lookUp(a, miss))

	t.enter = a.Len()
	t.writeEnter()
}

func (t *Translator) writeEnter() {
	a := &t.out
	a.Mov(b64, frameGoSP, amd64.RSP)
	a.Mov(b64, frameGoBP, amd64.RBP)
	// Go leaves GS alone, so it changes only when a thread changes machines.
	a.On(amd64.Rdgsbase, b64, rax)
	a.Mov(b64, rdx, frameGuest)
	a.Do(amd64.Cmp, b64, rax, rdx)
	same := a.Skip(amd64.Equal)
	a.On(amd64.Wrgsbase, b64, rdx)
	a.Land(same)

	a.To(amd64.Lea, b64, amd64.RSP, stackTop)
	a.Mov(b64, stateBase, frameState)
	a.Do(amd64.Add, b64, stateBase, imm(stateBias))
	a.Mov(b64, budget, frameBudget)
	for host := range convention.dirty.all {
		a.Mov(b64, host, convention.holds[host].home())
	}
	a.Mov(b32, frameExit, imm(uint8(numReasons)))
	a.CallVia(frameTarget)
	// Every exit returns here. So does the guest, from a call made before this entry.
	bottom := a.Len()
	a.Do(amd64.Cmp, b32, frameExit, imm(uint8(numReasons)))
	done := a.Skip(amd64.NotEqual)
	a.Call(t.dispatch)
	a.Jump(amd64.Always, bottom)
	a.Land(done)
	t.writeFinish()
}

func (t *Translator) writeStoreConvention() {
	for host := range convention.dirty.all {
		t.out.Mov(b64, convention.holds[host].home(), host)
	}
}

func (t *Translator) writeSaveAll() {
	for _, host := range append(generalHosts[:], amd64.RSP) {
		t.out.Mov(b64, frameGeneral.Plus(8*int32(host)), host)
	}
	for _, host := range vectorHosts {
		t.out.V2(amd64.VmovupsStore, host, frameVector.Plus(16*int32(host-x0)))
	}
}

func (t *Translator) writeFinish() {
	a := &t.out
	a.Mov(b64, frameBudget, budget)
	a.Do(amd64.Cmp, b8, frameReady, imm(0))
	untouched := a.Skip(amd64.Equal)
	a.On(amd64.Ldmxcsr, b32, t.splat(goControl))
	a.Land(untouched)
	a.Mov(b64, amd64.RSP, frameGoSP)
	a.Mov(b64, amd64.RBP, frameGoBP)
	a.Ret()
}

const slotSize = int(unsafe.Sizeof(native.Slot{}))

// lookUp finds the guest address in eax in the table, and returns the place that
// holds its code. An address with its low bits set is never there.
func lookUp(a *amd64.Assembler, miss int32) operand {
	a.To(amd64.Lea, b32, rdx, amd64.Absolute(0).Indexed(rax, 2))
	a.Do(amd64.And, b32, rdx, imm((native.TableSlots-1)*slotSize))
	a.Do(amd64.Add, b64, rdx, frameTable)
	a.Do(amd64.Cmp, b32, rax, amd64.At(rdx, 0))
	a.Jump(amd64.NotEqual, miss)
	return amd64.At(rdx, int32(unsafe.Offsetof(native.Slot{}.Code)))
}

// stub returns code that goes to a guest address by way of the table.
func (t *Translator) stub(pc uint32) int32 {
	offset, ok := t.stubs[pc]
	if !ok {
		offset = t.out.Len()
		t.stubs[pc] = offset
		t.out.Mov(b32, rax, imm(pc))
		t.out.Jump(amd64.Always, t.dispatch)
	}
	return offset
}
