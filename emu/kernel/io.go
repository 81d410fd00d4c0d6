package kernel

import (
	"github.com/xeparity/xeparity/emu/internal/xma"
	"github.com/xeparity/xeparity/emu/vfs"
)

// ioState is what files, devices and XAM keep.
type ioState struct {
	opened map[*vfs.Node]*openState
	video  videoState
	audio  audioState
	xma    *xma.Decoder
	xam    xamState
}

// startDevices maps the devices' registers.
func (k *Kernel) startDevices() {
	k.io.opened = map[*vfs.Node]*openState{}
	k.io.xam.settings = map[settingID]profileValue{}
	k.startVideo()
	k.io.audio.worker = worker{role: "audio", cpu: audioCPU}
	k.io.xma = xma.New(k.space, func(size uint32) uint32 { return uint32(k.allocateForDevice(size)) })
}

// describeIO adds to d what they keep that is in no object and not in guest memory.
func (k *Kernel) describeIO(d map[string]any) {
	files := k.config.Files.Hash()
	d["files"] = files[:]
	k.io.video.describe(d)
	d["audio"], d["xma"] = packed(k.io.audio.clients), k.io.xma.State()
	k.io.xam.describe(d)
}
