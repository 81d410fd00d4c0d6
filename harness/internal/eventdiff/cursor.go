package eventdiff

import (
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/eventdiff/store"
	"github.com/xeparity/xeparity/harness/internal/rules"
)

// cursor reads those events of a thread that are to be compared.
type cursor struct {
	study  *study
	log    *log
	thread *thread
	// head is the current event, or nil at the end. It is valid until the cursor moves.
	head record

	blocks store.Blocks
	block  []byte // what follows head
	offset int64  // of block
	read   uint64 // events of any sort
	// alone steps over every wait that may float, so as not to touch another log.
	alone bool
	// passed, if not nil, is told of each event that is stepped over, and why.
	passed func(why hiding)
}

// hiding is why an event is stepped over: one of these, or else the index of a rule.
type hiding int

const (
	shown hiding = rules.None - iota
	floating
	omitted
)

// open moves a log's one cursor to the start of a thread.
func (s *study) open(l *log, t *thread) *cursor { return s.cursors[l.number].start(t, false, nil) }

func (c *cursor) start(t *thread, alone bool, passed func(hiding)) *cursor {
	*c = cursor{study: c.study, log: c.log, thread: t, blocks: c.blocks, alone: alone, passed: passed}
	c.blocks.Open(&c.log.store, &t.records)
	c.advance()
	return c
}

func (c *cursor) advance() {
	for {
		if len(c.block) == 0 {
			c.block, c.offset = c.blocks.Next()
			if c.block == nil {
				c.head = nil
				return
			}
		}
		size := record(c.block).size()
		c.head, c.block, c.offset = c.block[:size], c.block[size:], c.offset+int64(size)
		c.read++
		if size != tagSize && (!c.study.filters && !c.head.mayFloat() || !c.hides()) {
			return
		}
	}
}

func (c *cursor) hides() bool {
	why := shown
	switch f := c.form(); {
	case f.omitted:
		why = omitted
	case c.head.mayFloat() && (c.alone || c.contends(f)):
		why = floating
	case f.skips != nil:
		at := c.thread.place(c.head.lr())
		why = hiding(c.study.options.Rules.First(f.skips, &at))
	}
	if why != shown && c.passed != nil {
		c.passed(why)
	}
	return why != shown
}

// place is where on a thread a site is, for the rules.
func (t *thread) place(site uint32) rules.Place {
	if t.group == nil {
		return rules.Place{Site: site}
	}
	return rules.Place{Threads: t.group.tids, Site: site}
}

// contends reports whether a wait inside a call that takes a lock is for that lock.
func (c *cursor) contends(f *form) bool {
	for _, fd := range f.list(keyObjects) {
		id, ok := asObject(c.head.value(fd.place))
		if !ok || !c.study.identify(c.log, id).object.is(isShared) && (id != 0 || !c.log.xeniaRS) {
			return false
		}
	}
	return true
}

func (c *cursor) form() *form { return c.study.form(c.log, c.head) }

// index returns the head's tid_event_idx, or at the end the thread's total.
func (c *cursor) index() uint64 {
	if c.head == nil {
		return c.read
	}
	return c.read - 1
}

// site returns the head's call site, if sites are compared.
func (c *cursor) site() uint32 { return c.study.siteOf(c.head.lr()) }

// key is the same for two calls from one site, and for two other events of one kind in one export.
func (c *cursor) key() uint64 {
	if c.head.opens() {
		return siteKey(c.form().export, c.site())
	}
	return c.form().key
}

func siteKey(hash uint64, site uint32) uint64 { return scatter(hash + uint64(site)) }

// step moves past a call, or past one event if the head opens none. A callback
// ends a call's run of events, so the return that comes later stands alone. visit, if
// not nil, is called at each event.
func (c *cursor) step(visit func()) {
	inside := c.head.opens()
	for more := true; more; {
		role := c.head.role()
		if visit != nil {
			visit()
		}
		c.advance()
		more = inside && role != event.RoleReturn && c.head != nil &&
			(!c.head.opens() || role == event.RoleImport && c.head.role() == event.RoleCall)
	}
}

// NextKey makes a cursor an align.Source.
func (c *cursor) NextKey() (uint64, bool) {
	if c.head == nil {
		return 0, false
	}
	key := c.key()
	c.step(nil)
	return key, true
}

// follow moves c to where another cursor is, and is valid until that moves.
func (c *cursor) follow(other *cursor) *cursor {
	blocks := c.blocks
	*c = *other
	c.blocks, c.passed = blocks, nil
	c.blocks.Follow(&other.blocks, other.blocks.Left())
	return c
}

// bookmark is where a cursor has been.
type bookmark struct {
	offset     int64 // of the head
	size, left int   // from the head to the end of its block, and the blocks after that
	index      uint64
}

func (c *cursor) bookmark() bookmark {
	return bookmark{c.offset - int64(len(c.head)), len(c.head) + len(c.block), c.blocks.Left(), c.index()}
}

// resume moves c to where another cursor has been.
func (c *cursor) resume(other *cursor, at bookmark) *cursor {
	c.follow(other)
	c.blocks.Follow(&other.blocks, at.left)
	c.block, c.offset, c.read = nil, at.offset, at.index
	if at.size > 0 {
		c.block = c.blocks.Reread(at.offset, at.size)
	}
	c.advance()
	return c
}
