package event

import (
	"encoding/binary"
	"strconv"
	"unicode/utf8"

	"github.com/xeparity/xeparity/harness/internal/sid"
)

// Arg is one entry of args_resolved, or a further key of a payload. Its name must need no JSON escape.
type Arg struct {
	name   string
	form   argForm
	number uint64
	text   string
	captures
}

type argForm uint8

const (
	formUint argForm = iota
	formInt
	formWord
	formText
	formObject
	formInputs
	formOutputs
)

// Uint is a size or a count.
func Uint(name string, v uint64) Arg { return Arg{name: name, form: formUint, number: v} }

// Int is a signed number.
func Int(name string, v int64) Arg { return Arg{name: name, form: formInt, number: uint64(v)} }

// Word is a set of flags or a code, written in hex.
func Word(name string, v uint32) Arg { return Arg{name: name, form: formWord, number: uint64(v)} }

// Text is a guest string, which may hold any bytes.
func Text(name, v string) Arg { return Arg{name: name, form: formText, text: v} }

// Object is a kernel object. Its key is name followed by ObjectSuffix.
func Object(name string, id sid.ID) Arg {
	return Arg{name: name, form: formObject, number: uint64(id)}
}

// appendMore writes further keys of an object that has some already.
func appendMore(b []byte, more []Arg) []byte {
	for i := range more {
		if a := &more[i]; a.form < formInputs {
			b = a.append(append(b, ','))
		} else {
			b = a.captures.append(b, a.name, a.form == formOutputs)
		}
	}
	return b
}

func (a *Arg) append(b []byte) []byte {
	b = append(append(b, '"'), a.name...)
	switch a.form {
	case formUint:
		return strconv.AppendUint(append(b, `":`...), a.number, 10)
	case formInt:
		return strconv.AppendInt(append(b, `":`...), int64(a.number), 10)
	case formWord:
		return appendWord(append(b, `":`...), uint32(a.number))
	case formText:
		return AppendText(append(b, `":`...), a.text)
	default:
		return appendID(append(b, ObjectSuffix+`":`...), sid.ID(a.number))
	}
}

// hexDigits returns the eight lower-case hex digits of v, the first in the top byte.
func hexDigits(v uint32) uint64 {
	x := uint64(v)
	x = (x | x<<16) & 0x0000ffff0000ffff
	x = (x | x<<8) & 0x00ff00ff00ff00ff
	x = (x | x<<4) & 0x0f0f0f0f0f0f0f0f
	letters := (x + 0x0606060606060606) >> 4 & 0x0101010101010101
	return x + 0x3030303030303030 + letters*('a'-'0'-10)
}

func appendHex(b []byte, v uint32) []byte { return binary.BigEndian.AppendUint64(b, hexDigits(v)) }

func appendWord(b []byte, v uint32) []byte {
	return append(appendHex(append(b, `"0x`...), v), '"')
}

// appendRegister writes v as a word if it fits in one, else as a doubleword.
func appendRegister(b []byte, v uint64) []byte {
	b = append(b, `"0x`...)
	if v>>32 != 0 {
		b = appendHex(b, uint32(v>>32))
	}
	return append(appendHex(b, uint32(v)), '"')
}

func appendID(b []byte, id sid.ID) []byte {
	return append(appendHex(appendHex(append(b, '"'), uint32(id>>32)), uint32(id)), '"')
}

func appendIDs(b []byte, ids []sid.ID) []byte {
	b = append(b, '[')
	for i, id := range ids {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendID(b, id)
	}
	return append(b, ']')
}

// rawByteBase plus a byte is the private-use character that stands for a byte
// that is not UTF-8. The usual U+FFFD would make different guest strings equal.
const rawByteBase = 0xEF00

// AppendText writes s as a JSON string. Different strings never give the same
// text: a character that could be taken for a raw byte is itself written as
// raw bytes.
func AppendText(b []byte, s string) []byte {
	b = append(b, '"')
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			b = append(b, '\\', c)
		case c < ' ':
			b = binary.BigEndian.AppendUint32(append(b, `\u`...), uint32(hexDigits(uint32(c))))
		case c < utf8.RuneSelf:
			b = append(b, c)
		default:
			r, size := utf8.DecodeRuneInString(s[i:])
			if size == 1 || r&^0xff == rawByteBase {
				r, size = rawByteBase+rune(c), 1
			}
			b = utf8.AppendRune(b, r)
			i += size - 1
		}
	}
	return append(b, '"')
}
