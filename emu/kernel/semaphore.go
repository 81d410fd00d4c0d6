package kernel

import "github.com/xeparity/xeparity/emu/abi"

// Semaphore is a KSEMAPHORE.
type Semaphore struct{ Header }

// Limit returns its greatest count.
func (s *Semaphore) Limit() int32 { return int32(s.k.Peek32(s.Body() + abi.SemaphoreLimit)) }

// Details implements Object.
func (s *Semaphore) Details() map[string]any {
	return map[string]any{"count": s.SignalState(), "limit": s.Limit()}
}

func (s *Semaphore) acquire(*Thread) bool {
	s.SetSignalState(s.SignalState() - 1)
	return false
}

// Release returns the former count. Past the limit it changes nothing.
func (s *Semaphore) Release(n int32) (int32, abi.Status) {
	former := s.SignalState()
	switch {
	case n <= 0:
		return former, abi.StatusInvalidParameter
	case int64(former)+int64(n) > int64(s.Limit()):
		return former, abi.StatusSemaphoreLimitExceeded
	}
	s.Signal(former + n)
	return former, abi.StatusSuccess
}
