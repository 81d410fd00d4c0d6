package rtl

import (
	"unicode/utf16"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// XAM's copies of Win32's string calls.

func addWin32String(table *kernel.Table) {
	const codePages = "Every code page but UTF-8 is Latin-1, and the flags are ignored."
	for suffix, c := range map[string]stringKind{"A": narrowStrings, "W": wideStrings} {
		table.Add(
			row.Full("lstrlen"+suffix, c.length),
			row.Full("lstrcpy"+suffix, c.copyTerminated),
			row.Full("lstrcpyn"+suffix, c.copyAtMost),
			row.Full("lstrcat"+suffix, c.concatenate),
		)
	}
	table.Add(
		row.Partial("MultiByteToWideChar", codePages, widening.codePage),
		row.Partial("WideCharToMultiByte", codePages, narrowing.codePage),
	)
}

// length takes null for an empty string.
func (c stringKind) length(t *kernel.Thread, a struct{ text abi.Ptr }) uint32 {
	if a.text == 0 {
		return 0
	}
	return uint32(len(t.ReadText(a.text, c.chars)))
}

type copyArgs struct {
	destination, source abi.Ptr
	capacity            uint32
}

// copyAtMost, like the two below, returns its destination, or null if it was given null.
func (c stringKind) copyAtMost(t *kernel.Thread, a copyArgs) abi.Ptr {
	if a.destination == 0 || a.source == 0 {
		return 0
	}
	if a.capacity > 0 {
		t.WriteTerminated(a.destination, c.chars, a.capacity, t.ReadUpTo(a.source, c.chars, int(min(a.capacity-1, abi.MaxText))))
	}
	return a.destination
}

func (c stringKind) copyTerminated(t *kernel.Thread, a stringPairArgs) abi.Ptr {
	return c.copyAtMost(t, copyArgs{a.destination, a.source, unbounded})
}

func (c stringKind) concatenate(t *kernel.Thread, a stringPairArgs) abi.Ptr {
	length := c.length(t, struct{ text abi.Ptr }{a.destination})
	if c.copyTerminated(t, stringPairArgs{a.destination + abi.Ptr(length*uint32(c.chars)), a.source}) == 0 {
		return 0
	}
	return a.destination
}

// codePage counts in characters. A length of -1 takes in the terminator, and a capacity of 0 asks only for the size.
func (c conversion) codePage(t *kernel.Thread, a struct {
	page     uint32
	flags    abi.Flags
	source   abi.Ptr
	length   int32
	textOut  abi.Ptr
	capacity int32
}) uint32 {
	const utf8 = 65001
	if a.source == 0 || a.length == 0 || a.length > abi.MaxText || a.capacity < 0 || a.textOut == 0 && a.capacity != 0 {
		return t.Succeeded(abi.StatusInvalidParameter)
	}
	text := readOfLength(t, a.source, c.from, a.length)
	if a.length < 0 {
		text = append(text, 0)
	}
	switch {
	case a.page == utf8 && c == widening:
		text = abi.Wide(string(c.from.Encode(text)))
	case a.page == utf8:
		text = c.to.Decode([]byte(string(utf16.Decode(text))))
	}
	if a.capacity != 0 {
		t.WriteBytes(a.textOut, c.to.Encode(text[:min(len(text), int(a.capacity))]))
		if len(text) > int(a.capacity) {
			return t.Succeeded(abi.StatusBufferTooSmall)
		}
	}
	return uint32(len(text))
}
