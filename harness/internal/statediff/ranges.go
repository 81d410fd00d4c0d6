package statediff

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"iter"
	"slices"

	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// explainer compares two dumped images byte by byte.
type explainer struct {
	Image
	Title
	disassemble  func(word, addr uint32) string
	canary, ours *contents
	inRecords    []Range
}

func (e *explainer) findRanges() {
	records := e.Records
	for _, part := range shared(e.canary.covered, e.ours.covered) {
		e.Compared += part.end - part.start
		// Cut the part at each record, so that no range crosses an edge of one.
		for part.start < part.end {
			for len(records) > 0 && uint64(records[0].End) <= part.start {
				records = records[1:]
			}
			piece, record := part, (*snapshot.Span)(nil)
			switch {
			case len(records) == 0:
			case extent(records[0]).holds(part.start):
				piece.end, record = min(part.end, uint64(records[0].End)), &records[0]
			default:
				piece.end = min(part.end, uint64(records[0].Start))
			}
			e.scan(piece, record)
			part.start = piece.end
		}
	}
	e.Ranges = append(e.Ranges, e.inRecords...)
}

func (e *explainer) scan(piece span, record *snapshot.Span) {
	for offsets, count := range differingRuns(e.canary.bytes(piece), e.ours.bytes(piece), record != nil) {
		e.addRange(span{piece.start + offsets.start, piece.start + offsets.end}, count, record)
	}
}

// differingRuns yields the offsets of each run of differing bytes, and how many
// differ in it. A word of equal bytes ends a run, unless all are to be joined.
func differingRuns(a, b []byte, join bool) iter.Seq2[span, uint64] {
	return func(yield func(span, uint64) bool) {
		if bytes.Equal(a, b) {
			return
		}
		for i := 0; i < len(a); i++ {
			if a[i] == b[i] {
				continue
			}
			first, last, count := i, i, uint64(0)
			for ; i < len(a) && (i-last <= wordSize || join); i++ {
				if a[i] != b[i] {
					last, count = i, count+1
				}
			}
			i = last
			if !yield(span{uint64(first), uint64(last) + 1}, count) {
				return
			}
		}
	}
}

func (e *explainer) addRange(s span, differing uint64, record *snapshot.Span) {
	e.RangeCount++
	e.Differing += differing
	list := &e.Ranges
	if record != nil {
		e.InRecords += differing
		list = &e.inRecords
	}
	if len(*list) >= MostRanges {
		return
	}
	shown := span{s.start, min(s.end, s.start+mostShown)}
	r := Range{
		Start: snapshot.Word(s.start), End: snapshot.Word(s.end), IsRecord: record != nil,
		Canary: hex.EncodeToString(e.canary.bytes(shown)), Ours: hex.EncodeToString(e.ours.bytes(shown)),
	}
	holdsStart := func(named snapshot.Span) bool { return extent(named).holds(s.start) }
	if i := slices.IndexFunc(e.Title.Sections, holdsStart); i >= 0 {
		r.Section = e.Title.Sections[i].Name
	}
	isCode := slices.ContainsFunc(e.Code, holdsStart)
	if record != nil {
		r.Import, isCode = record.Name, record.End-record.Start > wordSize // a thunk, not a slot
	}
	if isCode && e.disassemble != nil {
		r.Code = e.instructions(shown)
	}
	*list = append(*list, r)
}

func (e *explainer) instructions(s span) []Instruction {
	var code []Instruction
	for addr := s.start &^ (wordSize - 1); addr < s.end; addr += wordSize {
		word := span{addr, addr + wordSize}
		if a, b := e.canary.bytes(word), e.ours.bytes(word); len(a) == wordSize && len(b) == wordSize && !bytes.Equal(a, b) {
			code = append(code, Instruction{
				snapshot.Word(addr),
				e.disassemble(binary.BigEndian.Uint32(a), uint32(addr)),
				e.disassemble(binary.BigEndian.Uint32(b), uint32(addr)),
			})
		}
	}
	return code
}
