package kernel

// The mutants' build adds this file to the kernel. XEPARITY_MUTANT names the one
// value that is wrong in every call, or an EXPORT that only returns 0. "list"
// prints the name of each that the guest reaches. A value is:
//
//	EXPORT/result, EXPORT/printed
//	EXPORT/OUTPUT, EXPORT/OUTPUT.FIELD   what the log holds
//	EXPORT/OUTPUT:unlogged               a byte that the handler wrote, and the diff is not given
//	EXPORT/OUTPUT:failed                 the same, where the log has nothing because of the result

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
)

var (
	mutant = os.Getenv("XEPARITY_MUTANT")
	listed = map[string]bool{}
)

func isMutant(name string) bool {
	if mutant == "list" && !listed[name] {
		listed[name] = true
		fmt.Fprintln(os.Stderr, "mutant:", name)
	}
	return name == mutant
}

// wrong is the least change that no engine is free to make.
func wrong(t *abi.Type, isNew bool, value uint64) uint64 {
	switch {
	case value != 0 && (isNew || t.Kind == abi.KindBool || t.Kind == abi.KindClock || t.Kind == abi.KindThreadID):
		return 0
	case t.Kind == abi.KindHandle, t.Kind == abi.KindAddress, t.Kind == abi.KindPhysical, t.Kind == abi.KindObject, t.Kind == abi.KindBody:
		return value + 4
	}
	return value ^ 1
}

type span struct{ addr, size uint32 }

func (s span) has(addr uint32) bool { return addr-s.addr < s.size }

// plantedCall is a call of a full export that has not returned.
type plantedCall struct {
	abi.Call
	*abi.Signature
	written, logged []span
}

// planting is the state that the mutants add to a thread, and printing to a kernel.
type (
	planting struct{ planted *plantedCall }
	printing struct{ printer string }
)

func (h *typed[A, R]) invoke(t *Thread) uint64 {
	outer := t.planted
	defer func() { t.planted = outer }()
	t.planted, t.k.printer = nil, ""
	if mutant == "" || t.inside.Support != Full {
		return h.invokeRightly(t)
	}
	s := abi.SignatureOf(t.inside.Name)
	if isMutant(s.Name) {
		if s.Result.Kind != abi.KindUnused {
			t.GPR[3] = 0
		}
		return 0
	}
	c := &plantedCall{Call: abi.Call{Memory: t.k.space, Args: Args{t}.Append(nil, s)}, Signature: s}
	t.planted, t.k.printer, t.k.onWrite = c, s.Name, noteWrite
	declared := c.declared()
	c.Call.Result = h.invokeRightly(t)
	t.k.printer = ""

	isNew := func(r abi.Ref) bool { return r == s.Allocates || r == s.Top || r == s.Creates }
	later := c.declared()
	for i := range s.Out {
		c.mutateLogged(t.k, &s.Out[i], isNew(abi.Ref{Place: abi.InOutput, Index: i}))
	}
	c.mutateUnlogged(t.k, declared, later)
	if s.Result.Kind != abi.KindUnused && isMutant(s.Name+"/result") {
		t.GPR[3] = wrong(&s.Result, isNew(abi.Ref{Place: abi.InResult}), c.Call.Result)
		return t.GPR[3]
	}
	return c.Call.Result
}

func noteWrite(t *Thread, addr, size uint32) {
	if t.planted != nil {
		t.planted.written = append(t.planted.written, span{addr, size})
	}
}

func (k *Kernel) Print(text []byte) {
	if k.printer != "" && len(text) > 0 && isMutant(k.printer+"/printed") {
		text = bytes.Clone(text)
		text[0] ^= 1
	}
	k.printRightly(text)
}

// declared returns where each of Out and Unlogged lies as memory now stands, whatever the result.
func (c *plantedCall) declared() (spans []span) {
	for _, step := range slices.Concat(c.Out, c.Unlogged) {
		step.When = abi.Always
		addr, size, ok := c.Locate(&step)
		spans = append(spans, span{addr, size * abi.Bit(ok)})
	}
	return spans
}

func (c *plantedCall) mutateLogged(k *Kernel, step *abi.Capture, isNew bool) {
	var found abi.Captured
	if c.Take(step, &found); !found.Held {
		return
	}
	addr, size, _ := c.Locate(step)
	data := found.Data
	if found.Hashed {
		c.logged = append(c.logged, span{addr, size})
		addr, data = addr+size-1, []byte{k.Peek8(abi.Ptr(addr + size - 1))}
	}
	for _, v := range step.Split(nil, c.Call.Args, data) {
		width := int(v.Bits / 8)
		shown := span{addr + uint32(cap(data)-cap(v.Data)), uint32(len(v.Data))}
		if v.Kind >= abi.KindText {
			shown.size = max(shown.size+uint32(width), v.Size) // nothing after the terminator is text
		}
		c.logged, v.Index = append(c.logged, shown), -1
		if len(v.Data) < width || !isMutant(c.Name+"/"+step.Name+v.Path()) {
			continue
		}
		if v.Kind >= abi.KindBytes || len(v.Data) > 8 {
			v.Data[len(v.Data)&^(width-1)-1] ^= 1 // the last whole item
		} else {
			copy(v.Data, binary.BigEndian.AppendUint64(nil, wrong(&v.Type, isNew, v.Number))[8-len(v.Data):])
		}
		k.space.Poke(addr, data)
	}
}

// mutateUnlogged goes by what the handler wrote, so it finds what a signature leaves out.
func (c *plantedCall) mutateUnlogged(k *Kernel, before, after []span) {
	steps, last := slices.Concat(c.Out, c.Unlogged), map[string]uint32{}
	for _, w := range c.written {
		for addr := w.addr; w.has(addr); addr++ {
			has := func(s span) bool { return s.has(addr) }
			if slices.ContainsFunc(c.logged, has) {
				continue
			}
			i := slices.IndexFunc(after, has)
			if i < 0 {
				i = slices.IndexFunc(before, has)
			}
			switch {
			case i < 0: // the kernel's own, or the corpus's test fails
			case steps[i].When.Passes(c.Call.Result):
				last[steps[i].Name+":unlogged"] = addr
			default:
				last[steps[i].Name+":failed"] = addr
			}
		}
	}
	for name, addr := range last {
		if isMutant(c.Name + "/" + name) {
			k.Poke8(abi.Ptr(addr), k.Peek8(abi.Ptr(addr))^1)
		}
	}
}
