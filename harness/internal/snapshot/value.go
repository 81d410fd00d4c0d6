package snapshot

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds. Absent is the kind of a nil Value.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Array
	Map
)

func (k Kind) String() string {
	return [...]string{"nothing", "null", "a boolean", "a number", "a string", "a list", "an object"}[k]
}

// Value is a piece of JSON as another engine wrote it. All its methods accept
// nil, which stands for a value that is not there.
type Value struct {
	kind  Kind
	key   string // in the object that holds it
	text  string // a string's content, or a literal
	items []*Value
}

// Text makes a String.
func Text(s string) *Value { return &Value{kind: String, text: s} }

// Integer makes a Number.
func Integer(n int) *Value { return &Value{kind: Number, text: strconv.Itoa(n)} }

// Kind returns the value's JSON type.
func (v *Value) Kind() Kind {
	if v == nil {
		return Absent
	}
	return v.kind
}

// Key returns the name of a member of an object.
func (v *Value) Key() string { return v.key }

// Text returns a string's content or a scalar's literal, and otherwise "".
func (v *Value) Text() string {
	if v == nil {
		return ""
	}
	return v.text
}

// Items returns an array's elements, or an object's members by key.
func (v *Value) Items() []*Value {
	if v == nil {
		return nil
	}
	return v.items
}

// Get follows keys through nested objects.
func (v *Value) Get(keys ...string) *Value {
	for _, key := range keys {
		if v.Kind() != Map {
			return nil
		}
		i, ok := slices.BinarySearchFunc(v.items, key, func(m *Value, key string) int { return cmp.Compare(m.key, key) })
		if !ok {
			return nil
		}
		v = v.items[i]
	}
	return v
}

// set adds a member to an object, or replaces it.
func (v *Value) set(member *Value) {
	v.items = append(slices.DeleteFunc(v.items, func(m *Value) bool { return m.key == member.key }), member)
	slices.SortFunc(v.items, func(a, b *Value) int { return cmp.Compare(a.key, b.key) })
}

// Hex returns an integer's value as lower-case hex digits with no leading
// zeros. An integer is a JSON one, or a string of 0x and any number of digits.
// A negative one stands for its 64-bit two's complement.
func (v *Value) Hex() (digits string, ok bool) {
	switch v.Kind() {
	case String:
		if len(v.text) > 2 && strings.EqualFold(v.text[:2], "0x") {
			return HexDigits(v.text[2:])
		}
	case Number:
		return decimalToHex(v.text)
	default:
	}
	return "", false
}

// HexDigits returns text, if it is all hex digits, as Hex would.
func HexDigits(text string) (digits string, ok bool) {
	if text == "" || strings.TrimLeft(text, "0123456789abcdefABCDEF") != "" {
		return "", false
	}
	return cmp.Or(strings.ToLower(strings.TrimLeft(text, "0")), "0"), true
}

func decimalToHex(literal string) (digits string, ok bool) {
	const longest = 80 // digits of a 256-bit number; longer ones compare as text
	// Some writers know only doubles, and print 4096 as 4096.0.
	if whole, fraction, _ := strings.Cut(literal, "."); strings.Trim(fraction, "0") == "" {
		literal = whole
	}
	if n, err := strconv.ParseInt(literal, 10, 64); err == nil {
		return strconv.FormatUint(uint64(n), 16), true
	}
	if len(literal) > longest {
		return "", false
	}
	if n, ok := new(big.Int).SetString(literal, 10); ok {
		return n.Text(16), n.Sign() > 0
	}
	return "", false
}

// Uint returns an integer that fits 64 bits.
func (v *Value) Uint() (n uint64, ok bool) {
	digits, _ := v.Hex()
	n, err := strconv.ParseUint(digits, 16, 64)
	return n, err == nil
}

// AppendJSON appends the value as compact JSON, stopping soon after dst has
// grown past limit bytes.
func (v *Value) AppendJSON(dst []byte, limit int) []byte {
	switch v.Kind() {
	case Absent:
		return append(dst, "null"...)
	case String:
		return appendQuoted(dst, v.text[:min(len(v.text), limit)])
	case Array, Map:
		brackets := map[Kind]string{Array: "[]", Map: "{}"}[v.kind]
		dst = append(dst, brackets[0])
		for i := 0; i < len(v.items) && len(dst) <= limit; i++ {
			if i > 0 {
				dst = append(dst, ',')
			}
			if v.kind == Map {
				dst = append(appendQuoted(dst, v.items[i].key), ':')
			}
			dst = v.items[i].AppendJSON(dst, limit)
		}
		return append(dst, brackets[1])
	default:
		return append(dst, v.text...)
	}
}

func appendQuoted(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // invalid UTF-8 is shown as U+FFFD
	return dst
}
