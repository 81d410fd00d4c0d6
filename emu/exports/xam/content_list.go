package xam

import (
	"encoding/binary"
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/content"
	"github.com/xeparity/xeparity/emu/kernel"
)

func xamContentCreateEnumerator(t *kernel.Thread, a struct {
	user, device, contentType uint32
	flags                     abi.Flags
	perCall                   uint32
	sizeOut, handleOut        abi.Ptr
}) abi.Win32 {
	switch {
	case a.device > discDrive || a.handleOut == 0:
		t.WriteOptional(a.sizeOut, 0)
		return abi.Win32(invalidArgument)
	case !isOwner(t, a.user):
		return abi.ErrorNoSuchUser
	}
	want := enumeration{perCall: a.perCall, sizeOut: a.sizeOut, handleOut: a.handleOut}
	return createEnumerator(t, want, contentDataSize, listContent(t.Kernel(), a.device, a.contentType, nil))
}

var contentDataSize = uint32(binary.Size(content.Data{}))

// listContent returns each description with the same ending.
func listContent(k *kernel.Kernel, device, contentType uint32, ending []byte) (items [][]byte) {
	for _, c := range xamOf(k).packages {
		if c.Type == contentType && device != discDrive {
			items = append(items, append(abi.Pack(c.Data), ending...))
		}
	}
	return items
}

// xamContentAggregateCreateEnumerator lists XCONTENT_CROSS_TITLE_DATA, which a title reads with nextContent.
func xamContentAggregateCreateEnumerator(t *kernel.Thread, a struct {
	xuid                uint64
	device, contentType uint32
	title               abi.Flags
	handleOut           abi.Ptr
}) abi.Win32 {
	const closeMessage = 0x20010
	if a.device > discDrive || a.handleOut == 0 {
		return abi.Win32(invalidArgument)
	}
	want := enumeration{perCall: 1, handleOut: a.handleOut, protocol: protocol{systemApp, nextContent, closeMessage, anyUser, 1, 0}}
	return createEnumerator(t, want, 0, listContent(t.Kernel(), a.device, a.contentType, abi.Pack(t.Kernel().Title().Image.TitleID)))
}

// enumerateContent serves nextContent, which gives one XCONTENT_AGGREGATE_DATA.
func enumerateContent(t *kernel.Thread, request abi.Ptr) abi.HResult {
	var r struct {
		_, _            uint32 // the user and flags
		Private, Buffer abi.Ptr
		Size, _         uint32
		CountOut        abi.Ptr
	}
	t.ReadStruct(request, &r)
	const xuidAndPadding = 12
	e, ok := t.Kernel().ByBody(abi.BodyPtr(r.Private - protocolSize)).(*enumerator)
	if !ok || r.Buffer == 0 {
		return invalidArgument
	}
	item, count, result := e.take(1, r.Size)
	if len(item) > int(contentDataSize) {
		item = slices.Insert(item, int(contentDataSize), make([]byte, xuidAndPadding)...)
		t.WriteBytes(r.Buffer, item[:min(uint32(len(item)), r.Size)])
	}
	t.WriteOptional(r.CountOut, count)
	return result.HResult()
}
