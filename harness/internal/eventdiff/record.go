package eventdiff

import (
	"encoding/binary"

	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/event/scan"
)

// record is an event as the store keeps it:
//
//	8 bytes   its size, whether it may float, and the offset of its form
//	4 bytes   its call site
//	9 bytes   for each value but a call's name: its type and its bits
//	the rest  the text of its values
//
// An event that has been stepped over is just the first 8 bytes, with no form.
// It is there to keep count of tid_event_idx.
type record []byte

const (
	tagSize    = 8
	valuesFrom = tagSize + 4
	valueSize  = 9

	sizeBits    = 24 // a line's text and values fit
	mayFloatBit = 1 << sizeBits
	formShift   = sizeBits + 1
)

func (r record) tag() uint64    { return binary.LittleEndian.Uint64(r) }
func (r record) size() int      { return int(r.tag() & (1<<sizeBits - 1)) }
func (r record) mayFloat() bool { return r.tag()&mayFloatBit != 0 }
func (r record) form() int64    { return int64(r.tag() >> formShift) }
func (r record) lr() uint32     { return binary.LittleEndian.Uint32(r[tagSize:]) }

func (r record) value(i int) scan.Value {
	at := valuesFrom + i*valueSize
	b := (*[valueSize]byte)(r[at : at+valueSize : at+valueSize])
	return scan.Value{Type: scan.Type(b[0]), Bits: binary.LittleEndian.Uint64(b[1:])}
}

func (t *thread) appendGap(s *store) {
	binary.LittleEndian.PutUint64(t.records.reserve(s, tagSize), tagSize)
}

func (t *thread) appendRecord(s *store, h *handling, e *event.Event) {
	first := 0
	if h.named {
		first = 1
	}
	text := valuesFrom + (e.Shape.Slots-first)*valueSize
	r := t.records.room(s, text+e.TextBound())
	for slot, at := first, valuesFrom; slot < e.Shape.Slots; slot, at = slot+1, at+valueSize {
		v := e.Value(slot)
		if v.HasText() {
			start := text
			text += copy(r[text:], e.Text(v))
			v = scan.Span(v.Type, start, text)
		}
		b := (*[valueSize]byte)(r[at : at+valueSize : at+valueSize])
		b[0] = byte(v.Type)
		binary.LittleEndian.PutUint64(b[1:], v.Bits)
	}
	binary.LittleEndian.PutUint32(r[tagSize:valuesFrom], e.LR())
	binary.LittleEndian.PutUint64(r, h.tag|uint64(text))
	t.records.use(text)
}

// form is what many records have in common, and so leave out.
type form struct {
	kind string
	// call is the call that the event opens, closes or lies inside, or "".
	call string
	// named says that slot 0 of the payload is call, and is not in the record.
	named   bool
	payload *scan.Node
	waited  []int // see waitedSlots; set on first use
}

// nameSlot is the place of a value that is in the form, not in the record.
const nameSlot = -1

// place returns where a scalar of the payload is in a record.
func (f *form) place(n *scan.Node) int {
	if f.named {
		return n.Slot - 1
	}
	return n.Slot
}

const formHeadSize = 13

func (s *store) putForm(shape *scan.Shape, call string, named bool) int64 {
	var b []byte
	for _, n := range []int{len(shape.Kind), len(call), len(shape.Layout)} {
		b = binary.LittleEndian.AppendUint32(b, uint32(n))
	}
	if b = append(b, 0); named {
		b[formHeadSize-1] = 1
	}
	return s.put(append(append(append(b, shape.Kind...), call...), shape.Layout...))
}

// readForm also returns the form's size.
func (s *store) readForm(offset int64) (*form, int) {
	head := s.read(offset, formHeadSize, new([]byte))
	length := func(i int) int { return int(binary.LittleEndian.Uint32(head[4*i:])) }
	callFrom, layoutFrom := length(0), length(0)+length(1)
	body := string(s.read(offset+formHeadSize, layoutFrom+length(2), new([]byte)))
	return &form{
		kind: body[:callFrom], call: body[callFrom:layoutFrom], named: head[formHeadSize-1] != 0,
		payload: scan.Layout(body[layoutFrom:]).Tree(),
	}, len(body)
}
