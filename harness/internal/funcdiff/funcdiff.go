package funcdiff

import (
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/image"
)

// Parting is where a thread comes to differ in a way that nothing before explains.
type Parting struct {
	Thread string
	// Function is the one whose code ran between Last and Steps.
	Function string
	// Agreed counts the thread's steps before it, and Last is the last of those, or nil.
	Agreed int
	Last   *Step
	// Steps are each side's. If their shapes are equal, Values lists those that differ.
	Steps  [2]*Step
	Values []int
	// Inputs are the returns from exports before it that gave the sides different numbers or data.
	Inputs []*Step
}

// Result is the outcome of a comparison.
type Result struct {
	// Partings are by thread, the main one first, and then in order. A function has only its first.
	Partings []*Parting
	// Agreed counts the steps that were compared, and Timing those that were not, since one side's runs differ in them.
	Agreed, Timing int
}

// Compare takes two or more runs of each side. What differs among the runs of one side is put down to timing.
// The functions in ignored may differ.
func Compare(sides [2][]*Trace, symbols *image.Names, ignored []string) *Result {
	r, c := new(Result), &choices{values: map[[2]uint32]bool{}}
	ignored = slices.Clone(ignored)
	names, _ := sides[0][0].named()
	var threads [2][]map[string]*thread
	for i, traces := range sides {
		for _, t := range traces {
			_, named := t.named()
			threads[i] = append(threads[i], named)
		}
	}
	for _, name := range names {
		if a, b := threads[0][0][name], threads[1][0][name]; b != nil {
			c.values[[2]uint32{a.id, b.id}] = true // a title reads its thread's id with no call
		}
	}
	for _, name := range names {
		w := walker{Result: r, choices: c, symbols: symbols, ignored: &ignored, parting: Parting{Thread: name}}
		for i := range threads {
			for _, named := range threads[i] {
				w.runs[i] = append(w.runs[i], named[name])
			}
		}
		if !slices.Contains(slices.Concat(w.runs[:]...), nil) {
			w.walk()
		}
	}
	return r
}

// walker goes along one thread in every run.
type walker struct {
	*Result
	*choices
	symbols *image.Names
	ignored *[]string
	runs    [2][]*thread
	// parting is the next, in the making, and found counts those before it.
	parting Parting
	found   int
}

// mostPartings ends the walk of a thread. The later ones mostly follow from the first.
const mostPartings = 3

func (w *walker) part() {
	p := w.parting
	p.Function = p.Steps[0].function(w.symbols)
	if w.found < mostPartings && !slices.Contains(*w.ignored, p.Function) {
		w.Partings, *w.ignored = append(w.Partings, &p), append(*w.ignored, p.Function)
		w.found++
	}
}

func (w *walker) walk() {
	all := slices.Concat(w.runs[:]...)
	for n := 0; ; n++ {
		var stretches [2][][]Step
		last := false // some run ends in this stretch
		for i, runs := range w.runs {
			for _, th := range runs {
				stretches[i], last = append(stretches[i], th.stretches[n]), last || n == len(th.stretches)-1
			}
		}
		inWindow := !slices.ContainsFunc(all, func(th *thread) bool { return th.whole < 0 || n < th.whole })
		if inWindow {
			w.compare(stretches)
		}
		if last || w.found == mostPartings || !w.cross(stretches) {
			return
		}
	}
}

// at returns a step of each run, or false if one has none there or a side's runs do different things.
func at(stretches [2][][]Step, index func(length int) int) (steps [2][]*Step, ok bool) {
	for i, runs := range stretches {
		for _, stretch := range runs {
			n := index(len(stretch))
			if n >= len(stretch) || len(steps[i]) > 0 && stretch[n].Shape != steps[i][0].Shape {
				return steps, false
			}
			steps[i] = append(steps[i], &stretch[n])
		}
	}
	return steps, true
}

// compare goes through a stretch, for as long as the runs do the same.
func (w *walker) compare(stretches [2][][]Step) {
	p := &w.parting
	for n := range stretches[0][0] {
		steps, ok := at(stretches, func(int) int { return n })
		if ok {
			p.Steps, p.Values = [2]*Step{steps[0][0], steps[1][0]}, nil
		}
		switch {
		case ok && p.Steps[0].Shape == p.Steps[1].Shape:
		case ok && steady(stretches): // a loop that waits for a device is not
			w.part()
			return
		default:
			w.Timing += len(stretches[0][0]) - n
			return
		}
		p.Values = w.differing(steps)
		if len(p.Values) > 0 {
			w.part()
			w.learn(p.Steps[0], p.Steps[1])
		}
		p.Last = p.Steps[0]
		p.Agreed++
		w.Agreed++
	}
}

// steady reports whether each side's runs take as many steps over a stretch, or were cut in it.
func steady(stretches [2][][]Step) bool {
	for _, runs := range stretches {
		for _, stretch := range runs {
			if len(stretch) != len(runs[0]) && stretch[len(stretch)-1].kernel != nil {
				return false
			}
		}
	}
	return true
}

func (w *walker) differing(steps [2][]*Step) (differing []int) {
	a, b := steps[0][0], steps[1][0]
	if a.Kind == Returns {
		return nil
	}
	for i := range a.Values {
		varies := func(runs []*Step) bool {
			return slices.ContainsFunc(runs, func(s *Step) bool { return s.Values[i] != runs[0].Values[i] })
		}
		if a.Values[i] == b.Values[i] || a.Kind == Calls && a.kernel.signature.Args[i].Kind == abi.KindUnused {
			continue
		}
		if !varies(steps[0]) && !varies(steps[1]) && !w.explain(a.Values[i], b.Values[i]) {
			differing = append(differing, i)
		}
	}
	return differing
}

// cross takes the steps of exports that end the stretches, and reports whether they are the same call in every run.
func (w *walker) cross(stretches [2][][]Step) bool {
	steps, ok := at(stretches, func(length int) int { return length - 1 })
	if !ok || steps[0][0].Shape != steps[1][0].Shape {
		return false
	}
	if a, b := steps[0][0], steps[1][0]; a.Kind == Returns {
		w.learn(a, b)
		if len(a.Values) != len(b.Values) || slices.ContainsFunc(a.kernel.telling, func(i int) bool { return a.Values[i] != b.Values[i] }) {
			w.parting.Inputs = append(w.parting.Inputs, a)
		}
	}
	return true
}
