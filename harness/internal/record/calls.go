package record

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// export is what the recorder keeps for one row of the table.
type export struct {
	*event.Export
	row       *kernel.Export
	signature *abi.Signature // or nil
	// kept says that the events after its kernel.call need its arguments.
	kept bool
}

// calls is the state for logging calls by their signatures.
type calls struct {
	exports map[*kernel.Export]*export
	last    *export
	// kept holds the arguments of the calls that each thread is in, by its id, the innermost last.
	kept    [][]uint64
	printed []byte

	// Scratch.
	current  kernel.Args
	namer    event.Namer
	call     abi.Call
	args     []uint64
	resolved []event.Arg
}

func (r *Recorder) export(e *kernel.Export) *export {
	if r.last != nil && r.last.row == e {
		return r.last
	}
	x := r.exports[e]
	if x == nil {
		s := abi.SignatureOf(e.Name)
		x = &export{Export: event.NewExport(e.Module, uint32(e.Ordinal), e.Name), row: e, signature: s}
		x.kept = s != nil && e.Handler != nil && (len(s.Out) > 0 || s.Context.Place != abi.Absent)
		r.exports[e] = x
	}
	r.last = x
	return x
}

func (r *Recorder) take(plan []abi.Capture, args []uint64, result uint64) []abi.Captured {
	r.call.Args, r.call.Result = args, result
	return r.call.TakeAll(plan)
}

func (r *Recorder) name(kind abi.Kind, value uint32) (sid.ID, bool) {
	o, unwrapped := r.current.Object(kind, value)
	if o == nil {
		return sid.SharedGlobal(value, sid.Type(unwrapped)), unwrapped != 0
	}
	return r.ids[o.Head()], true
}

// Call implements kernel.Observer.
func (r *Recorder) Call(t *kernel.Thread, e *kernel.Export, args kernel.Args) {
	x := r.export(e)
	r.current, r.args, r.printed = args, args.Append(r.args[:0], x.signature), r.printed[:0]
	sp := event.Word("sp", uint32(t.GPR[1]))
	if s := x.signature; s != nil {
		found := r.take(s.In, r.args, 0)
		r.resolved = event.Resolve(r.resolved[:0], s, r.args, found, r.namer)
		r.log.Call(origin(t), x.Export, r.args, r.resolved, sp, event.Inputs(s, found))
	} else {
		r.log.Call(origin(t), x.Export, r.args, nil, sp)
	}
	if x.kept {
		for len(r.kept) <= int(t.ID) {
			r.kept = append(r.kept, nil)
		}
		r.kept[t.ID] = append(r.kept[t.ID], r.args...)
	}
	r.logged(t)
}

// Print implements kernel.Observer.
func (r *Recorder) Print(text []byte) { r.printed = append(r.printed[:0], text...) }

// Return implements kernel.Observer.
func (r *Recorder) Return(t *kernel.Thread, e *kernel.Export, result uint64) {
	x := r.export(e)
	switch s := x.signature; {
	case x.kept:
		outer, args := r.innermost(t, s)
		r.kept[t.ID] = outer
		r.log.Return(origin(t), x.Export, result, event.Outputs(s, r.take(s.Out, args, result)))
	case s != nil && s.Traits&abi.Prints != 0:
		r.log.Return(origin(t), x.Export, result, event.Text("printed", string(r.printed)))
	default:
		r.log.Return(origin(t), x.Export, result)
	}
	r.logged(t)
}

// innermost splits off the kept arguments of the call that t is in.
func (r *Recorder) innermost(t *kernel.Thread, s *abi.Signature) (outer, args []uint64) {
	kept := r.kept[t.ID]
	return kept[:len(kept)-len(s.Args)], kept[len(kept)-len(s.Args):]
}

// ThreadCreate implements kernel.Observer.
func (r *Recorder) ThreadCreate(parent, child *kernel.Thread) {
	s := r.export(parent.Inside()).signature
	_, args := r.innermost(parent, s)
	r.log.ThreadCreate(origin(parent), child.ID, child.Entry, event.Word("ctx_ptr", uint32(args[s.Context.Index])),
		event.Word("stack_start", child.StackLimit), event.Word("stack_end", child.StackBase))
	r.logged(parent)
}
