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
	greeted   bool // a listener has had the notifications of start-up

	content  *vfs.Node
	packages []*content.Saved
	mounts   []contentMount
	created  int // packages, ever

	player *input.Player

	settings   map[settingID]profileValue
	launchData []byte
}

// Config is what the console holds, and what its player does.
type Config struct {
	Content []content.Item
	Input   *input.Script
}

// NewService returns one machine's XAM.
func NewService(c Config) kernel.Service {
	return &xamState{config: c, player: c.Input.Play(), settings: map[settingID]profileValue{}}
}

func xamOf(k *kernel.Kernel) *xamState { return kernel.ServiceOf[*xamState](k) }

// Player returns the machine's place in its input script.
func Player(k *kernel.Kernel) *input.Player { return xamOf(k).player }

func (s *xamState) Start(k *kernel.Kernel) {
	for _, item := range s.config.Content {
		item.Device = hardDisk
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
	completeOverlapped(t, overlapped, e, e.HResult(), length)
	return abi.ErrorIOPending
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
