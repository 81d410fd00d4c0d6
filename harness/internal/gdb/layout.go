package gdb

import (
	"cmp"
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/emu/ppc"
)

// Field is a register as a stub presents it.
type Field struct {
	Name   string
	Number int
	Size   int // in bytes
	// Register is the one whose low bytes it holds, or NoRegister if we have no such register.
	Register ppc.Register
	// High is set when it holds a doubleword's upper word instead.
	High bool
}

// HighSuffix makes the name of a doubleword's upper word, for a stub that presents a 32-bit processor.
const HighSuffix = "h"

// NewField finds the register that goes by one of GDB's names.
func NewField(name string, number, size int) Field {
	f := Field{Name: name, Number: number, Size: size}
	name = strings.ToLower(name)
	if n, ok := strings.CutPrefix(name, "vr"); ok && name != "vrsave" {
		name = "v" + n
	}
	name, f.High = strings.CutSuffix(name, HighSuffix)
	if r := ppc.RegisterNamed(name); size <= ppc.VectorSize && (!f.High || size == 4 && r.Size() == 8) {
		f.Register = r
	}
	return f
}

// Get returns the field's bytes, most significant first.
func (f Field) Get(s *ppc.State) []byte {
	if f.High {
		return f.Register.Get(s).Bytes(8)[:4]
	}
	return f.Register.Get(s).Bytes(f.Size)
}

// Set takes Size bytes, and leaves the rest of the register alone.
func (f Field) Set(s *ppc.State, b []byte) {
	v := f.Register.Get(s)
	if f.High {
		b = binary.BigEndian.AppendUint32(slices.Clone(b), uint32(v[1]))
	}
	f.Register.Set(s, v.WithLow(b))
}

// classicLayout is what GDB assumes of a PowerPC stub that describes nothing.
func classicLayout(wordSize int) []Field {
	var fields []Field
	add := func(name string, size int) { fields = append(fields, NewField(name, len(fields), size)) }
	for n := range 32 {
		add("r"+strconv.Itoa(n), wordSize)
	}
	for n := range 32 {
		add("f"+strconv.Itoa(n), 8)
	}
	add("pc", wordSize)
	add("msr", wordSize)
	add("cr", 4)
	add("lr", wordSize)
	add("ctr", wordSize)
	add("xer", 4)
	add("fpscr", 4)
	return fields
}

// maxDocuments bounds the files of one description, which may include each other.
const maxDocuments = 64

// describer reads a target description.
type describer struct {
	read      func(name string) (string, error)
	fields    []Field
	next      int
	documents int
}

// readLayout returns the registers of target.xml, by number.
func readLayout(read func(name string) (string, error)) ([]Field, error) {
	d := &describer{read: read}
	err := d.include("target.xml")
	slices.SortStableFunc(d.fields, func(a, b Field) int { return cmp.Compare(a.Number, b.Number) })
	return d.fields, err
}

func (d *describer) include(name string) error {
	d.documents++
	if d.documents > maxDocuments {
		return fmt.Errorf("its description has over %d files", maxDocuments)
	}
	text, err := d.read(name)
	for tokens := xml.NewDecoder(strings.NewReader(text)); err == nil; {
		var token xml.Token
		token, err = tokens.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if element, ok := token.(xml.StartElement); ok {
			err = d.element(element)
		}
	}
	return fmt.Errorf("%.40s: %w", name, err)
}

func (d *describer) element(e xml.StartElement) error {
	attributes := map[string]string{}
	for _, a := range e.Attr {
		attributes[a.Name.Local] = a.Value
	}
	switch e.Name.Local {
	case "include":
		return d.include(attributes["href"])
	case "reg":
		number, numberErr := strconv.ParseUint(cmp.Or(attributes["regnum"], strconv.Itoa(d.next)), 0, 16)
		bits, sizeErr := strconv.ParseUint(attributes["bitsize"], 0, 16)
		if numberErr != nil || sizeErr != nil || bits < 8 {
			return fmt.Errorf("register %.40q has a bad number or size", attributes["name"])
		}
		d.fields, d.next = append(d.fields, NewField(attributes["name"], int(number), int(bits/8))), int(number)+1
	}
	return nil
}
