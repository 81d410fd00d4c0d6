package conform

import (
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/emu/ppc"
)

// value is a register's contents.
type value = ppc.Value

// registers are those that a case can name, in the order in which it is written.
var registers = func() (all []ppc.Register) {
	for r := range ppc.Registers() {
		if r.Kind() != ppc.Number {
			all = append(all, r)
		}
	}
	return append(all, ppc.RegCR, ppc.RegXER, ppc.RegFPSCR, ppc.RegVSCR, ppc.RegLR, ppc.RegCTR, ppc.RegMSR, ppc.RegVRSave)
}()

func parseRegister(text string) (ppc.Register, bool) {
	name := strings.TrimRight(text, "0123456789")
	if n, err := strconv.Atoi(text[len(name):]); err == nil {
		text = name + strconv.Itoa(n) // r03 is r3
	}
	r := ppc.RegisterNamed(strings.ToLower(text))
	return r, slices.Contains(registers, r)
}

func parseValue(r ppc.Register, text string) (value, bool) {
	switch {
	case r.Kind() == ppc.VR:
		return parseVector(text)
	case r.Kind() == ppc.FPR:
		return parseFloat(text)
	}
	v, ok := parseInteger(text)
	return v, ok && (r.Size() == 8 || v[1] <= math.MaxUint32)
}

func formatValue(r ppc.Register, v value) string {
	if r.Kind() == ppc.VR {
		w := v.Vector()
		return fmt.Sprintf("[%08X, %08X, %08X, %08X]", w[0], w[1], w[2], w[3])
	}
	return fmt.Sprintf("0x%0*X", 2*r.Size(), v[1])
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
	return v.Value(), ok && n == len(v)
}

// parseBytes takes pairs of hexadecimal digits: spaced, packed or in brackets.
func parseBytes(text string) (data []byte, ok bool) {
	if inside, bracketed := between(text, "[", "]"); bracketed {
		text = inside
	}
	for field := range strings.FieldsFuncSeq(text, isSeparator) {
		var err error
		data, err = hex.AppendDecode(data, []byte(field))
		if err != nil {
			return nil, false
		}
	}
	return data, len(data) > 0
}

func formatBytes(data []byte) string { return fmt.Sprintf("% X", data) }
