package xam

import (
	"fmt"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/content"
	"github.com/xeparity/xeparity/emu/input"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/vfs"
)

// xamState is what XAM keeps outside objects and guest memory.
type xamState struct {
	config Config

	listeners []*listener
	// greeted and greetedOnline are set once a listener has had the notifications of start-up.
	greeted, greetedOnline bool
	closing                *kernel.Alarm // for the latest system screen

	content  *vfs.Node
	packages []*content.Saved
	mounts   []contentMount
	created  int // packages, ever

	player *input.Player

	settings   map[settingID]profileValue
	launchData []byte
	remembered
}

// remembered is what a title has told XAM, and may only ask for again. The
// digest leaves it out: it was in guest memory, and counts once it is back there.
type remembered struct {
	music       music
	contexts    map[uint32]uint32
	dashContext uint32
	dashApp     [12]byte
}

// Config is what the console holds, and what its player does.
type Config struct {
	Content []content.Item
	Input   *input.Script
}

// NewService returns one machine's XAM.
func NewService(c Config) kernel.Service {
	return &xamState{config: c, player: c.Input.Play(), settings: map[settingID]profileValue{}, remembered: remembered{music: music{volume: fullVolume}, contexts: map[uint32]uint32{}}}
}

func xamOf(k *kernel.Kernel) *xamState { return kernel.ServiceOf[*xamState](k) }

// Player returns the machine's place in its input script.
func Player(k *kernel.Kernel) *input.Player { return xamOf(k).player }

func (s *xamState) Start(k *kernel.Kernel) {
	for _, item := range s.config.Content {
		newContent(k, item) // an empty console has room for as much as can be given
	}
}

func (s *xamState) Describe(d map[string]any) {
	state := fmt.Appendf(nil, "%t %d %v %x", s.greeted, s.created, s.settings, s.launchData)
	for _, p := range s.packages {
		state = fmt.Appendf(state, " %x %x", abi.Pack(p.Data), p.Thumbnail)
	}
	d["xam"] = append(state, s.player.String()...)
}

// finish is how a XAM call with an optional XOVERLAPPED returns. Its work is
// done by now, but with one it says that the work is pending.
func finish(t *kernel.Thread, overlapped abi.Ptr, e abi.Win32, length uint32) abi.Win32 {
	if overlapped == 0 {
		return e
	}
	finishWith(t, overlapped, e.HResult(), length)
	return abi.ErrorIOPending
}

// finishWith completes an XOVERLAPPED. Every failure but a cancellation has the
// same result, and titles look for its cause in the extended error.
func finishWith(t *kernel.Thread, overlapped abi.Ptr, cause abi.HResult, length uint32) {
	e := abi.ErrorSuccess
	if cause == abi.ErrorCancelled.HResult() {
		e = abi.ErrorCancelled
	} else if int32(cause) < 0 {
		e = abi.ErrorFunctionFailed
	}
	completeOverlapped(t, overlapped, e, cause, length)
}

func completeOverlapped(t *kernel.Thread, overlapped abi.Ptr, e abi.Win32, extended abi.HResult, length uint32) {
	t.Write32(overlapped+abi.OverlappedResult, uint32(e))
	t.Write32(overlapped+abi.OverlappedLength, length)
	t.Write32(overlapped+abi.OverlappedThread, t.Handle)
	t.Write32(overlapped+abi.OverlappedExtended, uint32(extended))
	t.SetEventIfAny(abi.Handle(t.Read32(overlapped + abi.OverlappedEvent)))
	if routine := t.Read32(overlapped + abi.OverlappedRoutine); routine != 0 {
		t.QueueUserAPC(kernel.APC{Run: func(t *kernel.Thread) { t.Call(routine, uint32(e), length, uint32(overlapped)) }})
	}
}
