package event

import "fmt"

// sequence numbers a log's threads and checks that each counts its events
// without a gap.
type sequence struct {
	threads []threadCount
	numbers map[uint32]int32
	// recent spares most events the map: for a hash of a tid, the number of the
	// last thread that had it.
	recent    [1 << recentBits]int32
	hasHeader bool
}

const recentBits = 10

type threadCount struct {
	tid  uint32
	next uint64
}

// admit returns the number of an event's thread.
func (s *sequence) admit(tid uint32, index uint64) (int, error) {
	recent := &s.recent[tid*0x9e3779b1>>(32-recentBits)]
	if int(*recent) >= len(s.threads) || s.threads[*recent].tid != tid {
		number, known := s.numbers[tid]
		if !known {
			if len(s.threads) == MaxThreads {
				return 0, fmt.Errorf("the log has more than %d threads", MaxThreads)
			}
			number = s.add(tid, index)
		}
		*recent = number
	}
	t := &s.threads[*recent]
	if index != t.next {
		return 0, t.outOfStep(index)
	}
	t.next++
	return int(*recent), nil
}

func (s *sequence) add(tid uint32, index uint64) int32 {
	if s.numbers == nil {
		s.numbers = map[uint32]int32{}
	}
	t := threadCount{tid: tid}
	if tid == 0 && index == 1 && s.hasHeader {
		t.next = 1 // the engine counts the header as thread 0's first event
	}
	s.numbers[tid] = int32(len(s.threads))
	s.threads = append(s.threads, t)
	return s.numbers[tid]
}

func (t *threadCount) outOfStep(index uint64) error {
	cause := "a gap, so the log has lost events"
	if index < t.next {
		cause = "the index repeats, so the log holds an event twice, or two runs"
	}
	return fmt.Errorf("thread %d has tid_event_idx %d where %d is due: %s", t.tid, index, t.next, cause)
}
