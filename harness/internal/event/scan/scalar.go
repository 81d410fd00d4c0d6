package scan

import (
	"bytes"
	"encoding/binary"
	"math/big"
	"math/bits"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xeparity/xeparity/harness/internal/sid"
)

// decoder checks and decodes JSON scalars, eight bytes at a time. Its methods
// take a place in buf and return the place after the scalar, or bad. Each stops
// at a newline, which every line has.
type decoder struct {
	// buf is input up to limit, then slack so that words can be loaded past the
	// last line, then the decoded text of the current line's escaped strings.
	buf   []byte
	limit int
}

const (
	bad   = -1
	slack = 64

	ones = 0x0101010101010101
	tops = 0x8080808080808080
)

func newDecoder(input []byte) decoder {
	return decoder{append(input, make([]byte, slack)...), len(input)}
}

// forget drops the decoded text of the last line.
func (s *decoder) forget() { s.buf = s.buf[:s.limit+slack] }

func (s *decoder) decoded() int { return len(s.buf) - s.limit - slack }

func word(buf []byte, p int) uint64 { return binary.LittleEndian.Uint64(buf[p : p+8 : p+8]) }

// scalar reads any scalar. If verbatim, a string is never a number or a SID.
func (s *decoder) scalar(p int, verbatim bool) (Value, int) {
	if s.buf[p] == '"' {
		return s.quoted(p+1, verbatim)
	}
	return s.unquoted(p)
}

func (s *decoder) unquoted(p int) (Value, int) {
	switch c := s.buf[p]; {
	case c-'0' <= 9 || c == '-':
		return s.number(p)
	case string(s.buf[p:p+4]) == "null":
		return Value{TypeNull, 0}, p + 4
	case string(s.buf[p:p+4]) == "true":
		return Value{TypeBool, 1}, p + 4
	case string(s.buf[p:p+5]) == "false":
		return Value{TypeBool, 0}, p + 5
	}
	return Value{}, bad
}

// leadingDigits counts the decimal digits that w starts with.
func leadingDigits(w uint64) int {
	w ^= '0' * ones
	return bits.TrailingZeros64((w+(0x80-10)*ones|w)&tops) >> 3
}

// decimal returns the value of the first n digits of w, for n from 1 to 8.
func decimal(w uint64, n int) uint64 {
	w = w & (0x0f * ones) << (-8 * n & 63)
	w = w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	w = w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32
}

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

func startsFraction(c byte) bool { return c == '.' || c|0x20 == 'e' }

func (s *decoder) number(start int) (Value, int) {
	buf, p := s.buf, start
	if buf[p] == '-' {
		p++
	}
	first := p
	var v, overflow uint64
	for n := 8; n == 8; p += n {
		w := word(buf, p)
		n = leadingDigits(w)
		if n == 0 {
			break
		}
		high, low := bits.Mul64(v, powersOfTen[n])
		sum, carry := bits.Add64(low, decimal(w, n), 0)
		v, overflow = sum, overflow|high|carry
	}
	switch {
	case p == first || buf[first] == '0' && p > first+1:
		return Value{}, bad
	case overflow != 0 || startsFraction(buf[p]) || first > start && v > 1<<63:
		return s.unusualNumber(start, p)
	case first > start && v != 0:
		return Value{TypeNegative, -v}, p
	}
	return Value{TypeUnsigned, v}, p
}

// A number that is longer, or has a longer exponent, is compared as it is
// spelled, because working out its value would take too long.
const (
	maxNumber   = 400
	maxExponent = len("e+99")
)

// unusualNumber finishes a number that has a fraction or an exponent, or is too
// large. Its whole part ends at p.
func (s *decoder) unusualNumber(start, p int) (Value, int) {
	if s.buf[p] == '.' {
		p = s.digits(p + 1)
		if p == bad {
			return Value{}, bad
		}
	}
	mantissa := p
	if s.buf[p]|0x20 == 'e' {
		p++
		if s.buf[p] == '+' || s.buf[p] == '-' {
			p++
		}
		p = s.digits(p)
		if p == bad {
			return Value{}, bad
		}
	}
	if p-start > maxNumber || p-mantissa > maxExponent {
		return Span(TypeDecimal, start, p), p
	}
	exact, _ := new(big.Rat).SetString(string(s.buf[start:p])) // checked above
	switch whole := exact.Num(); {
	case exact.IsInt() && whole.IsUint64():
		return Value{TypeUnsigned, whole.Uint64()}, p
	case exact.IsInt() && whole.IsInt64():
		return Value{TypeNegative, uint64(whole.Int64())}, p
	}
	return s.keep(exact, Span(TypeDecimal, start, p)), p
}

// digits skips one digit or more.
func (s *decoder) digits(start int) int {
	p := start
	for s.buf[p]-'0' <= 9 {
		p++
	}
	if p == start {
		return bad
	}
	return p
}

// keep stores the canonical text of a number. If the line has used up its room,
// it returns spelled instead.
func (s *decoder) keep(exact *big.Rat, spelled Value) Value {
	start := len(s.buf)
	if start-s.limit > MaxLine {
		return spelled
	}
	places, _ := exact.FloatPrec()
	s.buf = append(s.buf, exact.FloatString(places)...)
	return Span(TypeDecimal, start, len(s.buf))
}

// special marks the first byte of w that does not stand for itself in a string:
// a quote, a backslash or a control. It may mark later ones.
func special(w uint64) uint64 {
	// Flipping one bit moves the quote to just above the controls.
	return ((w ^ 0x02*ones - 0x21*ones) | (w ^ '\\'*ones - ones)) &^ w & tops
}

func skipPlain(buf []byte, p int) int {
	for ; ; p += 8 {
		if found := special(word(buf, p)); found != 0 {
			return p + bits.TrailingZeros64(found)>>3
		}
	}
}

// quoted reads a string whose text begins at start.
func (s *decoder) quoted(start int, verbatim bool) (Value, int) {
	end := skipPlain(s.buf, start)
	next := end + 1
	if s.buf[end] != '"' {
		decoded := len(s.buf)
		next = s.unescape(start)
		if next == bad {
			return Value{}, bad
		}
		start, end = decoded, len(s.buf)
	}
	if verbatim {
		return Span(TypeText, start, end), next
	}
	return s.interpret(start, end), next
}

// interpret sees whether a string is a number or a SID.
func (s *decoder) interpret(start, end int) Value {
	text, spelled := s.buf[start:end], Span(TypeText, start, end)
	if len(text) <= len("0x") || text[0] != '0' || text[1]|0x20 != 'x' {
		if len(text) == sid.Digits {
			if v, ok := parseHex(text); ok {
				return Value{TypeSID, v}
			}
		}
		return spelled
	}
	digits := text[len("0x"):]
	v, ok := parseHex(digits)
	switch {
	case !ok:
		return spelled
	case len(digits) <= 16 || len(bytes.TrimLeft(digits, "0")) <= 16:
		return Value{TypeUnsigned, v}
	case len(digits) > maxNumber:
		return spelled
	}
	whole, _ := new(big.Int).SetString(string(digits), 16) // checked above
	return s.keep(new(big.Rat).SetInt(whole), spelled)
}

// parseHex returns the low 64 bits of a run of hex digits.
func parseHex(digits []byte) (v uint64, ok bool) {
	for ; len(digits) >= 8; digits = digits[8:] {
		w := binary.LittleEndian.Uint64(digits)
		if !allHex(w) {
			return 0, false
		}
		v = v<<32 | hexValue(w)
	}
	if len(digits) == 0 {
		return v, true
	}
	w := uint64('0' * ones)
	for _, c := range digits {
		w = w>>8 | uint64(c)<<56
	}
	return v<<(4*len(digits)) | hexValue(w), allHex(w)
}

func allHex(w uint64) bool {
	lower := w | 0x20*ones
	digit := (w + (0x80-'0')*ones) &^ (w + (0x7f-'9')*ones)
	letter := (lower + (0x80-'a')*ones) &^ (lower + (0x7f-'f')*ones)
	return (digit|letter)&^w&tops == tops
}

// hexValue returns the value of eight hex digits.
func hexValue(w uint64) uint64 {
	w = bits.ReverseBytes64(w&(0x0f*ones) + w>>6&ones*9)
	w = (w | w>>4) & 0x00ff00ff00ff00ff
	w = (w | w>>8) & 0x0000ffff0000ffff
	return (w | w>>16) & 0xffffffff
}

// unescape appends to buf the text of the string that begins at p. The JSON
// library would turn every byte that is not UTF-8, and every lone surrogate,
// into U+FFFD, and so make different guest strings equal.
func (s *decoder) unescape(p int) int {
	for {
		end := skipPlain(s.buf, p)
		s.buf = append(s.buf, s.buf[p:end]...)
		if s.buf[end] == '"' {
			return end + 1
		}
		if s.buf[end] != '\\' {
			return bad
		}
		if i := strings.IndexByte(`\"/bfnrt`, s.buf[end+1]); i >= 0 {
			s.buf, p = append(s.buf, "\\\"/\b\f\n\r\t"[i]), end+2
			continue
		}
		p = s.unescapeRune(end)
		if p == bad {
			return bad
		}
	}
}

const unitSize = len(`\u0000`)

func (s *decoder) unescapeRune(p int) int {
	r, ok := s.unit(p)
	if !ok {
		return bad
	}
	p += unitSize
	if !utf16.IsSurrogate(r) {
		s.buf = utf8.AppendRune(s.buf, r)
		return p
	}
	if low, ok := s.unit(p); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
		s.buf = utf8.AppendRune(s.buf, utf16.DecodeRune(r, low))
		return p + unitSize
	}
	// A lone surrogate gets the three bytes that UTF-8 would give it.
	s.buf = append(s.buf, 0xe0|byte(r>>12), 0x80|byte(r>>6)&0x3f, 0x80|byte(r)&0x3f)
	return p
}

func (s *decoder) unit(p int) (r rune, ok bool) {
	v, ok := parseHex(s.buf[p+len(`\u`) : p+unitSize])
	return rune(v), ok && string(s.buf[p:p+2]) == `\u`
}

// unquote decodes a string that the JSON library has accepted.
func unquote(raw []byte) string {
	if bytes.IndexByte(raw, '\\') < 0 {
		return string(raw[1 : len(raw)-1])
	}
	s := newDecoder(bytes.Clone(raw))
	v, _ := s.scalar(0, true)
	return string(v.In(s.buf))
}
