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

// answers is the row of a function that ignores its arguments and always returns one value.
func answers[R result](name, note string, value R) *Export {
	return partial(name, note, always(value))
}

// ignored is the row of a function without a result that has nothing to act on here.
func ignored(name, note string) *Export { return partial(name, note, ignore) }

// A ticker is a periodic interrupt, served by guest code on a worker. As in
// hardware, ticks that come while one is still pending are lost.
type ticker struct {
	worker
	alarm   *alarm
	pending bool
}

// start ticks at each multiple of period. It does nothing if the ticker runs already.
func (c *ticker) start(k *Kernel, period uint64, serve func(t *Thread)) {
	if c.alarm != nil {
		return
	}
	c.alarm = k.every(k.clock-k.clock%period+period, period, func() {
		if !c.pending {
			c.pending = true
			c.post(k, func(t *Thread) {
				serve(t)
				c.pending = false
			})
		}
	})
}

func (c *ticker) stop(k *Kernel) {
	k.cancel(c.alarm)
	c.alarm = nil
}
