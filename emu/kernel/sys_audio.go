package kernel

import (
	"math"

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

func init() {
	const (
		silent    = "No sound is played."
		noDucking = "Nothing is ducked, and every setting reads as zero."
	)
	implement(
		full("XAudioRegisterRenderDriverClient", xAudioRegisterRenderDriverClient),
		full("XAudioUnregisterRenderDriverClient", xAudioUnregisterRenderDriverClient),
		partial("XAudioSubmitRenderDriverFrame", silent, xAudioSubmitRenderDriverFrame),
		full("XAudioGetRenderDriverTic", func(t *Thread, _ none) uint64 { return t.k.clock / audioPeriod }),
		partial("XAudioGetSpeakerConfig", "Always stereo.", firstArgumentGets(stereoSpeakers)),
		partial("XAudioGetVoiceCategoryVolume", "Always full volume.", secondArgumentGets(math.Float32bits(1))),
		partial("XAudioGetVoiceCategoryVolumeChangeMask", "No volume ever changes.", secondArgumentGets(0)),
		answers("XGetAudioFlags", "Always stereo.", uint32(stereoSpeakers)),
		answers("XAudioGetUnderrunCount", silent, uint32(0)),
		answers("XAudioOverrideSpeakerConfig", "Always stereo.", resultOK),
		answers("XAudioIsDuckerEnabled", noDucking, uint32(0)),
	)
	implementAll(noDucking, always(resultOK), "XAudioEnableDucker",
		"XAudioSetDuckerLevel", "XAudioSetDuckerThreshold", "XAudioSetDuckerAttackTime", "XAudioSetDuckerHoldTime", "XAudioSetDuckerReleaseTime")
	implementAll(noDucking, firstArgumentGets(0),
		"XAudioGetDuckerLevel", "XAudioGetDuckerThreshold", "XAudioGetDuckerAttackTime", "XAudioGetDuckerHoldTime", "XAudioGetDuckerReleaseTime")
}

func firstArgumentGets(value uint32) func(*Thread, struct{ out ptr }) hresult {
	return func(t *Thread, a struct{ out ptr }) hresult {
		t.write32(a.out, value)
		return resultOK
	}
}

func secondArgumentGets(value uint32) func(*Thread, struct{ _, out ptr }) hresult {
	return func(t *Thread, a struct{ _, out ptr }) hresult {
		t.write32(a.out, value)
		return resultOK
	}
}

// audioState is the render driver, which asks each client for a frame in every period.
type audioState struct {
	ticker
	clients [maxAudioClients]audioClient
}

type audioClient struct {
	Callback uint32
	Context  ptr // a word that holds the client's context: the callback gets its address
	Frames   uint64
}

func (s *audioState) client(token opaque) *audioClient {
	if i := token - firstAudioClient; i < maxAudioClients && s.clients[i].Callback != 0 {
		return &s.clients[i]
	}
	return nil
}

func (s *audioState) render(t *Thread) {
	for i := range s.clients {
		if c := s.clients[i]; c.Callback != 0 {
			t.call(c.Callback, uint32(c.Context))
		}
	}
}

func xAudioRegisterRenderDriverClient(t *Thread, a struct{ client, tokenOut ptr }) hresult {
	k, s := t.k, &t.k.io.audio
	if a.client == 0 || t.read32(a.client) == 0 {
		return errorInvalidParameter.hresult()
	}
	for i, c := range s.clients {
		if c.Callback != 0 {
			continue
		}
		context := k.allocate(4)
		if context == 0 {
			break
		}
		t.write32(context, t.read32(a.client+4))
		t.write32(a.tokenOut, firstAudioClient+uint32(i))
		s.clients[i] = audioClient{Callback: t.read32(a.client), Context: context}
		s.start(k, audioPeriod, s.render)
		return resultOK
	}
	return errorOutOfMemory.hresult()
}

func xAudioUnregisterRenderDriverClient(t *Thread, a struct{ token opaque }) hresult {
	s := &t.k.io.audio
	c := s.client(a.token)
	if c == nil {
		return errorInvalidParameter.hresult()
	}
	t.k.deallocate(c.Context)
	if *c = (audioClient{}); s.clients == [maxAudioClients]audioClient{} {
		s.stop(t.k)
	}
	return resultOK
}

func xAudioSubmitRenderDriverFrame(t *Thread, a struct {
	token   opaque
	samples ptr
}) hresult {
	c := t.k.io.audio.client(a.token)
	if c == nil {
		return errorInvalidParameter.hresult()
	}
	c.Frames++
	return resultOK
}
