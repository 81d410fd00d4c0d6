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
		row.Partial("XamContentAggregateCreateEnumerator", empty, func(t *kernel.Thread, a struct {
			xuid                   uint64
			device, contentType, _ uint32
			handleOut              abi.Ptr
		}) abi.Win32 {
			return createEnumerator(t, enumeration{perCall: 1, handleOut: a.handleOut}, 0, nil)
		}),
		row.Partial("XamGetPrivateEnumStructureFromHandle", "The structure is all zeros.", referenceAs[*enumerator]),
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
}

func createEnumerator(t *kernel.Thread, want enumeration, itemSize uint32, items [][]byte) abi.Win32 {
	if want.perCall == 0 || want.handleOut == 0 {
		return abi.ErrorInvalidParameter
	}
	const bodySize = 0x40 // the library in a title reads a private part
	h, s := t.Kernel().CreateObject(&enumerator{items: items, perCall: want.perCall}, kernel.EnumeratorType, "", bodySize+min(want.privateSize, mem.PhysicalSize))
	t.WriteOptional(want.sizeOut, want.perCall*itemSize)
	t.Write32(want.handleOut, uint32(h))
	return s.Win32()
}

func xamEnumerate(t *kernel.Thread, a struct {
	enumerator           abi.Handle
	flags                abi.Flags
	buffer               abi.Ptr
	size                 uint32
	countOut, overlapped abi.Ptr
}) abi.Win32 {
	e, s := kernel.ObjectByHandle[*enumerator](t, a.enumerator)
	if s.Failed() {
		return abi.ErrorInvalidHandle
	}
	var data []byte
	count := uint32(0)
	for ; count < e.perCall && len(e.items) > 0 && len(data)+len(e.items[0]) <= int(a.size); count++ {
		data, e.items = append(data, e.items[0]...), e.items[1:]
	}
	t.WriteBytes(a.buffer, data)
	t.WriteOptional(a.countOut, count)
	result := abi.ErrorSuccess
	if count == 0 {
		result = abi.ErrorNoMoreFiles
		if len(e.items) > 0 {
			result = abi.ErrorInsufficientBuffer
		}
	}
	return finish(t, a.overlapped, result, count)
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
	return createEnumerator(t, enumeration{perCall: a.perCall, sizeOut: a.sizeOut, handleOut: a.handleOut}, recordSize+stringsSize*abi.Bit(a.details&anyString != 0), nil)
}
