package xam

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
)

func addEnumerate(table *kernel.Table) {
	const empty = "The list is always empty."
	table.Add(
		row.Full("XamEnumerate", xamEnumerate),
		row.Partial("XamUserCreateAchievementEnumerator", empty, xamUserCreateAchievementEnumerator),
		row.Partial("XamUserCreateTitlesPlayedEnumerator", empty, xamUserCreateTitlesPlayedEnumerator),
		row.Partial("XamGetPrivateEnumStructureFromHandle", "The structure is all zeros, unless titles are known to read it.", referenceAs[*enumerator]),
	)
}

// enumerator hands out a list that was fixed when it was created.
type enumerator struct {
	kernel.Header
	items   [][]byte
	perCall uint32
}

func (e *enumerator) Details() map[string]any {
	return map[string]any{"items_left": len(e.items), "items_per_call": e.perCall}
}

// enumeration is how the caller of a XamCreate...Enumerator wants its results.
type enumeration struct {
	perCall            uint32
	privateSize        uint32 // room that the caller wants in the object
	sizeOut, handleOut abi.Ptr
	protocol           protocol
}

// protocol starts an enumerator's body. It tells a library in the title which messages to send.
type protocol struct{ App, Next, Close, User, PerCall, Flags uint32 }

const protocolSize = 0x18

func createEnumerator(t *kernel.Thread, want enumeration, itemSize uint32, items [][]byte) abi.Win32 {
	if want.perCall == 0 || want.handleOut == 0 {
		return abi.ErrorInvalidParameter
	}
	const bodySize = 0x40 // the library in a title reads a private part
	e := &enumerator{items: items, perCall: want.perCall}
	h, s := t.Kernel().CreateObject(e, kernel.EnumeratorType, "", bodySize+min(want.privateSize, mem.PhysicalSize))
	if !s.Failed() {
		t.Kernel().Place(e.Body(), want.protocol)
	}
	t.WriteOptional(want.sizeOut, want.perCall*itemSize)
	t.Write32(want.handleOut, uint32(h))
	return s.Win32()
}

type enumerateArgs struct {
	enumerator           abi.Handle
	flags                abi.Flags
	buffer               abi.Ptr
	size                 uint32
	countOut, overlapped abi.Ptr
}

func xamEnumerate(t *kernel.Thread, a enumerateArgs) abi.Win32 {
	e, s := kernel.ObjectByHandle[*enumerator](t, a.enumerator)
	if s.Failed() {
		return abi.ErrorInvalidHandle
	}
	if a.buffer == 0 {
		return finish(t, a.overlapped, abi.ErrorInvalidParameter, 0)
	}
	data, count, result := e.take(e.perCall, a.size)
	t.WriteBytes(a.buffer, data)
	if a.overlapped == 0 {
		t.WriteOptional(a.countOut, count)
	}
	return finish(t, a.overlapped, result, count)
}

// take removes as many items as fit in so many bytes.
func (e *enumerator) take(most, room uint32) (data []byte, count uint32, _ abi.Win32) {
	for ; count < most && len(e.items) > 0 && len(data)+len(e.items[0]) <= int(room); count++ {
		data, e.items = append(data, e.items[0]...), e.items[1:]
	}
	switch {
	case count > 0:
		return data, count, abi.ErrorSuccess
	case len(e.items) > 0:
		return nil, 0, abi.ErrorInsufficientBuffer
	}
	return nil, 0, abi.ErrorNoMoreFiles
}

func xamUserCreateTitlesPlayedEnumerator(t *kernel.Thread, a struct {
	title              abi.Flags
	user               uint32
	xuid               uint64
	first, perCall     uint32
	sizeOut, handleOut abi.Ptr
}) abi.Win32 {
	const recordSize = 0xA8
	if checkUser(t, a.user) != abi.ErrorSuccess {
		return abi.ErrorInvalidParameter
	}
	return createEnumerator(t, enumeration{perCall: a.perCall, sizeOut: a.sizeOut, handleOut: a.handleOut}, recordSize, nil)
}

func xamUserCreateAchievementEnumerator(t *kernel.Thread, a struct {
	title              abi.Flags
	user               uint32
	xuid               uint64
	details            abi.Flags
	first, perCall     uint32
	sizeOut, handleOut abi.Ptr
}) abi.Win32 {
	const recordSize, stringsSize, anyString = 36, 464, 7
	if a.sizeOut == 0 || checkUser(t, a.user) != abi.ErrorSuccess {
		return abi.ErrorInvalidParameter
	}
	return createEnumerator(t, enumeration{perCall: a.perCall, sizeOut: a.sizeOut, handleOut: a.handleOut}, recordSize+stringsSize*abi.Bit(a.details&anyString != 0), nil)
}
