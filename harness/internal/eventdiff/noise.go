package eventdiff

import (
	"github.com/xeparity/xeparity/harness/internal/rules"
)

// noise is what differs among the runs of one side. It is kept by the role of the
// thread, so that a wrapper which one thread polls through stays exact on the others.
type noise struct {
	// By roleKey: the calls that one run made and another did not, the fields whose
	// values differed, and the threads that got further in one run.
	calls, values, ends map[uint64]bool
	// givers has those of calls that give out objects or blocks.
	givers map[uint64]bool
	// blocks has the sites that allocate memory in which things lie in varying places, as in a heap.
	blocks map[uint32]bool
	// cut says that the logs stop at different points.
	cut bool

	found  collector
	counts counts
}

// maxLearnt bounds each set.
const maxLearnt = 1 << 18

func newNoise(set rules.Set) noise {
	n := noise{
		calls: map[uint64]bool{}, values: map[uint64]bool{}, ends: map[uint64]bool{}, givers: map[uint64]bool{},
		blocks: map[uint32]bool{}, counts: newCounts(set),
	}
	n.found = newCollector(set, n.counts.accepted)
	return n
}

func roleKey(t *thread, key uint64) uint64 { return scatter(t.role) ^ key }

func (*noise) has(set map[uint64]bool, threads both[*thread], key uint64) bool {
	return set[roleKey(threads[Canary], key)] || threads[Ours].role != threads[Canary].role && set[roleKey(threads[Ours], key)]
}

func (*noise) add(set map[uint64]bool, threads both[*thread], key uint64) {
	if len(set) < maxLearnt {
		set[roleKey(threads[Canary], key)], set[roleKey(threads[Ours], key)] = true, true
	}
}

func (n *noise) addCall(threads both[*thread], c *cursor) {
	n.add(n.calls, threads, c.key())
	if _, gives := c.log.givers[uint32(c.form().export>>32)]; gives && c.head.opens() {
		n.givers[siteKey(c.thread.role, c.site())] = true
	}
}

// learn walks each further run of a side beside its first.
func (s *study) learn(runs []*log) {
	for _, other := range runs[1:] {
		logs := both[*log]{runs[0], other}
		pairs, unpaired := s.pair(logs, nil)
		if s.options.BySite {
			continue
		}
		d := s.newDiffer(logs)
		for _, p := range pairs {
			// A row that has diverged already is given no context.
			d.walk(p.threads, &Thread{FirstDivergence: new(Divergence)})
			p.threads[Canary].repeated = max(p.threads[Canary].repeated, d.endedAt)
		}
		for side, threads := range unpaired {
			for _, t := range threads {
				s.noise.add(s.noise.ends, both[*thread]{t, t}, 0)
				s.noise.cut = s.noise.cut || !logs[Side(side).Other()].finished
				s.noise.found.report(s.threadTopic(KindUnpaired, t), t, 1)
			}
		}
	}
}

// mayEnd reports whether a thread may stop short of its partner, or be absent, in a log.
func (s *study) mayEnd(l *log, threads both[*thread]) bool {
	if l.cut || !s.timing {
		return l.cut
	}
	if l.finished {
		return s.options.BySite || s.noise.has(s.noise.ends, threads, 0)
	}
	// Runs whose timing varies may well have been cut at one point, if by a count of instructions.
	varies := len(s.runs[l.side]) > 1 && len(s.noise.calls) > 0
	return (s.options.BySite || s.noise.cut || varies) && !s.allFinished(l.side.Other())
}

func (s *study) allFinished(side Side) bool {
	for _, l := range s.runs[side] {
		if !l.finished {
			return false
		}
	}
	return true
}

// noiseAlone learns from one side.
func (s *study) noiseAlone() []Finding {
	s.learn(s.runs[Canary])
	return s.noise.list()
}

// list describes the noise. Its rules make one run of the side match another.
func (n *noise) list() []Finding {
	var list []Finding
	for _, f := range n.found.listed() {
		f.complete()
		f.Values, f.Rule.Reason = nil, "it varies with scheduling"
		switch f.Kind {
		case KindValue:
			f.Text = "The value varies from run to run."
		case KindCount:
			f.Text, f.Rule.Verb, f.Rule.Finding = "When, or how often, the thread "+f.topic.action()+" varies from run to run.", rules.Skip, ""
		default:
			f.Text, f.Rule.Call, f.Rule.Site = "How far the thread gets varies from run to run.", "", ""
		}
		list = append(list, f.Finding)
	}
	return list[:min(len(list), MaxFindings)]
}

// isPastRepeats reports whether only the walk has found something, and where no side has two runs to show its noise.
func (s *study) isPastRepeats(f *found) bool {
	several := false
	for side, at := range f.example {
		if at.log != nil && len(s.runs[side]) > 1 {
			several = true
			if at.index <= at.thread.repeated || !s.noise.cut {
				return false
			}
		}
	}
	return several && !f.Confirmed && !s.options.BySite
}
