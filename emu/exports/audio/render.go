package audio

import (
	"math"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/console"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/internal/xma"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/ppc"
)

const (
	// audioPeriod is one frame: 256 samples at 48 kHz.
	audioPeriod = ppc.ClockHz * 256 / 48000
	audioCPU    = 4

	maxAudioClients  = 8
	firstAudioClient = 0x41550000 // as in Xenia

	stereoSpeakers = 0x00010001
)

func addAudio(table *kernel.Table) {
	const (
		silent    = "No sound is played."
		noDucking = "Nothing is ducked, and every setting reads as zero."
	)
	table.Add(
		row.Full("XAudioRegisterRenderDriverClient", xAudioRegisterRenderDriverClient),
		row.Full("XAudioUnregisterRenderDriverClient", xAudioUnregisterRenderDriverClient),
		row.Partial("XAudioSubmitRenderDriverFrame", silent, xAudioSubmitRenderDriverFrame),
		row.Full("XAudioGetRenderDriverTic", func(t *kernel.Thread, _ row.None) uint64 { return t.Kernel().Now() / audioPeriod }),
		row.Partial("XAudioGetSpeakerConfig", "Always stereo.", firstArgumentGets(stereoSpeakers)),
		row.Partial("XAudioGetVoiceCategoryVolume", "Always full volume.", secondArgumentGets(math.Float32bits(1))),
		row.Partial("XAudioGetVoiceCategoryVolumeChangeMask", "No volume ever changes.", secondArgumentGets(0)),
		row.Answers("XGetAudioFlags", "Always stereo.", uint32(stereoSpeakers)),
		row.Answers("XAudioGetUnderrunCount", silent, uint32(0)),
		row.Answers("XAudioOverrideSpeakerConfig", "Always stereo.", abi.ResultOK),
		row.Answers("XAudioIsDuckerEnabled", noDucking, uint32(0)),
	)
	table.Add(row.Alike(noDucking, row.Always(abi.ResultOK), "XAudioEnableDucker",
		"XAudioSetDuckerLevel", "XAudioSetDuckerThreshold", "XAudioSetDuckerAttackTime", "XAudioSetDuckerHoldTime", "XAudioSetDuckerReleaseTime")...)
	table.Add(row.Alike(noDucking, firstArgumentGets(0),
		"XAudioGetDuckerLevel", "XAudioGetDuckerThreshold", "XAudioGetDuckerAttackTime", "XAudioGetDuckerHoldTime", "XAudioGetDuckerReleaseTime")...)
}

func firstArgumentGets(value uint32) func(*kernel.Thread, struct{ out abi.Ptr }) abi.HResult {
	return func(t *kernel.Thread, a struct{ out abi.Ptr }) abi.HResult {
		t.Write32(a.out, value)
		return abi.ResultOK
	}
}

func secondArgumentGets(value uint32) func(*kernel.Thread, struct{ _, out abi.Ptr }) abi.HResult {
	return func(t *kernel.Thread, a struct{ _, out abi.Ptr }) abi.HResult {
		t.Write32(a.out, value)
		return abi.ResultOK
	}
}

// audioState is the render driver, which asks each client for a frame in every period.
type audioState struct {
	frames  kernel.Ticker
	clients [maxAudioClients]audioClient
	decoder *xma.Decoder
}

// NewService returns one machine's render driver and XMA decoder.
func NewService() kernel.Service { return &audioState{} }

func audioOf(k *kernel.Kernel) *audioState { return kernel.ServiceOf[*audioState](k) }

func (s *audioState) Start(k *kernel.Kernel) {
	s.frames.Worker = kernel.Worker{Role: "audio", CPU: audioCPU}
	s.decoder = xma.New(k.Space(), func(size uint32) uint32 { return uint32(k.AllocatePhysical(size)) })
}

func (s *audioState) Describe(d map[string]any) {
	d["audio"], d["xma"] = abi.Pack(s.clients), s.decoder.State()
}

type audioClient struct {
	Callback uint32
	Context  abi.Ptr // a word that holds the client's context: the callback gets its address
	Frames   uint64
}

func (s *audioState) client(token abi.Opaque) *audioClient {
	if i := token - firstAudioClient; i < maxAudioClients && s.clients[i].Callback != 0 {
		return &s.clients[i]
	}
	return nil
}

func (s *audioState) render(t *kernel.Thread) {
	for i := range s.clients {
		if c := s.clients[i]; c.Callback != 0 {
			t.Call(c.Callback, uint32(c.Context))
		}
	}
}

func xAudioRegisterRenderDriverClient(t *kernel.Thread, a struct{ client, tokenOut abi.Ptr }) abi.HResult {
	k, s := t.Kernel(), audioOf(t.Kernel())
	if a.client == 0 || t.Read32(a.client) == 0 {
		return abi.ErrorInvalidParameter.HResult()
	}
	if console.Of(k).NoAudio {
		return abi.HResult(abi.StatusNotImplemented) // as Xenia with no driver
	}
	for i, c := range s.clients {
		if c.Callback != 0 {
			continue
		}
		context := k.Allocate(4)
		if context == 0 {
			break
		}
		t.Write32(context, t.Read32(a.client+4))
		t.Write32(a.tokenOut, firstAudioClient+uint32(i))
		s.clients[i] = audioClient{Callback: t.Read32(a.client), Context: context}
		s.frames.Start(k, audioPeriod, s.render)
		return abi.ResultOK
	}
	return abi.ErrorOutOfMemory.HResult()
}

func xAudioUnregisterRenderDriverClient(t *kernel.Thread, a struct{ token abi.Opaque }) abi.HResult {
	s := audioOf(t.Kernel())
	c := s.client(a.token)
	if c == nil {
		return abi.ErrorInvalidParameter.HResult()
	}
	t.Kernel().Free(c.Context)
	if *c = (audioClient{}); s.clients == [maxAudioClients]audioClient{} {
		s.frames.Stop(t.Kernel())
	}
	return abi.ResultOK
}

func xAudioSubmitRenderDriverFrame(t *kernel.Thread, a struct {
	token   abi.Opaque
	samples abi.Ptr
}) abi.HResult {
	c := audioOf(t.Kernel()).client(a.token)
	if c == nil {
		return abi.ErrorInvalidParameter.HResult()
	}
	c.Frames++
	return abi.ResultOK
}
