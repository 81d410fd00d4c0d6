package image

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/xeparity/xeparity/emu/textfile"
)

// MaxMapSize is the largest linker map that ReadMap takes.
const MaxMapSize = 256 << 20

// Map is the listing that Microsoft's linker writes for /MAP.
type Map struct {
	// Each of these is 0 when the map does not say.
	Timestamp, Base, Entry uint32
	Symbols                []Symbol
}

// ReadMap reads a map's symbols, public and static. Errors name the file.
func ReadMap(path string) (*Map, error) {
	data, err := textfile.Read(path, MaxMapSize)
	if err != nil {
		return nil, err
	}
	m, err := parseMap(textfile.Decode(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func parseMap(text string) (*Map, error) {
	r := mapReader{sections: map[uint32]uint32{}}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !r.line(strings.Fields(line)) {
			return nil, fmt.Errorf("line %d: not a symbol's section:offset, name and address", number)
		}
	}
	if len(r.Symbols) == 0 {
		return nil, errors.New(`not a Microsoft linker map: no symbol stands under "Publics by Value"`)
	}
	if start, ok := r.sections[r.entrySection]; ok {
		r.Entry = start + r.entryOffset
	}
	return &r.Map, nil
}

type mapReader struct {
	Map
	inSymbols                 bool
	sections                  map[uint32]uint32 // each one's address, by its number
	entrySection, entryOffset uint32
}

// line takes in a line's fields, and reports whether it was well formed.
func (r *mapReader) line(fields []string) bool {
	if len(fields) == 0 {
		return true
	}
	if section, offset, ok := sectionOffset(fields[0]); ok {
		return !r.inSymbols || r.symbol(section, offset, fields[1:])
	}
	text := strings.ToLower(strings.Join(fields, " "))
	switch {
	case strings.HasPrefix(text, "timestamp is "):
		r.Timestamp, _ = hex32(fields[2])
	case strings.HasPrefix(text, "preferred load address is "):
		r.Base, _ = hex32(fields[4])
	case strings.HasPrefix(text, "entry point at "):
		r.entrySection, r.entryOffset, _ = sectionOffset(fields[3])
	case strings.Contains(text, "publics by value") || text == "static symbols":
		r.inSymbols = true
	}
	return true
}

func (r *mapReader) symbol(section, offset uint32, fields []string) bool {
	if len(fields) < 2 {
		return false
	}
	addr, ok := hex32(fields[1])
	if ok && section != 0 { // section 0 holds absolute values, which are not addresses
		r.sections[section] = addr - offset
		r.Symbols = append(r.Symbols, Symbol{Name: fields[0], Addr: addr})
	}
	return ok && len(fields[1]) >= len("82000000")
}

func sectionOffset(field string) (section, offset uint32, ok bool) {
	before, after, _ := strings.Cut(field, ":")
	section, isSection := hex32(before)
	offset, isOffset := hex32(after)
	return section, offset, isSection && isOffset
}

func hex32(text string) (uint32, bool) {
	n, err := strconv.ParseUint(text, 16, 32)
	return uint32(n), err == nil
}

// shift is how far the image was moved after linking.
func (m *Map) shift(im *Image) uint32 {
	if m.Base == 0 {
		return 0
	}
	return im.Base - m.Base
}

// Check returns an error if the map is from another build than the image. Its
// names would then be plausible and wrong.
func (m *Map) Check(im *Image) error {
	var signs []string
	if stamp := im.Packaging.Timestamp; m.Timestamp != 0 && stamp != 0 && m.Timestamp != stamp {
		signs = append(signs, fmt.Sprintf("it was linked at %s and the executable at %s", LinkTime(m.Timestamp), LinkTime(stamp)))
	}
	if entry := m.Entry + m.shift(im); m.Entry != 0 && im.Entry != 0 && entry != im.Entry {
		signs = append(signs, fmt.Sprintf("its entry point is 0x%08X and the executable's 0x%08X", entry, im.Entry))
	}
	if signs == nil {
		return nil
	}
	return errors.New("the map is from another build: " + strings.Join(signs, "; "))
}

// AddTo gives the image the map's symbols, at the image's own base.
func (m *Map) AddTo(im *Image) {
	moved := make([]Symbol, len(m.Symbols))
	for i, s := range m.Symbols {
		moved[i] = Symbol{Name: s.Name, Addr: s.Addr + m.shift(im)}
	}
	im.AddSymbols(moved)
}

// LinkTime gives a linker's timestamp as a date and time in UTC.
func LinkTime(timestamp uint32) string {
	return time.Unix(int64(timestamp), 0).UTC().Format(time.RFC3339)
}
