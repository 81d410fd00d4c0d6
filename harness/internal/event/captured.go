package event

import (
	"encoding/hex"
	"strconv"
	"unicode/utf16"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// captures are what a plan found, with an item for each of its steps.
type captures struct {
	plan  []abi.Capture
	found []abi.Captured
}

// Inputs is the "in" of a kernel.call: what s.In found, but for the text.
func Inputs(s *abi.Signature, found []abi.Captured) Arg {
	return Arg{name: "in", form: formInputs, captures: captures{s.In, found}}
}

// Outputs is the "out" of a kernel.return: what s.Out found.
func Outputs(s *abi.Signature, found []abi.Captured) Arg {
	return Arg{name: "out", form: formOutputs, captures: captures{s.Out, found}}
}

// append writes a comma and the object, or nothing if it would have no keys.
func (c captures) append(b []byte, name string, withText bool) []byte {
	start := len(b)
	b = append(append(append(b, `,"`...), name...), `":{`...)
	for i := range c.plan {
		if step := &c.plan[i]; withText || !step.IsText() {
			b = append(append(append(b, '"'), step.Name...), `":`...)
			b = append(appendCaptured(b, step, &c.found[i]), ',')
		}
	}
	if b[len(b)-1] != ',' {
		return b[:start]
	}
	b[len(b)-1] = '}'
	return b
}

func appendCaptured(b []byte, step *abi.Capture, found *abi.Captured) []byte {
	switch {
	case !found.Held:
		return append(b, "null"...)
	case step.IsText():
		return AppendText(b, TextOf(step, found))
	case found.Hashed:
		b = append(strconv.AppendUint(append(b, '"'), uint64(found.Size), 10), ':')
		return append(appendHex(b, found.Hash), '"')
	}
	return append(hex.AppendEncode(append(b, '"'), found.Data), '"')
}

// TextOf returns the text that a capture holds.
func TextOf(step *abi.Capture, found *abi.Captured) string {
	if step.Form == abi.AsWide {
		return string(utf16.Decode(abi.WideChars.Decode(found.Data)))
	}
	return string(found.Data)
}

// Namer gives the id of the object that a handle, or an address of that kind, names.
type Namer func(kind abi.Kind, value uint32) (sid.ID, bool)

// Resolve appends a call's args_resolved, given what s.In found. With no namer
// that is only the text; with one, also the objects and the numbers.
func Resolve(resolved []Arg, s *abi.Signature, args []uint64, found []abi.Captured, name Namer) []Arg {
	next := 0 // the plan is in the order of the arguments
	for i := range s.Args {
		if name != nil {
			resolved = resolveValue(resolved, s.Args[i].Name, &s.Args[i].Type, args[i], name)
		}
		for ; next < len(s.In) && int(s.In[next].Arg) == i; next++ {
			switch step, found := &s.In[next], &found[next]; {
			case step.IsText() && found.Held:
				resolved = append(resolved, Text(step.Name, TextOf(step, found)))
			case !step.Resolved || name == nil:
			case found.Held:
				var room [8]abi.Value
				first := step.Split(room[:0], args, found.Data)[0]
				resolved = resolveValue(resolved, step.Name, &first.Type, first.Number, name)
			case step.Type().Kind == abi.KindTimeout && args[i] == 0:
				resolved = append(resolved, Text(step.Name, "forever"))
			case s.Args[i].Kind == abi.KindOpaque && args[i] < abi.NullGuard: // an ordinal in place of a name
				resolved = append(resolved, Uint(step.Name, args[i]))
			}
		}
	}
	return resolved
}

// resolveValue leaves out what an allocator or a clock may have chosen.
func resolveValue(resolved []Arg, key string, t *abi.Type, value uint64, name Namer) []Arg {
	switch t.Kind {
	case abi.KindNumber, abi.KindTimeout:
		switch {
		case !t.Signed:
			return append(resolved, Uint(key, value))
		case t.Kind == abi.KindTimeout && int64(value) > 0:
			return append(resolved, Text(key, "absolute"))
		}
		return append(resolved, Int(key, t.Extend(value)))
	case abi.KindFlags:
		return append(resolved, Word(key, uint32(value)))
	case abi.KindBool:
		return append(resolved, Uint(key, min(value, 1)))
	case abi.KindHandle, abi.KindObject, abi.KindBody:
		if id, ok := name(t.Kind, uint32(value)); ok {
			return append(resolved, Object(key, id))
		}
		if t.Kind == abi.KindHandle && value != 0 {
			return append(resolved, Text(key, "invalid handle"))
		}
	}
	return resolved
}
