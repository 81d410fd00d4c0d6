package xam

import (
	"time"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/console"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/input"
	"github.com/xeparity/xeparity/emu/kernel"
)

const (
	maxUsers = 4
	anyUser  = 0xFF
)

func addInput(table *kernel.Table) {
	const (
		onePad   = "One gamepad is connected, which only --input presses."
		noDevice = "No such device is connected."
	)
	table.Add(
		row.Partial("XamInputGetState", onePad, xamInputGetState),
		row.Partial("XamInputGetCapabilities", onePad, xamInputGetCapabilities),
		row.Partial("XamInputGetCapabilitiesEx", onePad, xamInputGetCapabilitiesEx),
		row.Partial("XamInputGetKeystroke", onePad, xamInputGetKeystroke),
		row.Partial("XamInputGetKeystrokeEx", onePad, xamInputGetKeystrokeEx),
		row.Partial("XamInputSetState", "Nothing vibrates.", xamInputSetState),
		row.Partial("XamUserGetDeviceContext", "The context is always 0.", xamUserGetDeviceContext),
		row.Ignored("XamInputSendXenonButtonPress", "There is no guide to open."),
		row.Ignored("XInputdPowerDownDevice", "The gamepad stays on."),

		row.Answers("HidReadKeys", noDevice, abi.StatusDeviceNotConnected),
		row.Answers("XInputdFFGetDeviceInfo", noDevice, abi.StatusDeviceNotConnected),
		row.Answers("XUsbcamCreate", noDevice, abi.ErrorSuccess), // titles give up on a failure, and ask for the state next
		row.Answers("XUsbcamDestroy", noDevice, abi.ErrorSuccess),
		row.Answers("XUsbcamGetState", noDevice, uint32(0)),
		row.Answers("XamVoiceHeadsetPresent", noDevice, uint32(0)),
		row.Answers("XamVoiceIsActiveProcess", noDevice, uint32(0)),
		row.Answers("XamVoiceClose", noDevice, abi.ErrorSuccess),
		row.Answers("XamVoiceSubmitPacket", noDevice, abi.ErrorDeviceNotConnected.HResult()),
		row.Answers("MicDeviceRequest", noDevice, abi.StatusDeviceNotConnected),
		row.Answers("RmcDeviceRequest", noDevice, abi.StatusDeviceNotConnected),
		row.Partial("XamVoiceCreate", noDevice, func(t *kernel.Thread, a struct{ _, _, voiceOut abi.Ptr }) abi.Win32 {
			t.Write32(a.voiceOut, 0)
			return abi.ErrorAccessDenied
		}),
	)
}

type inputArgs struct {
	user   uint32
	flags  abi.Flags
	buffer abi.Ptr
}

// connected says whether the one gamepad answers to a user and to the kinds of device asked for.
func (a inputArgs) connected(t *kernel.Thread) abi.Win32 {
	const kinds, gamepad, fromAnyUser = 0xFF, 0x01, 1 << 30
	switch {
	case a.flags&kinds != 0 && a.flags&gamepad == 0:
	case a.user != 0 && a.user&anyUser != anyUser && a.flags&fromAnyUser == 0:
	case !console.Of(t.Kernel()).NoPad:
		return abi.ErrorSuccess
	}
	return abi.ErrorDeviceNotConnected
}

// withBuffer is connected, for a call whose buffer is not optional.
func (a inputArgs) withBuffer(t *kernel.Thread) abi.Win32 {
	if a.buffer == 0 {
		return abi.ErrorBadArguments
	}
	return a.connected(t)
}

// look returns the player, who has done all that the script says until now.
func look(k *kernel.Kernel) *input.Player {
	const systemTimeUnit = 100 * time.Nanosecond
	p := Player(k)
	p.Advance(k.Counts().Swaps, time.Duration(k.SystemTime()-kernel.BootTime)*systemTimeUnit)
	return p
}

// xamInputGetState clears the buffer when there is no gamepad: titles read it whatever the result.
func xamInputGetState(t *kernel.Thread, a inputArgs) abi.Win32 {
	e := a.connected(t)
	switch {
	case a.buffer == 0:
	case e == abi.ErrorSuccess:
		t.WriteBytes(a.buffer, look(t.Kernel()).State())
	default:
		t.Write64(a.buffer, 0)
		t.Write64(a.buffer+8, 0)
	}
	return e
}

func xamInputGetCapabilities(t *kernel.Thread, a inputArgs) abi.Win32 {
	const standard, all, size = 1, 0xFFFF, 20
	e := a.withBuffer(t)
	if e == abi.ErrorSuccess {
		t.WriteStruct(a.buffer, struct {
			Type, Subtype uint8
			Flags         uint16
			Pad           input.Gamepad
			Motors        [2]uint16
		}{standard, standard, 0, input.Gamepad{Buttons: 0xF3FF, Triggers: [2]uint8{0xFF, 0xFF}, Sticks: [4]int16{-1, -1, -1, -1}}, [2]uint16{all, all}})
	} else if a.buffer != 0 {
		t.WriteBytes(a.buffer, make([]byte, size))
	}
	return e
}

func xamInputGetCapabilitiesEx(t *kernel.Thread, a struct {
	version, user uint32
	flags         abi.Flags
	buffer        abi.Ptr
}) abi.Win32 {
	if a.version > 1 {
		return abi.ErrorNotSupported
	}
	return xamInputGetCapabilities(t, inputArgs{a.user, a.flags, a.buffer})
}

func xamInputGetKeystroke(t *kernel.Thread, a inputArgs) abi.Win32 {
	if e := a.withBuffer(t); e != abi.ErrorSuccess {
		return e
	}
	stroke, ok := look(t.Kernel()).Keystroke()
	if !ok {
		return abi.ErrorEmpty
	}
	t.WriteStruct(a.buffer, stroke)
	return abi.ErrorSuccess
}

func xamInputGetKeystrokeEx(t *kernel.Thread, a struct {
	user   abi.Ptr
	flags  abi.Flags
	buffer abi.Ptr
}) abi.Win32 {
	e := xamInputGetKeystroke(t, inputArgs{t.Read32(a.user), a.flags, a.buffer})
	if e == abi.ErrorSuccess {
		t.Write32(a.user, 0) // who it was, if any user would do
	}
	return e
}

func xamInputSetState(t *kernel.Thread, a inputArgs) abi.Win32 {
	if a.user >= maxUsers {
		return abi.Win32(abi.ErrorDeviceNotConnected.HResult())
	}
	return inputArgs{user: a.user, buffer: a.buffer}.withBuffer(t)
}

func xamUserGetDeviceContext(t *kernel.Thread, a inputArgs) abi.HResult {
	t.Write32(a.buffer, 0)
	if a.user&anyUser != anyUser && checkUser(t, a.user) != abi.ErrorSuccess {
		return abi.ErrorDeviceNotConnected.HResult()
	}
	return abi.ResultOK
}
