package kernel

// The mutants' build adds this file to the kernel. XEPARITY_MUTANT names the one
// value that is wrong in every call, as EXPORT/result or EXPORT/OUTPUT.FIELD, or an
// EXPORT that only returns 0. "list" prints the name of each that the guest reaches.

import (
	"encoding/binary"
	"fmt"
	"os"

	"github.com/xeparity/xeparity/emu/abi"
)

var (
	mutant = os.Getenv("XEPARITY_MUTANT")
	listed = map[string]bool{}
)

func isMutant(name string, t *abi.Type) bool {
	if mutant == "list" && !listed[name] {
		listed[name] = true
		fmt.Fprintln(os.Stderr, "mutant:", name, t.Kind, t.Timing)
	}
	return name == mutant
}

// wrong is the least change that no engine is free to make.
func wrong(t *abi.Type, isNew bool, value uint64) uint64 {
	switch {
	case value != 0 && (isNew || t.Kind == abi.KindBool || t.Kind == abi.KindClock):
		return 0
	case t.Kind == abi.KindHandle, t.Kind == abi.KindAddress, t.Kind == abi.KindPhysical, t.Kind == abi.KindObject, t.Kind == abi.KindBody:
		return value + 4
	}
	return value ^ 1
}

func (h *typed[A, R]) invoke(t *Thread) uint64 {
	if mutant == "" || t.inside.Support != Full {
		return h.invokeRightly(t)
	}
	s := abi.SignatureOf(t.inside.Name)
	if isMutant(s.Name, &s.Result) {
		if s.Result.Kind != abi.KindUnused {
			t.GPR[3] = 0
		}
		return 0
	}
	call := abi.Call{Memory: t.k.space, Args: Args{t}.Append(nil, s)}
	call.Result = h.invokeRightly(t)
	isNew := func(r abi.Ref) bool { return r == s.Allocates || r == s.Top || r == s.Creates }
	for i := range s.Out {
		mutateOutput(t, &call, s.Name, &s.Out[i], isNew(abi.Ref{Place: abi.InOutput, Index: i}))
	}
	if s.Result.Kind != abi.KindUnused && isMutant(s.Name+"/result", &s.Result) {
		t.GPR[3] = wrong(&s.Result, isNew(abi.Ref{Place: abi.InResult}), call.Result)
		return t.GPR[3]
	}
	return call.Result
}

func mutateOutput(t *Thread, call *abi.Call, export string, step *abi.Capture, isNew bool) {
	var found abi.Captured
	if call.Take(step, &found); !found.Held {
		return
	}
	addr, size, _ := call.Locate(step)
	data := found.Data
	if found.Hashed {
		addr, data = addr+size-1, []byte{t.k.Peek8(abi.Ptr(addr + size - 1))}
	}
	for _, v := range step.Split(nil, call.Args, data) {
		v.Index = -1
		if len(v.Data) < int(v.Bits/8) || !isMutant(export+"/"+step.Name+v.Path(), &v.Type) {
			continue
		}
		if v.Kind >= abi.KindBytes || len(v.Data) > 8 {
			v.Data[len(v.Data)&^(int(v.Bits/8)-1)-1] ^= 1 // the last whole item
		} else {
			copy(v.Data, binary.BigEndian.AppendUint64(nil, wrong(&v.Type, isNew, v.Number))[8-len(v.Data):])
		}
		t.k.space.Poke(addr, data)
	}
}
