package kernel

import (
	"cmp"

	"github.com/xeparity/xeparity/emu/internal/xma"
	"github.com/xeparity/xeparity/emu/mem"
)

func init() {
	const instant = "Decoding is over at once."
	implement(
		full("XMACreateContext", xmaCreateContext),
		full("XMAReleaseContext", xmaDo(xma.Stream.Release)),
		full("XMAInitializeContext", xmaInitializeContext),
		full("XMASetLoopData", xmaSetLoopData),
		partial("XMAEnableContext", "Decodes to silence, and loops at whole packets.", xmaDo(xma.Stream.Decode)),
		partial("XMADisableContext", instant, xmaDo(func(xma.Stream) {})),
		partial("XMABlockWhileInUse", instant, xmaDo(func(xma.Stream) {})),

		full("XMASetInputBuffer0", xmaSetInput(0)),
		full("XMASetInputBuffer1", xmaSetInput(1)),
		full("XMASetInputBuffer0Valid", xmaValidate(xma.InputValid[0])),
		full("XMASetInputBuffer1Valid", xmaValidate(xma.InputValid[1])),
		full("XMAIsInputBuffer0Valid", xmaGet(xma.InputValid[0])),
		full("XMAIsInputBuffer1Valid", xmaGet(xma.InputValid[1])),
		full("XMASetInputBufferReadOffset", xmaSet(xma.InputOffset)),
		full("XMAGetInputBufferReadOffset", xmaGet(xma.InputOffset)),
		partial("XMAGetPacketMetadata", "Decoding does not update it.", xmaGet(xma.PacketMetadata)),

		full("XMASetOutputBufferValid", xmaValidate(xma.OutputValid)),
		full("XMAIsOutputBufferValid", xmaGet(xma.OutputValid)),
		full("XMASetOutputBufferReadOffset", xmaSet(xma.OutputRead)),
		full("XMAGetOutputBufferReadOffset", xmaGet(xma.OutputRead)),
		full("XMAGetOutputBufferWriteOffset", xmaGet(xma.OutputWrite)),
	)
}

type xmaArgs struct{ context ptr }

// xmaStream faults on a bad context, for which these calls have no status.
func (t *Thread) xmaStream(context ptr) xma.Stream {
	s, ok := t.k.io.xma.Find(uint32(context))
	if !ok {
		t.fault("0x%08x is not an XMA context", context)
	}
	return s
}

func xmaDo(action func(xma.Stream)) func(*Thread, xmaArgs) hresult {
	return func(t *Thread, a xmaArgs) hresult {
		action(t.xmaStream(a.context))
		return resultOK
	}
}

func xmaValidate(f xma.Field) func(*Thread, xmaArgs) hresult {
	return xmaDo(func(s xma.Stream) { s.Set(f, 1) })
}

func xmaGet(f xma.Field) func(*Thread, xmaArgs) uint32 {
	return func(t *Thread, a xmaArgs) uint32 { return t.xmaStream(a.context).Get(f) }
}

type xmaSetArgs struct {
	context ptr
	value   uint32
}

func xmaSet(f xma.Field) func(*Thread, xmaSetArgs) hresult {
	return func(t *Thread, a xmaSetArgs) hresult {
		t.xmaStream(a.context).Set(f, a.value)
		return resultOK
	}
}

func xmaCreateContext(t *Thread, a struct{ contextOut ptr }) status {
	context := t.k.io.xma.Create()
	if t.write32(a.contextOut, context); context == 0 {
		return statusNoMemory
	}
	return statusSuccess
}

// xmaBuffer is a buffer in physical memory, or null, and its size in packets or blocks.
type xmaBuffer struct{ Address, Size uint32 }

func (b xmaBuffer) store(s xma.Stream, address, size xma.Field) hresult {
	physical, ok := mem.ToPhysical(b.Address)
	if b.Address == 0 {
		physical = 0
	} else if !ok {
		return errorInvalidParameter.hresult()
	}
	s.Set(address, physical)
	s.Set(size, b.Size)
	return resultOK
}

type xmaInputArgs struct {
	context, buffer ptr
	packets         uint32
}

func xmaSetInput(i int) func(*Thread, xmaInputArgs) hresult {
	return func(t *Thread, a xmaInputArgs) hresult {
		return xmaBuffer{uint32(a.buffer), a.packets}.store(t.xmaStream(a.context), xma.InputAddress[i], xma.InputPackets[i])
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

func xmaSetLoopData(t *Thread, a struct{ context, loop ptr }) hresult {
	var loop xmaLoop
	t.readStruct(a.loop, &loop)
	loop.store(t.xmaStream(a.context))
	return resultOK
}

func xmaInitializeContext(t *Thread, a struct{ context, settings ptr }) hresult {
	var settings struct {
		Input                           [2]xmaBuffer
		InputOffset                     uint32
		Output                          xmaBuffer
		_                               uint32 // the decoder's work space
		Subframes, Channels, SampleRate uint32
		Loop                            xmaLoop
	}
	t.readStruct(a.settings, &settings)
	s := t.xmaStream(a.context)
	s.Reset()
	s.Set(xma.InputOffset, settings.InputOffset)
	s.Set(xma.Subframes, settings.Subframes)
	s.Set(xma.Stereo, truth(settings.Channels != 0))
	s.Set(xma.SampleRate, settings.SampleRate)
	settings.Loop.store(s)
	return cmp.Or(
		settings.Input[0].store(s, xma.InputAddress[0], xma.InputPackets[0]),
		settings.Input[1].store(s, xma.InputAddress[1], xma.InputPackets[1]),
		settings.Output.store(s, xma.OutputAddress, xma.OutputBlocks),
	)
}
