// Package trace turns an event log into Chrome trace JSON, which Perfetto opens.
package trace

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/event/scan"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

const (
	flushSize = 64 << 10
	// maxTrees bounds the cache of payload trees, in slots and shapes.
	maxTrees = 1 << 16
	// maxNesting bounds the open calls of a log that leaves out returns.
	maxNesting = 32
)

// What follows "ph" in each sort of entry. A viewer ends a slice only at an entry
// with the same name and the same category as its beginning.
const (
	phaseBegin   = `"B","cat":"call"`
	phaseEnd     = `"E","cat":"call"`
	phaseInstant = `"i","s":"t","cat":"event"`
)

type converter struct {
	buf     []byte
	threads []thread
	events  uint64
	// noReturns says that the log has none, so that a call is an instant.
	noReturns bool
	// clock is host_ns or guest_cycle, whichever the log first sets.
	clock func(*event.Event) uint64
	end   uint64 // the latest time so far

	trees     map[*scan.Shape]*scan.Node
	treesSize int
}

type thread struct {
	tid  uint32
	time uint64
	open []string // the calls that it is inside
}

// Write converts a log as it reads it, and returns how many events it held. A
// call becomes a slice on its thread's track, and any other event an instant.
func Write(out io.Writer, log *event.Reader) (events uint64, err error) {
	c := converter{trees: map[*scan.Shape]*scan.Node{}}
	c.buf = append(c.buf, `{"displayTimeUnit":"ns","traceEvents":[`+"\n"+
		`{"ph":"M","pid":1,"tid":0,"name":"process_name","args":{"name":"guest"}}`...)
	for {
		e, err := log.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return 0, err
		}
		if c.events == 0 {
			omitted, _ := log.Header()["omits"].(string)
			c.noReturns = slices.Contains(strings.Fields(omitted), event.KindKernelReturn)
		}
		c.add(e)
		if len(c.buf) >= flushSize {
			if _, err := out.Write(c.buf); err != nil {
				return 0, err
			}
			c.buf = c.buf[:0]
		}
	}
	if c.events == 0 {
		return 0, fmt.Errorf("%s: the log holds no events", log.Name())
	}
	for i := range c.threads {
		c.threads[i].time = c.end + 1
		c.abandon(&c.threads[i], 0)
	}
	_, err = out.Write(append(c.buf, "\n]}\n"...))
	return c.events, err
}

func (c *converter) add(e *event.Event) {
	if e.Thread == len(c.threads) {
		c.threads = append(c.threads, thread{tid: e.TID})
		c.buf = fmt.Appendf(c.buf, ",\n"+`{"ph":"M","pid":1,"tid":%d,"name":"thread_name","args":{"name":"thread %[1]d"}}`, e.TID)
	}
	t := &c.threads[e.Thread]
	c.advance(t, e)

	name, phase := e.Shape.Kind, phaseInstant
	if call, ok := e.Call(); ok && e.Role != event.RoleImport {
		name = string(call)
	}
	switch e.Role {
	case event.RoleCall:
		if c.noReturns {
			break
		}
		if len(t.open) == maxNesting {
			c.abandon(t, 0)
		}
		t.open, phase = append(t.open, name), phaseBegin
	case event.RoleReturn:
		for depth, open := range slices.Backward(t.open) {
			if open == name {
				c.abandon(t, depth+1)
				t.open, phase = t.open[:depth], phaseEnd
				break
			}
		}
	}
	c.begin(t, phase, name)
	// A slice shows the arguments of both its ends, so each end has a key of its own.
	c.buf = event.AppendText(append(c.buf, `,"args":{`...), e.Shape.Kind)
	c.buf = strconv.AppendUint(append(c.buf, `:{"tid_event_idx":`...), e.Index, 10)
	if e.LR() != 0 {
		c.buf = appendHex(append(c.buf, `,"lr":`...), uint64(e.LR()))
	}
	c.buf = append(appendNode(append(c.buf, `,"payload":`...), c.tree(e.Shape), e), "}}}"...)
}

// advance moves a thread's time to an event's. It always moves, so that every
// call has a width and events keep their order.
func (c *converter) advance(t *thread, e *event.Event) {
	c.events++
	now := c.events
	switch {
	case c.clock != nil:
	case e.HostNS() != 0:
		c.clock = (*event.Event).HostNS
	case e.Cycle() != 0:
		c.clock = (*event.Event).Cycle
	}
	if c.clock != nil {
		now = min(c.clock(e), math.MaxInt64)
	}
	t.time = max(now, t.time+1)
	c.end = max(c.end, t.time)
}

// abandon ends the slices of calls that never returned, down to a depth.
func (c *converter) abandon(t *thread, depth int) {
	for _, name := range slices.Backward(t.open[depth:]) {
		c.begin(t, phaseEnd, name)
		c.buf = append(c.buf, `,"args":{"returned":false}}`...)
	}
	t.open = t.open[:depth]
}

func (c *converter) begin(t *thread, phase, name string) {
	b := append(append(append(c.buf, ",\n"+`{"ph":`...), phase...), `,"pid":1,"tid":`...)
	b = strconv.AppendUint(b, uint64(t.tid), 10)
	// The format counts in microseconds.
	b = strconv.AppendUint(append(b, `,"ts":`...), t.time/1000, 10)
	b = append(b, '.', '0'+byte(t.time/100%10), '0'+byte(t.time/10%10), '0'+byte(t.time%10))
	c.buf = event.AppendText(append(b, `,"name":`...), name)
}

func (c *converter) tree(shape *scan.Shape) *scan.Node {
	if c.trees[shape] == nil {
		if c.treesSize += 1 + shape.Slots; c.treesSize > maxTrees {
			clear(c.trees)
			c.treesSize = 0
		}
		c.trees[shape] = shape.Layout.Tree()
	}
	return c.trees[shape]
}

func appendNode(b []byte, n *scan.Node, e *event.Event) []byte {
	if n.Form == scan.Scalar {
		return appendValue(b, e.Value(n.Slot), e)
	}
	brackets := "[]"
	if n.Form == scan.Map {
		brackets = "{}"
	}
	b = append(b, brackets[0])
	for i := range n.Children {
		if i > 0 {
			b = append(b, ',')
		}
		if n.Form == scan.Map {
			b = append(event.AppendText(b, n.Children[i].Key), ':')
		}
		b = appendNode(b, &n.Children[i], e)
	}
	return append(b, brackets[1])
}

// appendValue writes large numbers as strings, because a viewer would round them.
func appendValue(b []byte, v scan.Value, e *event.Event) []byte {
	switch {
	case v.HasText():
		return event.AppendText(b, string(e.Text(v)))
	case v.Type == scan.TypeNull:
		return append(b, "null"...)
	case v.Type == scan.TypeBool:
		return strconv.AppendBool(b, v.Bits != 0)
	case v.Type == scan.TypeSID:
		return append(sid.ID(v.Bits).Append(append(b, '"')), '"')
	case int64(v.Bits) == int64(int32(v.Bits)) && (v.Type == scan.TypeNegative || v.Bits < scan.HexFrom):
		return strconv.AppendInt(b, int64(v.Bits), 10)
	}
	return appendHex(b, v.Bits)
}

func appendHex(b []byte, v uint64) []byte {
	return append(strconv.AppendUint(append(b, `"0x`...), v, 16), '"')
}
