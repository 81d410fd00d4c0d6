package video

import (
	"math"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/internal/gpu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
)

const ntscStandard = 1

func addDisplay(table *kernel.Table) {
	const (
		oneMode                    = "The display is always 1280 by 720 at 60 Hz."
		widescreen, highDefinition = 1, 2
		hdmi                       = 8
	)
	table.Add(
		row.Full("VdQueryVideoMode", row.Proc(queryVideoMode)),
		row.Full("VdQueryRealVideoMode", row.Proc(queryVideoMode)),
		row.Full("XGetVideoMode", row.Proc(queryVideoMode)),
		row.Full("VdGetCurrentDisplayInformation", row.Proc(vdGetCurrentDisplayInformation)),
		row.Full("VdGetCurrentDisplayGamma", row.Proc(vdGetCurrentDisplayGamma)),
		row.Partial("VdPersistDisplay", "The block that it returns holds no picture.", vdPersistDisplay),

		row.Answers("VdQueryVideoFlags", oneMode, uint32(widescreen|highDefinition)),
		row.Answers("VdSetDisplayMode", oneMode, uint32(0)),
		row.Answers("VdSetDisplayModeOverride", oneMode, uint32(0)),
		row.Answers("XGetVideoCapabilities", oneMode, uint32(0)),
		row.Answers("XGetVideoStandard", "Always NTSC.", uint32(ntscStandard)),
		row.Answers("XGetAVPack", "Always HDMI.", uint32(hdmi)),
	)
}

// videoMode is XVIDEO_MODE.
type videoMode struct {
	Width, Height                          uint32
	Interlaced, Widescreen, HighDefinition uint32
	RefreshRate                            float32
	Standard                               uint32
	Reserved                               [5]uint32
}

func queryVideoMode(t *kernel.Thread, a struct{ modeOut abi.Ptr }) {
	t.WriteStruct(a.modeOut, videoMode{
		Width: gpu.Width, Height: gpu.Height, Widescreen: 1, HighDefinition: 1,
		RefreshRate: gpu.RefreshHz, Standard: ntscStandard,
		Reserved: [5]uint32{0x4A, 1}, // as in Xenia
	})
}

type scalerFilter struct {
	Type       uint32
	Parameters [3]float32
}

// displayInformation is what VdGetCurrentDisplayInformation fills in.
type displayInformation struct {
	FrontBuffer          [2]uint16
	_                    uint32 // its formats
	Source               [4]uint32
	Scaled               [2]uint32
	Vertical, Horizontal scalerFilter
	Overscan             [4]uint16
	Display              [2]uint16
	RefreshRate          float32
	_                    [6]byte // whether it is interlaced, and its colour format
	ActualWidth          uint16
}

func vdGetCurrentDisplayInformation(t *kernel.Thread, a struct{ informationOut abi.Ptr }) {
	const w, h = gpu.Width, gpu.Height
	t.WriteStruct(a.informationOut, displayInformation{
		FrontBuffer: [2]uint16{w, h}, Source: [4]uint32{0, 0, w, h}, Scaled: [2]uint32{w, h},
		Vertical: scalerFilter{Type: 1}, Horizontal: scalerFilter{Type: 1},
		Overscan: [4]uint16{w / 4, h / 4, w / 4, h / 4}, Display: [2]uint16{w, h},
		RefreshRate: gpu.RefreshHz, ActualWidth: w,
	})
}

func vdGetCurrentDisplayGamma(t *kernel.Thread, a struct{ typeOut, powerOut abi.Ptr }) {
	const bt709 = 2
	t.Write32(a.typeOut, bt709)
	t.Write32(a.powerOut, math.Float32bits(2.22222233))
}

// vdPersistDisplay returns a block that the caller frees with MmFreePhysicalMemory.
func vdPersistDisplay(t *kernel.Thread, a struct{ _, blockOut abi.Ptr }) uint32 {
	if a.blockOut == 0 {
		return 1
	}
	block := t.Kernel().AllocatePhysical(mem.PageSize)
	t.Write32(a.blockOut, uint32(block))
	return abi.Bit(block != 0)
}
