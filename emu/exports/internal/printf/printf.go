// Package printf formats text as the C runtime of Microsoft's kit does.
//
// Text is held as 16-bit units, of which narrow text uses the low byte.
package printf

import (
	"slices"
	"strconv"
	"strings"
)

// MaxLength is the most characters that one call may produce.
const MaxLength = 1 << 20

// Arguments are the values after the format, and the memory that they point to.
type Arguments interface {
	// Next returns the next argument's doubleword.
	Next() uint64
	// String returns the text at addr, up to its terminator or limit characters.
	String(addr uint32, wide bool, limit int) []uint16
	// Counted returns the text of an ANSI_STRING or UNICODE_STRING, or nil if it has no buffer.
	Counted(addr uint32, wide bool) []uint16
	// Store writes a count of size bytes.
	Store(addr, size uint32, count uint64)
}

// Format expands a format. In a wide one, %s and %c take wide text, and %S and
// %C narrow. It reports false if the result is longer than MaxLength.
func Format(format []uint16, wide bool, args Arguments) ([]uint16, bool) {
	p := printer{rest: format, wide: wide, args: args}
	for len(p.rest) > 0 && len(p.out) <= MaxLength {
		if c := p.take(); c != '%' {
			p.out = append(p.out, c)
		} else if s := p.parse(); len(p.rest) > 0 {
			p.convert(s, p.take())
		}
	}
	return p.out, len(p.out) <= MaxLength
}

type printer struct {
	rest, out []uint16
	wide      bool
	args      Arguments
}

// spec is what stands between a percent sign and its verb.
type spec struct {
	left, plus, space, alternate, zero bool

	width     int
	precision int    // negative if there is none
	size      string // such as "ll"
}

func (p *printer) take() uint16 {
	c := p.rest[0]
	p.rest = p.rest[1:]
	return c
}

// accept takes text if it comes next.
func (p *printer) accept(text string) bool {
	for i := range len(text) {
		if i == len(p.rest) || p.rest[i] != uint16(text[i]) {
			return false
		}
	}
	p.rest = p.rest[len(text):]
	return true
}

func (p *printer) parse() spec {
	s := spec{precision: -1}
	for p.flag(&s) {
	}
	s.width = p.count()
	if s.width < 0 {
		s.left, s.width = true, -s.width
	}
	if p.accept(".") {
		s.precision = p.count()
	}
	for _, size := range [...]string{"I64", "I32", "I", "ll", "l", "hh", "h", "w", "L"} {
		if p.accept(size) {
			s.size = size
			break
		}
	}
	return s
}

func (p *printer) flag(s *spec) bool {
	switch {
	case p.accept("-"):
		s.left = true
	case p.accept("+"):
		s.plus = true
	case p.accept(" "):
		s.space = true
	case p.accept("#"):
		s.alternate = true
	case p.accept("0"):
		s.zero = true
	default:
		return false
	}
	return true
}

// count reads a width or a precision. It stops growing just past MaxLength.
func (p *printer) count() int {
	const most = MaxLength + 1
	if p.accept("*") {
		return max(-most, min(int(int32(p.args.Next())), most))
	}
	n := 0
	for len(p.rest) > 0 && p.rest[0]-'0' < 10 {
		n = min(n*10+int(p.take()-'0'), most)
	}
	return n
}

func (p *printer) convert(s spec, verb uint16) {
	switch verb {
	case 'd', 'i', 'u', 'o', 'x', 'X':
		p.integer(s, verb)
	case 'p':
		s.precision = 8
		p.integer(s, 'X')
	case 'e', 'E', 'f', 'g', 'G', 'a', 'A':
		p.float(s, byte(verb))
	case 'c', 'C':
		c := uint16(p.args.Next())
		if !p.takesWide(s, verb) {
			c &= 0xFF
		}
		p.pad(s, "", []uint16{c})
	case 's', 'S', 'Z':
		p.text(s, verb)
	case 'n':
		p.args.Store(uint32(p.args.Next()), uint32(s.bits()/8), uint64(len(p.out)))
	default:
		p.out = append(p.out, verb)
	}
}

func (p *printer) takesWide(s spec, verb uint16) bool {
	switch {
	case s.size == "l" || s.size == "w":
		return true
	case s.size == "h" || verb == 'Z':
		return false
	}
	return p.wide == (verb >= 'a')
}

func (p *printer) text(s spec, verb uint16) {
	limit := s.precision
	if limit < 0 {
		limit = MaxLength + 1
	}
	text := units("(null)")
	switch addr, wide := uint32(p.args.Next()), p.takesWide(s, verb); {
	case addr == 0:
	case verb != 'Z':
		text = p.args.String(addr, wide, limit)
	default:
		if counted := p.args.Counted(addr, wide); counted != nil {
			text = counted
		}
	}
	p.pad(s, "", text[:min(len(text), limit)])
}

// bits returns the width of an integer argument. The kit has no hh.
func (s spec) bits() int {
	switch s.size {
	case "I64", "ll":
		return 64
	case "h", "hh":
		return 16
	}
	return 32
}

func (s spec) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case s.plus:
		return "+"
	case s.space:
		return " "
	}
	return ""
}

func (p *printer) integer(s spec, verb uint16) {
	unused := 64 - s.bits()
	raw := p.args.Next() << unused
	value, base, prefix := raw>>unused, 10, ""
	switch verb {
	case 'd', 'i':
		n := int64(raw) >> unused
		value, prefix = uint64(max(n, -n)), s.sign(n < 0)
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
		if s.alternate && value != 0 {
			prefix = "0" + string(rune(verb))
		}
	}
	digits := strconv.FormatUint(value, base)
	if s.precision >= 0 {
		digits = strings.TrimPrefix(digits, "0")
		digits, s.zero = zeros(s.precision-len(digits))+digits, false
	}
	if verb == 'o' && s.alternate && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	if verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	p.pad(s, prefix, units(digits))
}

func (p *printer) pad(s spec, prefix string, body []uint16) {
	fill := func(c uint16) []uint16 { return slices.Repeat([]uint16{c}, max(0, s.width-len(prefix)-len(body))) }
	parts := [...][]uint16{fill(' '), units(prefix), body}
	if s.left {
		parts = [...][]uint16{parts[1], body, parts[0]}
	} else if s.zero {
		parts = [...][]uint16{parts[1], fill('0'), body}
	}
	for _, part := range parts {
		p.out = append(p.out, part...)
	}
}

func zeros(n int) string { return strings.Repeat("0", max(n, 0)) }

func units(ascii string) []uint16 {
	text := make([]uint16, len(ascii))
	for i := range text {
		text[i] = uint16(ascii[i])
	}
	return text
}
