package xam

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/kernel"
)

const fullVolume = 0x3F800000 // 1.0

// The music player's states.
const (
	idle = iota
	playing
	paused
)

// music is a player that the title controls. It makes no sound, and no song ends.
type music struct {
	state, volume uint32
	behaviour     [3]uint32 // its order, whether it repeats, and flags
	handles       uint32    // how many it has given out
}

// message serves one whose first word names the client.
func (m *music) message(t *kernel.Thread, a messageArgs) abi.HResult {
	const (
		play, resume, stop, pause, next, previous = 0x70002, 0x70003, 0x70004, 0x70005, 0x70006, 0x70007
		setBehaviour, getStatus, getBehaviour     = 0x70008, 0x70009, 0x70029
		getVolume, setVolume                      = 0x7000B, 0x7000C
		createPlaylist, deletePlaylist            = 0x7000D, 0x70013
		setController, getController              = 0x7001A, 0x7001B
		listPlaylists, getPlaylistSize, capture   = 0x70025, 0x7002E, 0x7003D

		notifyBehaviour, notifyController = 0x0A000002, 0x0A000003
	)
	switch k := t.Kernel(); a.message {
	case play:
		m.enter(k, playing)
		broadcast(k, notifyBehaviour, 1)
	case resume, pause:
		if m.state != idle {
			m.enter(k, playing+abi.Bit(a.message == pause))
		}
	case stop:
		m.enter(k, idle)
	case getStatus:
		return a.answer(t, 1, m.state)
	case getVolume:
		return a.answer(t, 1, m.volume)
	case setVolume:
		m.volume = a.word(t, 1)
	case getBehaviour:
		return a.answer(t, 1, m.behaviour[:]...)
	case setBehaviour:
		t.ReadStruct(a.buffer+4, &m.behaviour)
		broadcast(k, notifyBehaviour, 0)
	case getController:
		return a.answer(t, 1, 0, 0)
	case setController: // titles wait to hear that they have it
		broadcast(k, notifyController, 1)
	case getPlaylistSize:
		return playlistSize(t, a)
	case createPlaylist:
		return m.createPlaylist(t, a)
	case next, previous, deletePlaylist, listPlaylists, capture:
	default:
		return abi.ResultFail
	}
	return abi.ResultOK
}

func (m *music) enter(k *kernel.Kernel, state uint32) {
	const notifyState = 0x0A000001
	if m.state != state {
		m.state = state
		broadcast(k, notifyState, state)
	}
}

func playlistSize(t *kernel.Thread, a messageArgs) abi.HResult {
	const fixed, perSong = 0x88, 0x3E8
	client, songs := a.word(t, 0), a.word(t, 1)
	if client == 1 || songs == 0 || a.word(t, 2) == 0 {
		return invalidArgument
	}
	return a.answer(t, 2, (fixed+perSong*songs)*abi.Bit(client <= 2))
}

// createPlaylist numbers the songs. A playlist's handle is the address of the title's room for it.
func (m *music) createPlaylist(t *kernel.Thread, a messageArgs) abi.HResult {
	const maxSongs = 1 << 16
	room, songs, handlesOut := a.word(t, 1), a.word(t, 4), abi.Ptr(a.word(t, 7))
	if songs > maxSongs {
		return invalidArgument
	}
	for i := range abi.Ptr(songs * abi.Bit(handlesOut != 0)) {
		m.handles++
		t.Write32(handlesOut+4*i, m.handles)
	}
	return a.answer(t, 8, room)
}
