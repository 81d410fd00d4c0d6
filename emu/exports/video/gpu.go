package video

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/internal/gpu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/ppc"
)

const (
	blankPeriod = ppc.ClockHz / gpu.RefreshHz
	// gpuLatency is how long the GPU takes to notice new work, or that a wait of its own is over.
	gpuLatency = kernel.Millisecond / 50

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
	calibrationLock = abi.VideoPages + 0x1000*iota
	gpuClock
	globalXAMDevice
	globalDevice
)

func addVideo(table *kernel.Table) {
	const noHardware = "There is no graphics hardware to act on."
	table.Add(
		row.Full("VdInitializeRingBuffer", row.Proc(vdInitializeRingBuffer)),
		row.Full("VdEnableRingBufferRPtrWriteBack", row.Proc(vdEnableRingBufferRPtrWriteBack)),
		row.Full("VdSetGraphicsInterruptCallback", row.Proc(vdSetGraphicsInterruptCallback)),
		row.Full("VdShutdownEngines", row.Proc(vdShutdownEngines)),
		row.Partial("VdSwap", "Counts the frame and shows nothing.", row.Proc(vdSwap)),
		row.Partial("VdGetSystemCommandBuffer", "The system draws nothing over the title.", row.Proc(vdGetSystemCommandBuffer)),
		row.Partial("VdInitializeScalerCommandBuffer", "Writes packets that do nothing.", vdInitializeScalerCommandBuffer),

		row.Answers("VdInitializeEngines", "Loads no microcode, and never calls back.", uint32(1)),
		row.Answers("VdIsHSIOTrainingSucceeded", noHardware, uint32(1)),
		row.Answers("VdGetGraphicsAsicID", "Always the revision that Xenia reports.", uint32(0x11)),
		row.Answers("VdInitializeEDRAM", noHardware, uint32(0)),
		row.Answers("VdRetrainEDRAM", noHardware, uint32(0)),
		row.Answers("VdRetrainEDRAMWorker", noHardware, uint32(0)),
		row.Answers("VdEnableDisableClockGating", noHardware, uint32(0)),
		row.Answers("VdCallGraphicsNotificationRoutines", "The system has registered none.", uint32(0)),
		row.Ignored("VdSetSystemCommandBufferGpuIdentifierAddress", "The system submits no commands."),

		row.FixedVariable("VdGlobalDevice", globalDevice, uint32(0)),
		row.FixedVariable("VdGlobalXamDevice", globalXAMDevice, uint32(0)),
		row.FixedVariable("VdGpuClockInMHz", gpuClock, uint32(500)),
		row.Variable("VdHSIOCalibrationLock", func(k *kernel.Kernel) uint32 {
			const spin = 40
			k.Poke8(calibrationLock+abi.DispatcherType, abi.SynchronizationEvent)
			k.Poke8(calibrationLock+abi.CriticalSpin, spin)
			k.Poke32(calibrationLock+abi.CriticalLockCount, 0xFFFFFFFF)
			return calibrationLock
		}),
	)
}

// videoState drives the GPU in virtual time.
type videoState struct {
	gpu *gpu.GPU
	// poll is set while the GPU has work, unless it waits for the title to serve an interrupt.
	poll         *kernel.Alarm
	interrupting bool
	commands     kernel.Worker
	blank        kernel.Ticker

	callback, context uint32
}

// NewService returns one machine's GPU and vertical blank.
func NewService() kernel.Service { return &videoState{} }

func videoOf(k *kernel.Kernel) *videoState { return kernel.ServiceOf[*videoState](k) }

func (v *videoState) Start(k *kernel.Kernel) {
	v.gpu = gpu.New(k.Space(), func() { wakeGPU(k) })
	v.commands = kernel.Worker{Role: "GPU commands", IRQL: abi.DispatchLevel}
	v.blank.Worker = kernel.Worker{Role: "vertical blank", CPU: blankCPU, IRQL: abi.DispatchLevel}
}

func (v *videoState) Describe(d map[string]any) {
	hash := v.gpu.Hash()
	d["gpu"], d["gpu_callback"] = hash[:], []kernel.Address{kernel.Address(v.callback), kernel.Address(v.context)}
}

func wakeGPU(k *kernel.Kernel) {
	if v := videoOf(k); v.poll == nil && !v.interrupting {
		v.poll = k.Every(k.Now()+gpuLatency, gpuLatency, func() { runGPU(k) })
	}
}

func runGPU(k *kernel.Kernel) {
	v := videoOf(k)
	v.gpu.Blank(uint32(k.Now() / blankPeriod))
	if cpus := v.gpu.Run(); cpus != 0 {
		v.interrupting = v.commands.Post(k, func(t *kernel.Thread) { serveGPUInterrupt(t, cpus) })
	}
	if v.interrupting || v.gpu.Idle() {
		k.Cancel(v.poll)
		v.poll = nil
	}
}

func serveGPUInterrupt(t *kernel.Thread, cpus uint32) {
	v := videoOf(t.Kernel())
	for cpu := range uint8(abi.CPUCount) {
		if cpus>>cpu&1 != 0 {
			t.MoveTo(cpu)
			t.Kernel().Preempt() // another thread may hold that processor
			callGraphics(t, commandInterrupt)
		}
	}
	v.interrupting = false
	wakeGPU(t.Kernel())
}

func callGraphics(t *kernel.Thread, source uint32) {
	if v := videoOf(t.Kernel()); v.callback != 0 {
		t.Call(v.callback, source, v.context)
	}
}

func vdSetGraphicsInterruptCallback(t *kernel.Thread, a struct {
	callback abi.Ptr
	context  abi.Opaque
}) {
	k, v := t.Kernel(), videoOf(t.Kernel())
	v.callback, v.context = uint32(a.callback), uint32(a.context)
	if a.callback == 0 {
		v.blank.Stop(k)
		return
	}
	v.commands.Spawn(k)
	v.blank.Start(k, blankPeriod, func(t *kernel.Thread) {
		v.gpu.Blank(uint32(k.Now() / blankPeriod))
		callGraphics(t, blankInterrupt)
	})
}

func vdInitializeRingBuffer(t *kernel.Thread, a struct {
	physical abi.Ptr
	sizeLog2 uint32
}) {
	videoOf(t.Kernel()).gpu.SetRing(uint32(a.physical), a.sizeLog2)
}

func vdEnableRingBufferRPtrWriteBack(t *kernel.Thread, a struct {
	physical      abi.Ptr
	blockSizeLog2 uint32
}) {
	videoOf(t.Kernel()).gpu.SetWriteBack(uint32(a.physical))
}

func vdShutdownEngines(t *kernel.Thread, _ row.None) {
	videoOf(t.Kernel()).gpu.Stop()
	videoOf(t.Kernel()).gpu.SetWriteBack(0)
}

// vdSwap fills the room that Direct3D leaves in its stream for the system's own commands.
func vdSwap(t *kernel.Thread, a struct{ commands abi.Ptr }) {
	const words = 64
	writeFiller(t, a.commands, words)
	t.Kernel().CountFrame()
}

func writeFiller(t *kernel.Thread, p abi.Ptr, words uint32) {
	for i := range abi.Ptr(words) {
		t.Write32(p+4*i, gpu.Filler)
	}
}

// vdGetSystemCommandBuffer gives Xenia's tokens, which Direct3D only hands back to VdSwap.
func vdGetSystemCommandBuffer(t *kernel.Thread, a struct{ bufferOut, identifierOut abi.Ptr }) {
	t.WriteStruct(a.bufferOut, [0x94 / 4]uint32{0xBEEF0000})
	t.Write32(a.identifierOut, 0xBEEF0001)
}

func vdInitializeScalerCommandBuffer(t *kernel.Thread, a struct {
	sourceOrigin, sourceSize, outputOrigin, outputSize, frontBufferSize abi.Flags
	_, _, _, _, _                                                       abi.Opaque // the filters
	commands                                                            abi.Ptr
	words                                                               uint32
}) uint32 {
	writeFiller(t, a.commands, a.words)
	return a.words
}
