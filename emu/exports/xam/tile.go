package xam

import (
	"encoding/binary"
	"encoding/hex"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// Tiles are the pictures of gamers, titles and achievements.

func addTile(table *kernel.Table) {
	const noPictures = "There are no pictures."
	table.Add(
		row.Full("XamParseGamerTileKey", xamParseGamerTileKey),
		row.Partial("XamReadTile", noPictures, xamReadTile),
		row.Partial("XamReadTileEx", noPictures, func(t *kernel.Thread, a struct {
			kind       uint32
			title      abi.Flags
			item       uint64
			user, _, _ uint32
			imageOut   abi.Ptr
			size       abi.SizePtr
		}) abi.Win32 {
			return xamReadTile(t, readTileArgs{a.kind, a.title, a.item, a.user, a.imageOut, a.size, 0})
		}),
		row.Partial("XamReadTileToTexture", "The texture is left as it is.", func(t *kernel.Thread, a struct {
			_, _, _, user             uint32
			texture, _, _, overlapped abi.Ptr
		}) abi.Win32 {
			if a.texture == 0 || checkUser(t, a.user) != abi.ErrorSuccess {
				return abi.ErrorInvalidParameter
			}
			return finish(t, a.overlapped, abi.ErrorSuccess, 0)
		}),
		row.Partial("XamWriteGamerTile", "The picture is forgotten.", func(t *kernel.Thread, a struct{ _, _, _, _, _, overlapped abi.Ptr }) abi.Win32 {
			return finish(t, a.overlapped, abi.ErrorSuccess, 0)
		}),
	)
}

// xamParseGamerTileKey takes apart a setting's value: three words in hex.
func xamParseGamerTileKey(t *kernel.Thread, a struct{ key, titleOut, largeOut, smallOut abi.Ptr }) abi.Win32 {
	const text, size, address, longest = 4, 8, 12, 0x64
	if a.key == 0 || t.Read8(a.key) != text || t.Read32(a.key+size) > longest || t.Read32(a.key+address) == 0 {
		return abi.ErrorInvalidParameter
	}
	words, err := hex.DecodeString(string(abi.NarrowChars.Encode(t.ReadUpTo(abi.Ptr(t.Read32(a.key+address)), abi.WideChars, longest))))
	if err != nil || len(words) != 12 {
		return abi.ErrorInvalidParameter
	}
	for i, out := range [...]abi.Ptr{a.titleOut, a.largeOut, a.smallOut} {
		t.WriteOptional(out, binary.BigEndian.Uint32(words[4*i:]))
	}
	return abi.ErrorSuccess
}

type readTileArgs struct {
	kind       uint32
	title      abi.Flags
	item       uint64
	user       uint32
	imageOut   abi.Ptr
	size       abi.SizePtr
	overlapped abi.Ptr
}

func xamReadTile(t *kernel.Thread, a readTileArgs) abi.Win32 {
	if a.size == 0 || checkUser(t, a.user) != abi.ErrorSuccess && !isSignedIn(t, a.item) {
		return abi.ErrorInvalidParameter
	}
	t.Write32(abi.Ptr(a.size), 0)
	if a.imageOut == 0 {
		return finish(t, a.overlapped, abi.ErrorInsufficientBuffer, 0)
	}
	return finish(t, a.overlapped, abi.ErrorFileNotFound, 0)
}
