package eventdiff

import (
	"encoding/binary"
	"encoding/hex"
	"math"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/event/scan"
	"github.com/xeparity/xeparity/harness/internal/eventdiff/origin"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// record is an event as the store keeps it:
//
//	8 bytes   its size, its role, two flags, and the number of its form
//	4 bytes   its call site
//	4 bytes   how many calls the log has had, on all threads
//	8 bytes   its time
//	9 bytes   for each value but a call's name: its type and its bits
//	          the text of its values
//	          if it is stamped: the origins of some values, and then their count
//
// An event that has been stepped over is just the first 8 bytes, with no form.
// It is there to keep count of tid_event_idx.
type record []byte

const (
	tagSize    = 8
	valuesFrom = tagSize + 16
	valueSize  = 9

	sizeBits    = 24 // a line's text and values fit
	mayFloatBit = 1 << sizeBits
	stampedBit  = 1 << (sizeBits + 1)
	roleShift   = sizeBits + 2
	formShift   = roleShift + 2

	// A stamp is a value's place, which part of that it is for, and an origin.
	stampSize = 4 + origin.Size
	maxStamps = 128
	// selectorPlace marks the stamp whose Offset is the argument that chooses a capture's structure.
	selectorPlace = math.MaxUint16
)

func (r record) tag() uint64      { return binary.LittleEndian.Uint64(r) }
func (r record) size() int        { return int(r.tag() & (1<<sizeBits - 1)) }
func (r record) mayFloat() bool   { return r.tag()&mayFloatBit != 0 }
func (r record) stamped() bool    { return r.tag()&stampedBit != 0 }
func (r record) role() event.Role { return event.Role(r.tag() >> roleShift & 3) }
func (r record) opens() bool      { return r.role() == event.RoleImport || r.role() == event.RoleCall }
func (r record) form() uint64     { return r.tag() >> formShift }
func (r record) lr() uint32       { return binary.LittleEndian.Uint32(r[tagSize:]) }
func (r record) calls() uint64    { return uint64(binary.LittleEndian.Uint32(r[tagSize+4:])) }
func (r record) time() uint64     { return binary.LittleEndian.Uint64(r[tagSize+8:]) }

func (r record) value(i int) scan.Value {
	at := valuesFrom + i*valueSize
	b := (*[valueSize]byte)(r[at : at+valueSize : at+valueSize])
	return scan.Value{Type: scan.Type(b[0]), Bits: binary.LittleEndian.Uint64(b[1:])}
}

// origin returns where a part of a value came from.
func (r record) origin(place, part int) origin.Origin { return origin.At(r.stamp(place, part)) }

func (r record) stamp(place, part int) []byte {
	if r.stamped() {
		for n, at := r[len(r)-1], len(r)-1-stampSize; n > 0; n, at = n-1, at-stampSize {
			if binary.LittleEndian.Uint32(r[at:]) == uint32(place<<16|part) {
				return r[at+4 : at+stampSize]
			}
		}
	}
	return nil
}

// draft is a record that is being written.
type draft struct {
	record
	length, stamps int
}

// begin writes an event where its thread's next record goes. Nothing else may
// be put in the store until commit, which is optional.
func (d *draft) begin(l *log, t *thread, h *handling, e *event.Event, now uint64) {
	first := 0
	if h.named {
		first = 1
	}
	text := valuesFrom + (e.Shape.Slots-first)*valueSize
	r := t.records.Room(&l.store, text+e.TextBound()+h.stampRoom)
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
	head := (*[valuesFrom]byte)(r)
	binary.LittleEndian.PutUint64(head[:], h.tag)
	binary.LittleEndian.PutUint64(head[tagSize:], uint64(t.site)|min(l.callCount, math.MaxUint32)<<32)
	binary.LittleEndian.PutUint64(head[tagSize+8:], now)
	d.record, d.length = r, text
}

func (d *draft) add(place, part int, o origin.Origin) {
	if o.Kind != origin.Unknown && d.stamps < maxStamps && part <= math.MaxUint16 {
		binary.LittleEndian.PutUint32(d.record[d.length:], uint32(place<<16|part))
		o.Put(d.record[d.length+4:])
		d.length, d.stamps = d.length+stampSize, d.stamps+1
	}
}

func (d *draft) commit(t *thread) {
	tag := d.tag()
	if d.stamps > 0 {
		d.record[d.length] = byte(d.stamps)
		d.length, tag = d.length+1, tag|stampedBit
	}
	binary.LittleEndian.PutUint64(d.record, tag|uint64(d.length))
	t.records.Use(d.length)
}

func (l *log) appendGap(t *thread) {
	binary.LittleEndian.PutUint64(t.records.Reserve(&l.store, tagSize), tagSize)
}

// in returns an operand's value, if the record has it. That of captured memory
// is its first field.
func (o operand) in(r record) (uint64, bool) {
	if o.field == nil {
		return uint64(o.constant), o.constant != 0
	}
	switch v := r.value(o.field.place); {
	case v.IsInteger() && o.field.typ != nil && o.field.typ.Bits > 0:
		return o.field.typ.Cut(v.Bits), true
	case v.IsInteger():
		return v.Bits, true
	case v.Type == scan.TypeText && o.field.capture != nil:
		var bytes [8]byte
		size, digits := int(o.field.capture.Type().Bits/8), v.In(r)
		if len(digits) >= 2*size {
			_, err := hex.Decode(bytes[len(bytes)-size:], digits[:2*size])
			return binary.BigEndian.Uint64(bytes[:]), err == nil
		}
	}
	return 0, false
}

// splitter takes captured memory apart. What it returns is valid until it is used again.
type splitter struct {
	data   []byte
	values []abi.Value
	args   []uint64
}

// split returns false for null, for text and for a buffer. selector is the
// argument that chooses the structure, if one does.
func (s *splitter) split(fd *field, r record, selector uint32) ([]abi.Value, bool) {
	v := r.value(fd.place)
	if v.Type != scan.TypeText || fd.capture.Form != abi.AsBytes {
		return nil, false
	}
	var err error
	s.data, err = hex.AppendDecode(s.data[:0], v.In(r))
	s.args = s.args[:0]
	if at := fd.capture.Selector(); at != abi.None {
		s.args = append(append(s.args, make([]uint64, at)...), uint64(selector))
	}
	s.values = fd.capture.Split(s.values[:0], s.args, s.data)
	return s.values, err == nil
}

// parts is split for a record that has been committed.
func (s *splitter) parts(fd *field, r record) ([]abi.Value, bool) {
	return s.split(fd, r, r.origin(selectorPlace, 0).Offset)
}

// asObject reads a value that stands where a SID is due.
func asObject(v scan.Value) (sid.ID, bool) {
	return sid.ID(v.Bits), v.Type == scan.TypeSID || v.IsInteger()
}

// asWord reads a 32-bit value, which may have been sign-extended.
func asWord(v scan.Value) (uint32, bool) {
	return uint32(v.Bits), v.IsInteger() && (v.Bits <= math.MaxUint32 || v.Bits == uint64(int32(v.Bits)))
}

// hexWord reads eight hex digits at the start of a text.
func hexWord(text []byte) (uint32, bool) {
	var bytes [4]byte
	if len(text) < wordDigits {
		return 0, false
	}
	_, err := hex.Decode(bytes[:], text[:wordDigits])
	return binary.BigEndian.Uint32(bytes[:]), err == nil
}

const wordDigits = 8
