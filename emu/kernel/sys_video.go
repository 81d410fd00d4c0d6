package kernel

import (
	"github.com/xeparity/xeparity/emu/gpu"
	"github.com/xeparity/xeparity/emu/ppc"
)

const (
	blankPeriod = ppc.ClockHz / gpu.RefreshHz
	// gpuLatency is how long the GPU takes to notice new work, or that a wait of its own is over.
	gpuLatency = millisecond / 50

	// blankCPU is where Direct3D expects the vertical blank.
	blankCPU = 2
)

// The first argument of a title's graphics interrupt callback.
const (
	blankInterrupt = iota
	commandInterrupt
)

// The variables' places in videoPages.
const (
	calibrationLock = videoPages + 0x1000*iota
	gpuClock
	globalXAMDevice
	globalDevice
)

func init() {
	const noHardware = "There is no graphics hardware to act on."
	implement(
		full("VdInitializeRingBuffer", proc(vdInitializeRingBuffer)),
		full("VdEnableRingBufferRPtrWriteBack", proc(vdEnableRingBufferRPtrWriteBack)),
		full("VdSetGraphicsInterruptCallback", proc(vdSetGraphicsInterruptCallback)),
		full("VdShutdownEngines", proc(vdShutdownEngines)),
		partial("VdSwap", "Counts the frame and shows nothing.", proc(vdSwap)),
		partial("VdGetSystemCommandBuffer", "The system draws nothing over the title.", proc(vdGetSystemCommandBuffer)),
		partial("VdInitializeScalerCommandBuffer", "Writes packets that do nothing.", vdInitializeScalerCommandBuffer),

		answers("VdInitializeEngines", "Loads no microcode, and never calls back.", uint32(1)),
		answers("VdIsHSIOTrainingSucceeded", noHardware, uint32(1)),
		answers("VdGetGraphicsAsicID", "Always the revision that Xenia reports.", uint32(0x11)),
		answers("VdInitializeEDRAM", noHardware, uint32(0)),
		answers("VdRetrainEDRAM", noHardware, uint32(0)),
		answers("VdRetrainEDRAMWorker", noHardware, uint32(0)),
		answers("VdEnableDisableClockGating", noHardware, uint32(0)),
		answers("VdCallGraphicsNotificationRoutines", "The system has registered none.", uint32(0)),
		ignored("VdSetSystemCommandBufferGpuIdentifierAddress", "The system submits no commands."),

		fixedVariable("VdGlobalDevice", globalDevice, uint32(0)),
		fixedVariable("VdGlobalXamDevice", globalXAMDevice, uint32(0)),
		fixedVariable("VdGpuClockInMHz", gpuClock, uint32(500)),
		variable("VdHSIOCalibrationLock", func(k *Kernel) uint32 {
			const spin = 40
			k.poke8(calibrationLock+dispatcherType, synchronizationEvent)
			k.poke8(calibrationLock+criticalSpin, spin)
			k.poke32(calibrationLock+criticalLockCount, 0xFFFFFFFF)
			return calibrationLock
		}),
	)
}

// videoState drives the GPU in virtual time.
type videoState struct {
	gpu *gpu.GPU
	// poll is set while the GPU has work, unless it waits for the title to serve an interrupt.
	poll         *alarm
	interrupting bool
	commands     worker
	blank        ticker

	callback, context uint32
}

func (k *Kernel) startVideo() {
	v := &k.io.video
	v.gpu = gpu.New(k.space, k.wakeGPU)
	v.commands = worker{role: "GPU commands", irql: dispatchLevel}
	v.blank.worker = worker{role: "vertical blank", cpu: blankCPU, irql: dispatchLevel}
}

func (v *videoState) describe(d map[string]any) {
	hash := v.gpu.Hash()
	d["gpu"], d["gpu_callback"] = hash[:], []Address{Address(v.callback), Address(v.context)}
}

func (k *Kernel) wakeGPU() {
	if v := &k.io.video; v.poll == nil && !v.interrupting {
		v.poll = k.every(k.clock+gpuLatency, gpuLatency, k.runGPU)
	}
}

func (k *Kernel) runGPU() {
	v := &k.io.video
	v.gpu.Blank(uint32(k.clock / blankPeriod))
	if cpus := v.gpu.Run(); cpus != 0 {
		v.interrupting = v.commands.post(k, func(t *Thread) { t.serveGPUInterrupt(cpus) })
	}
	if v.interrupting || v.gpu.Idle() {
		k.cancel(v.poll)
		v.poll = nil
	}
}

func (t *Thread) serveGPUInterrupt(cpus uint32) {
	v := &t.k.io.video
	for cpu := range uint8(cpuCount) {
		if cpus>>cpu&1 != 0 {
			t.moveTo(cpu)
			t.k.preempt() // another thread may hold that processor
			t.callGraphics(commandInterrupt)
		}
	}
	v.interrupting = false
	t.k.wakeGPU()
}

func (t *Thread) callGraphics(source uint32) {
	if v := &t.k.io.video; v.callback != 0 {
		t.call(v.callback, source, v.context)
	}
}

func vdSetGraphicsInterruptCallback(t *Thread, a struct {
	callback ptr
	context  opaque
}) {
	k, v := t.k, &t.k.io.video
	if v.callback, v.context = uint32(a.callback), uint32(a.context); a.callback == 0 {
		v.blank.stop(k)
		return
	}
	v.commands.hire(k)
	v.blank.start(k, blankPeriod, func(t *Thread) {
		v.gpu.Blank(uint32(k.clock / blankPeriod))
		t.callGraphics(blankInterrupt)
	})
}

func vdInitializeRingBuffer(t *Thread, a struct {
	physical ptr
	sizeLog2 uint32
}) {
	t.k.io.video.gpu.SetRing(uint32(a.physical), a.sizeLog2)
}

func vdEnableRingBufferRPtrWriteBack(t *Thread, a struct {
	physical      ptr
	blockSizeLog2 uint32
}) {
	t.k.io.video.gpu.SetWriteBack(uint32(a.physical))
}

func vdShutdownEngines(t *Thread, _ none) {
	t.k.io.video.gpu.Stop()
	t.k.io.video.gpu.SetWriteBack(0)
}

// vdSwap fills the room that Direct3D leaves in its stream for the system's own commands.
func vdSwap(t *Thread, a struct{ commands ptr }) {
	const words = 64
	t.writeFiller(a.commands, words)
	t.k.counts.Swaps++
}

func (t *Thread) writeFiller(p ptr, words uint32) {
	for i := range ptr(words) {
		t.write32(p+4*i, gpu.Filler)
	}
}

// vdGetSystemCommandBuffer gives Xenia's tokens, which Direct3D only hands back to VdSwap.
func vdGetSystemCommandBuffer(t *Thread, a struct{ bufferOut, identifierOut ptr }) {
	t.writeStruct(a.bufferOut, [0x94 / 4]uint32{0xBEEF0000})
	t.write32(a.identifierOut, 0xBEEF0001)
}

func vdInitializeScalerCommandBuffer(t *Thread, a struct {
	sourceOrigin, sourceSize, outputOrigin, outputSize, frontBufferSize flags
	_, _, _, _, _                                                       opaque // the filters
	commands                                                            ptr
	words                                                               uint32
}) uint32 {
	t.writeFiller(a.commands, a.words)
	return a.words
}
