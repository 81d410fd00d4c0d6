package kernel

import "github.com/xeparity/xeparity/emu/mem"

func init() {
	const empty = "The list is always empty."
	implement(
		full("XamEnumerate", xamEnumerate),
		partial("XamUserCreateAchievementEnumerator", empty, xamUserCreateAchievementEnumerator),
		partial("XamContentAggregateCreateEnumerator", empty, func(t *Thread, a struct {
			xuid                   uint64
			device, contentType, _ uint32
			handleOut              ptr
		}) win32 {
			return t.createEnumerator(enumeration{perCall: 1, handleOut: a.handleOut}, 0, nil)
		}),
		partial("XamGetPrivateEnumStructureFromHandle", "The structure is all zeros.", referenceAs[*enumerator]),
	)
}

// enumerator hands out a list that was fixed when it was created.
type enumerator struct {
	Header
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
	sizeOut, handleOut ptr
}

func (t *Thread) createEnumerator(want enumeration, itemSize uint32, items [][]byte) win32 {
	if want.perCall == 0 || want.handleOut == 0 {
		return errorInvalidParameter
	}
	const bodySize = 0x40 // the library in a title reads a private part
	h, s := t.k.create(&enumerator{items: items, perCall: want.perCall}, EnumeratorType, "", bodySize+min(want.privateSize, mem.PhysicalSize))
	t.writeOptional(want.sizeOut, want.perCall*itemSize)
	t.write32(want.handleOut, uint32(h))
	return win32(dosError(s))
}

func xamEnumerate(t *Thread, a struct {
	enumerator           handle
	flags                flags
	buffer               ptr
	size                 uint32
	countOut, overlapped ptr
}) win32 {
	e, s := lookup[*enumerator](t, a.enumerator)
	if s.failed() {
		return errorInvalidHandle
	}
	var data []byte
	count := uint32(0)
	for ; count < e.perCall && len(e.items) > 0 && len(data)+len(e.items[0]) <= int(a.size); count++ {
		data, e.items = append(data, e.items[0]...), e.items[1:]
	}
	t.writeBytes(a.buffer, data)
	t.writeOptional(a.countOut, count)
	result := errorSuccess
	if count == 0 {
		if result = errorNoMoreFiles; len(e.items) > 0 {
			result = errorInsufficientBuffer
		}
	}
	return t.finish(a.overlapped, result, count)
}

func xamUserCreateAchievementEnumerator(t *Thread, a struct {
	title              flags
	user               uint32
	xuid               uint64
	details            flags
	first, perCall     uint32
	sizeOut, handleOut ptr
}) win32 {
	const recordSize, stringsSize, anyString = 36, 464, 7
	return t.createEnumerator(enumeration{perCall: a.perCall, sizeOut: a.sizeOut, handleOut: a.handleOut}, recordSize+stringsSize*truth(a.details&anyString != 0), nil)
}
