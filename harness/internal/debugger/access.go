package debugger

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/harness/internal/gdb"
)

// packetSize is the longest packet that a debugger is told it may send or ask for.
const packetSize = 1 << 15

// parseNumbers reads so many hexadecimal words with commas between them.
func parseNumbers(text string, count int) (numbers []uint32, valid bool) {
	for digits := range strings.SplitSeq(text, ",") {
		n, err := strconv.ParseUint(digits, 16, 32)
		if err != nil {
			return nil, false
		}
		numbers = append(numbers, uint32(n))
	}
	return numbers, len(numbers) == count
}

// parseNumber returns 0 for anything but a hexadecimal word.
func parseNumber(text string) uint32 {
	if n, valid := parseNumbers(text, 1); valid {
		return n[0]
	}
	return 0
}

func (s *server) selectThread(packet string) string {
	id := parseNumber(packet[min(len(packet), len("Hg")):])
	switch {
	case packet[0] == 'T' && s.thread(parseNumber(packet[1:])) != nil:
	case packet[0] == 'T', id != 0 && s.thread(id) == nil:
		return failed
	case strings.HasPrefix(packet, "Hc"):
		s.stepping = id
	case id != 0:
		s.general = id
	}
	return ok
}

func (s *server) accessRegisters(verb byte, rest string) string {
	id, fields := s.general, target().fields[:target().general]
	if verb == 'p' || verb == 'P' {
		var number string
		number, rest, _ = strings.Cut(rest, "=")
		n, valid := parseNumbers(number, 1)
		if !valid || int(n[0]) >= len(target().fields) {
			return failed
		}
		fields = target().fields[n[0]:][:1]
	}
	t := s.thread(id)
	if t == nil {
		return failed
	}
	var held []byte
	for _, f := range fields {
		held = append(held, f.Get(t.State)...)
	}
	if verb == 'g' || verb == 'p' {
		return hex.EncodeToString(held)
	}
	values, err := hex.DecodeString(rest)
	if err != nil || len(values) != len(held) {
		return failed
	}
	return s.change(func(m *emu.Machine) { setFields(threadOf(m, id), fields, values) })
}

func setFields(t *kernel.Thread, fields []gdb.Field, values []byte) {
	for _, f := range fields {
		f.Set(t.State, values[:f.Size])
		values = values[f.Size:]
	}
	t.PC &^= 3
}

func (s *server) change(apply func(*emu.Machine)) string {
	if s.edit(apply) != nil {
		return failed
	}
	return ok
}

func (s *server) accessMemory(verb byte, rest string) string {
	where, digits, _ := strings.Cut(rest, ":")
	n, valid := parseNumbers(where, 2)
	if !valid {
		return failed
	}
	space, addr, size := s.now().Space, n[0], n[1]
	if verb == 'M' {
		data, err := hex.DecodeString(digits)
		if err != nil || len(data) != int(size) || !space.Allows(addr, len(data), 0) {
			return failed
		}
		return s.change(func(m *emu.Machine) { m.Space.Poke(addr, data) })
	}
	// A reply may be short, where memory ends.
	data := make([]byte, min(size, packetSize/2))
	if !space.Allows(addr, len(data), 0) {
		data = data[:min(len(data), int(mem.PageSize-addr%mem.PageSize))]
	}
	if !space.Peek(addr, data) {
		return failed
	}
	return hex.EncodeToString(data)
}

// watchKinds are by the number that Z packets give them, and watchNames are for stop replies.
var (
	watchKinds = map[uint32]mem.Access{2: mem.Write, 3: mem.Read, 4: mem.Read | mem.Write}
	watchNames = map[mem.Access]string{mem.Write: "watch", mem.Read: "rwatch", mem.Read | mem.Write: "awatch"}
)

func (s *server) changePoint(on bool, rest string) string {
	const hardwareBreakpoint = 1
	n, valid := parseNumbers(rest, 3)
	if !valid {
		return failed
	}
	switch w := (mem.Watch{Addr: n[1], Size: n[2], Access: watchKinds[n[0]]}); {
	case n[0] <= hardwareBreakpoint && w.Addr == kernel.ReturnAddress: // where finish stops in a first function; the kernel's own
	case n[0] <= hardwareBreakpoint:
		s.breakpoints = toggle(s.breakpoints, w.Addr, on)
	case w.Access == 0:
		return unsupported
	case !w.Valid():
		return failed
	default:
		s.watches = toggle(s.watches, w, on)
	}
	return ok
}

func toggle[T comparable](set []T, member T, on bool) []T {
	set = slices.DeleteFunc(set, func(m T) bool { return m == member })
	if on {
		set = append(set, member)
	}
	return set
}
