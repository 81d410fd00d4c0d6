package kernel

// KSEMAPHORE is a dispatcher header, whose state is the count, and a limit.
const (
	semaphoreLimit = 0x10
	semaphoreSize  = 0x14
)

func init() {
	implement(
		full("KeInitializeSemaphore", proc(keInitializeSemaphore)),
		partial("KeReleaseSemaphore", "Ignores a release past the limit, where NT raises an exception.", keReleaseSemaphore),
		full("NtCreateSemaphore", ntCreateSemaphore),
		full("NtReleaseSemaphore", ntReleaseSemaphore),
		full("NtQuerySemaphore", ntQuerySemaphore),
	)
}

type semaphore struct{ Header }

func (s *semaphore) limit() int32 { return int32(s.k.peek32(s.body() + semaphoreLimit)) }

func (s *semaphore) Details() map[string]any {
	return map[string]any{"count": s.state(), "limit": s.limit()}
}

func (s *semaphore) acquire(*Thread) bool {
	s.setState(s.state() - 1)
	return false
}

// release returns the former count. Past the limit it changes nothing.
func (s *semaphore) release(n int32) (int32, status) {
	former := s.state()
	switch {
	case n <= 0:
		return former, statusInvalidParameter
	case int64(former)+int64(n) > int64(s.limit()):
		return former, statusSemaphoreLimitExceeded
	}
	s.signal(former + n)
	return former, statusSuccess
}

type initializeSemaphoreArgs struct {
	semaphore    ptr
	count, limit int32
}

// keInitializeSemaphore leaves the wrapping to the first use, where the log's format has it.
func keInitializeSemaphore(t *Thread, a initializeSemaphoreArgs) {
	t.initializeDispatcher(a.semaphore, semaphoreHeader, uint32(a.count))
	t.write32(a.semaphore+semaphoreLimit, uint32(a.limit))
}

// keReleaseSemaphore has no status in which to refuse a release past the limit.
func keReleaseSemaphore(t *Thread, a struct {
	semaphore objectPtr
	_         uint32 // the priority boost
	count     int32
}) int32 {
	former, _ := objectAt[*semaphore](t, a.semaphore).release(a.count)
	return former
}

func ntCreateSemaphore(t *Thread, a struct {
	handleOut    ptr
	name         attributesPtr
	count, limit int32
}) status {
	if a.limit <= 0 || a.count < 0 || a.count > a.limit {
		return statusInvalidParameter
	}
	s := &semaphore{}
	return t.createNamed(a.handleOut, a.name, s, SemaphoreType, semaphoreSize, func() {
		keInitializeSemaphore(t, initializeSemaphoreArgs{s.body(), a.count, a.limit})
	})
}

func ntReleaseSemaphore(t *Thread, a struct {
	semaphore handle
	count     int32
	formerOut ptr
}) status {
	sem, s := lookup[*semaphore](t, a.semaphore)
	if s.failed() {
		return s
	}
	former, s := sem.release(a.count)
	if !s.failed() {
		t.writeOptional(a.formerOut, uint32(former))
	}
	return s
}

var ntQuerySemaphore = query(func(_ *Thread, s *semaphore) any { return [...]int32{s.state(), s.limit()} })
