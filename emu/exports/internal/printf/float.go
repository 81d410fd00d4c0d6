package printf

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// maxPlaces is where the runtime caps a precision.
const maxPlaces = 512

// decimal is 0.digits times ten to the point. The runtime knows 17 digits and
// rounds them as text, half away from zero. It does so even to "1#INF", which
// is why infinity to two places is 1.#J.
type decimal struct {
	digits string
	point  int
}

func decimalOf(bits uint64) decimal {
	const indefinite, quiet = 0xFFF8 << 48, 1 << 51
	switch f := math.Abs(math.Float64frombits(bits)); {
	case math.IsInf(f, 0):
		return decimal{"1#INF", 1}
	case bits == indefinite:
		return decimal{"1#IND", 1}
	case math.IsNaN(f) && bits&quiet != 0:
		return decimal{"1#QNAN", 1}
	case math.IsNaN(f):
		return decimal{"1#SNAN", 1}
	default:
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', 16, 64), "e")
		e, _ := strconv.Atoi(exponent)
		return decimal{mantissa[:1] + mantissa[2:], e + 1}
	}
}

// round returns d with exactly n digits, or one more after a carry out of the first.
func (d decimal) round(n int) decimal {
	if n < 0 {
		return decimal{point: d.point - n}
	}
	padded := []byte(d.digits + zeros(n+1-len(d.digits)))
	digits := padded[:n]
	if padded[n] < '5' {
		return decimal{string(digits), d.point}
	}
	for i := n - 1; i >= 0; i-- {
		digits[i]++
		if digits[i] != '9'+1 {
			return decimal{string(digits), d.point}
		}
		digits[i] = '0'
	}
	return decimal{"1" + string(digits), d.point + 1}
}

func (d decimal) fixed(places int) (whole, fraction string) {
	d = d.round(d.point + places)
	digits := zeros(1-d.point) + d.digits
	return digits[:len(digits)-places], digits[len(digits)-places:]
}

func (d decimal) scientific(places int) (whole, fraction, exponent string) {
	d = d.round(1 + places)
	return d.digits[:1], d.digits[1 : 1+places], fmt.Sprintf("e%+04d", d.point-1)
}

// shortest is %g.
func (d decimal) shortest(digits int, keepZeros bool) (whole, fraction, exponent string) {
	if point := d.round(digits).point; point < -3 || point > digits {
		whole, fraction, exponent = d.scientific(digits - 1)
	} else {
		whole, fraction = d.fixed(digits - point)
	}
	if !keepZeros {
		fraction = strings.TrimRight(fraction, "0")
	}
	return whole, fraction, exponent
}

func hexadecimal(f float64, places int) (whole, fraction, exponent string) {
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(f, 'x', places, 64), "p")
	whole, fraction, _ = strings.Cut(mantissa, ".")
	e, _ := strconv.Atoi(power)
	return whole, fraction, fmt.Sprintf("p%+d", e)
}

func (p *printer) float(s spec, verb byte) {
	bits := p.args.Next()
	d, places := decimalOf(bits), min(s.precision, maxPlaces)
	if places < 0 {
		places = 6
	}
	var whole, fraction, exponent string
	switch f, lower := math.Abs(math.Float64frombits(bits)), verb|0x20; {
	case lower == 'f':
		whole, fraction = d.fixed(places)
	case lower == 'g':
		whole, fraction, exponent = d.shortest(max(places, 1), s.alternate)
	case lower == 'a' && f <= math.MaxFloat64:
		whole, fraction, exponent = hexadecimal(f, places)
	default:
		whole, fraction, exponent = d.scientific(places)
	}
	if fraction != "" || s.alternate {
		whole += "."
	}
	body := whole + fraction + exponent
	if verb < 'a' {
		body = strings.ToUpper(body)
	}
	p.pad(s, s.sign(int64(bits) < 0), units(body))
}
