package audio

import (
	"cmp"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/internal/xma"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
)

func addXMA(table *kernel.Table) {
	const instant = "Decoding is over at once."
	table.Add(
		row.Full("XMACreateContext", xmaCreateContext),
		row.Full("XMAReleaseContext", xmaDo(xma.Stream.Release)),
		row.Full("XMAInitializeContext", xmaInitializeContext),
		row.Full("XMASetLoopData", xmaSetLoopData),
		row.Partial("XMAEnableContext", "Decodes to silence, and loops at whole packets.", xmaDo(xma.Stream.Decode)),
		row.Partial("XMADisableContext", instant, xmaDo(func(xma.Stream) {})),
		row.Partial("XMABlockWhileInUse", instant, xmaDo(func(xma.Stream) {})),

		row.Full("XMASetInputBuffer0", xmaSetInput(0)),
		row.Full("XMASetInputBuffer1", xmaSetInput(1)),
		row.Full("XMASetInputBuffer0Valid", xmaValidate(xma.InputValid[0])),
		row.Full("XMASetInputBuffer1Valid", xmaValidate(xma.InputValid[1])),
		row.Full("XMAIsInputBuffer0Valid", xmaGet(xma.InputValid[0])),
		row.Full("XMAIsInputBuffer1Valid", xmaGet(xma.InputValid[1])),
		row.Full("XMASetInputBufferReadOffset", xmaSet(xma.InputOffset)),
		row.Full("XMAGetInputBufferReadOffset", xmaGet(xma.InputOffset)),
		row.Partial("XMAGetPacketMetadata", "Decoding does not update it.", xmaGet(xma.PacketMetadata)),

		row.Full("XMASetOutputBufferValid", xmaValidate(xma.OutputValid)),
		row.Full("XMAIsOutputBufferValid", xmaGet(xma.OutputValid)),
		row.Full("XMASetOutputBufferReadOffset", xmaSet(xma.OutputRead)),
		row.Full("XMAGetOutputBufferReadOffset", xmaGet(xma.OutputRead)),
		row.Full("XMAGetOutputBufferWriteOffset", xmaGet(xma.OutputWrite)),
	)
}

type xmaArgs struct{ context abi.Ptr }

// xmaStream ends a call on what is no context with 0: they have no status for that, and Xenia goes on.
func xmaStream(t *kernel.Thread, context abi.Ptr) xma.Stream {
	s, ok := audioOf(t.Kernel()).decoder.Find(uint32(context))
	if !ok {
		t.Probe(context, 1, mem.Read)
		t.ReturnEarly(0)
	}
	return s
}

func xmaDo(action func(xma.Stream)) func(*kernel.Thread, xmaArgs) abi.HResult {
	return func(t *kernel.Thread, a xmaArgs) abi.HResult {
		action(xmaStream(t, a.context))
		return abi.ResultOK
	}
}

func xmaValidate(f xma.Field) func(*kernel.Thread, xmaArgs) abi.HResult {
	return xmaDo(func(s xma.Stream) { s.Set(f, 1) })
}

func xmaGet(f xma.Field) func(*kernel.Thread, xmaArgs) uint32 {
	return func(t *kernel.Thread, a xmaArgs) uint32 { return xmaStream(t, a.context).Get(f) }
}

type xmaSetArgs struct {
	context abi.Ptr
	value   uint32
}

func xmaSet(f xma.Field) func(*kernel.Thread, xmaSetArgs) abi.HResult {
	return func(t *kernel.Thread, a xmaSetArgs) abi.HResult {
		xmaStream(t, a.context).Set(f, a.value)
		return abi.ResultOK
	}
}

func xmaCreateContext(t *kernel.Thread, a struct{ contextOut abi.Ptr }) abi.Status {
	context := audioOf(t.Kernel()).decoder.Create()
	t.Write32(a.contextOut, context)
	if context == 0 {
		return abi.StatusNoMemory
	}
	return abi.StatusSuccess
}

// xmaBuffer is a buffer in physical memory, or null, and its size in packets or blocks.
type xmaBuffer struct{ Address, Size uint32 }

func (b xmaBuffer) store(s xma.Stream, address, size xma.Field) abi.HResult {
	physical, ok := mem.ToPhysical(b.Address)
	if b.Address == 0 {
		physical = 0
	} else if !ok {
		return abi.ErrorInvalidParameter.HResult()
	}
	s.Set(address, physical)
	s.Set(size, b.Size)
	return abi.ResultOK
}

type xmaInputArgs struct {
	context, buffer abi.Ptr
	packets         uint32
}

func xmaSetInput(i int) func(*kernel.Thread, xmaInputArgs) abi.HResult {
	return func(t *kernel.Thread, a xmaInputArgs) abi.HResult {
		return xmaBuffer{uint32(a.buffer), a.packets}.store(xmaStream(t, a.context), xma.InputAddress[i], xma.InputPackets[i])
	}
}

type xmaLoop struct {
	Start, End                       uint32
	Count, SubframeEnd, SubframeSkip uint8
}

func (l xmaLoop) store(s xma.Stream) {
	s.Set(xma.LoopStart, l.Start)
	s.Set(xma.LoopEnd, l.End)
	s.Set(xma.LoopCount, uint32(l.Count))
	s.Set(xma.LoopSubframeEnd, uint32(l.SubframeEnd))
	s.Set(xma.LoopSubframeSkip, uint32(l.SubframeSkip))
}

func xmaSetLoopData(t *kernel.Thread, a struct{ context, loop abi.Ptr }) abi.HResult {
	var loop xmaLoop
	t.ReadStruct(a.loop, &loop)
	loop.store(xmaStream(t, a.context))
	return abi.ResultOK
}

func xmaInitializeContext(t *kernel.Thread, a struct{ context, settings abi.Ptr }) abi.HResult {
	var settings struct {
		Input                           [2]xmaBuffer
		InputOffset                     uint32
		Output                          xmaBuffer
		_                               uint32 // the decoder's work space
		Subframes, Channels, SampleRate uint32
		Loop                            xmaLoop
	}
	t.ReadStruct(a.settings, &settings)
	s := xmaStream(t, a.context)
	s.Reset()
	s.Set(xma.InputOffset, settings.InputOffset)
	s.Set(xma.Subframes, settings.Subframes)
	s.Set(xma.Stereo, abi.Bit(settings.Channels != 0))
	s.Set(xma.SampleRate, settings.SampleRate)
	settings.Loop.store(s)
	return cmp.Or(
		settings.Input[0].store(s, xma.InputAddress[0], xma.InputPackets[0]),
		settings.Input[1].store(s, xma.InputAddress[1], xma.InputPackets[1]),
		settings.Output.store(s, xma.OutputAddress, xma.OutputBlocks),
	)
}
