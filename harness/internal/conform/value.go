package conform

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/emu/ppc"
)

// value is a register's contents, high half first. Only a vector has a high half.
type value [2]uint64

// registerFile is a set of registers that share a name and a notation.
type registerFile struct {
	name   string
	count  int // 0 for a single register, whose name has no number
	parse  func(string) (value, bool)
	format func(value) string
	get    func(s *ppc.State, n int) value
	set    func(s *ppc.State, n int, v value)
}

var (
	gprs = &registerFile{
		"r", 32, parseInteger, formatDoubleword,
		func(s *ppc.State, n int) value { return value{1: s.GPR[n]} },
		func(s *ppc.State, n int, v value) { s.GPR[n] = v[1] },
	}
	fprs = &registerFile{
		"f", 32, parseFloat, formatDoubleword,
		func(s *ppc.State, n int) value { return value{1: s.FPR[n]} },
		func(s *ppc.State, n int, v value) { s.FPR[n] = v[1] },
	}
	vrs = &registerFile{
		"v", 128, parseVector, formatVector,
		func(s *ppc.State, n int) value { return fromVector(s.VR[n]) },
		func(s *ppc.State, n int, v value) { s.VR[n] = v.vector() },
	}
	lr     = doubleword("lr", func(s *ppc.State) *uint64 { return &s.LR })
	ctr    = doubleword("ctr", func(s *ppc.State) *uint64 { return &s.CTR })
	msr    = doubleword("msr", func(s *ppc.State) *uint64 { return &s.MSR })
	cr     = word("cr", (*ppc.State).PackedCR, (*ppc.State).SetPackedCR)
	xer    = word("xer", (*ppc.State).XER, (*ppc.State).SetXER)
	fpscr  = word("fpscr", func(s *ppc.State) uint32 { return s.FPSCR }, func(s *ppc.State, v uint32) { s.FPSCR = v })
	vscr   = word("vscr", func(s *ppc.State) uint32 { return s.VSCR }, func(s *ppc.State, v uint32) { s.VSCR = v })
	vrsave = word("vrsave", func(s *ppc.State) uint32 { return s.VRSave }, func(s *ppc.State, v uint32) { s.VRSave = v })

	registerFiles = []*registerFile{gprs, fprs, vrs, cr, xer, fpscr, vscr, lr, ctr, msr, vrsave}
)

func doubleword(name string, field func(*ppc.State) *uint64) *registerFile {
	return &registerFile{
		name, 0, parseInteger, formatDoubleword,
		func(s *ppc.State, _ int) value { return value{1: *field(s)} },
		func(s *ppc.State, _ int, v value) { *field(s) = v[1] },
	}
}

func word(name string, get func(*ppc.State) uint32, set func(*ppc.State, uint32)) *registerFile {
	return &registerFile{
		name, 0, parseWord,
		func(v value) string { return fmt.Sprintf("0x%08X", v[1]) },
		func(s *ppc.State, _ int) value { return value{1: uint64(get(s))} },
		func(s *ppc.State, _ int, v value) { set(s, uint32(v[1])) },
	}
}

// register is one register of a file.
type register struct {
	file *registerFile
	n    int
}

func (r register) String() string {
	if r.file.count == 0 {
		return r.file.name
	}
	return r.file.name + strconv.Itoa(r.n)
}

func (r register) get(s *ppc.State) value { return r.file.get(s, r.n) }

func parseRegister(text string) (register, bool) {
	name := strings.TrimRight(text, "0123456789")
	for _, file := range registerFiles {
		if !strings.EqualFold(name, file.name) {
			continue
		}
		if file.count == 0 {
			return register{file, 0}, name == text
		}
		n, err := strconv.Atoi(text[len(name):])
		return register{file, n}, err == nil && n < file.count
	}
	return register{}, false
}

// between returns what lies between a text's first and last characters, if they are these.
func between(text, left, right string) (string, bool) {
	inside, opened := strings.CutPrefix(text, left)
	inside, closed := strings.CutSuffix(inside, right)
	return inside, opened && closed
}

func cutHexPrefix(text string) (string, bool) {
	if len(text) > 2 && strings.EqualFold(text[:2], "0x") {
		return text[2:], true
	}
	return text, false
}

func parseHex(text string, bits int) (uint64, bool) {
	digits, _ := cutHexPrefix(text)
	n, err := strconv.ParseUint(digits, 16, bits)
	return n, err == nil
}

func parseInteger(text string) (value, bool) {
	text, negative := strings.CutPrefix(strings.TrimRight(text, "uUlL"), "-")
	base := 10
	digits, isHex := cutHexPrefix(text)
	if isHex {
		base = 16
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if negative {
		return value{1: -n}, err == nil && n <= 1<<63
	}
	return value{1: n}, err == nil
}

func parseWord(text string) (value, bool) {
	v, ok := parseInteger(text)
	return v, ok && v[1] <= math.MaxUint32
}

// parseFloat takes a decimal number, or a double's bits as 0x... or [...].
func parseFloat(text string) (value, bool) {
	inside, bracketed := between(text, "[", "]")
	if _, isHex := cutHexPrefix(text); isHex || bracketed {
		bits, ok := parseHex(strings.TrimRight(strings.TrimSpace(inside), "uUlL"), 64)
		return value{1: bits}, ok
	}
	x, ok := parseDecimal(text, 64)
	return value{1: math.Float64bits(x)}, ok
}

// parseDecimal refuses NaN, which as a word does not say which one it is.
func parseDecimal(text string, bits int) (float64, bool) {
	x, err := strconv.ParseFloat(text, bits)
	return x, err == nil && !math.IsNaN(x)
}

func isSeparator(r rune) bool { return r == ',' || r == ' ' || r == '\t' }

// parseVector takes four hexadecimal words in brackets, or four numbers in parentheses.
func parseVector(text string) (value, bool) {
	inside, isHex := between(text, "[", "]")
	ok := isHex
	if !isHex {
		inside, ok = between(text, "(", ")")
	}
	var v ppc.Vector
	n := 0
	for field := range strings.FieldsFuncSeq(inside, isSeparator) {
		if !ok || n == len(v) {
			return value{}, false
		}
		if isHex {
			var bits uint64
			bits, ok = parseHex(field, 32)
			v[n] = uint32(bits)
		} else {
			var x float64
			x, ok = parseDecimal(field, 32)
			v[n] = math.Float32bits(float32(x))
		}
		n++
	}
	return fromVector(v), ok && n == len(v)
}

// parseBytes takes pairs of hexadecimal digits: spaced, packed or in brackets.
func parseBytes(text string) (data []byte, ok bool) {
	if inside, bracketed := between(text, "[", "]"); bracketed {
		text = inside
	}
	for field := range strings.FieldsFuncSeq(text, isSeparator) {
		var err error
		if data, err = hex.AppendDecode(data, []byte(field)); err != nil {
			return nil, false
		}
	}
	return data, len(data) > 0
}

func fromVector(v ppc.Vector) value {
	return value{uint64(v[0])<<32 | uint64(v[1]), uint64(v[2])<<32 | uint64(v[3])}
}

func (v value) vector() ppc.Vector {
	return ppc.Vector{uint32(v[0] >> 32), uint32(v[0]), uint32(v[1] >> 32), uint32(v[1])}
}

func formatDoubleword(v value) string { return fmt.Sprintf("0x%016X", v[1]) }

func formatVector(v value) string {
	w := v.vector()
	return fmt.Sprintf("[%08X, %08X, %08X, %08X]", w[0], w[1], w[2], w[3])
}

func formatBytes(data []byte) string { return fmt.Sprintf("% X", data) }
