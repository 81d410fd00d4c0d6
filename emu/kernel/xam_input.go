package kernel

const (
	maxUsers = 4
	anyUser  = 0xFF
)

func init() {
	const (
		idle     = "One gamepad is connected, and never pressed."
		noDevice = "No such device is connected."

		statusDeviceNotConnected status = 0xC000009D
	)
	implement(
		partial("XamInputGetState", idle, xamInputGetState),
		partial("XamInputGetCapabilities", idle, xamInputGetCapabilities),
		partial("XamInputGetCapabilitiesEx", idle, xamInputGetCapabilitiesEx),
		partial("XamInputGetKeystroke", idle, xamInputGetKeystroke),
		partial("XamInputGetKeystrokeEx", idle, xamInputGetKeystrokeEx),
		partial("XamInputSetState", "Nothing vibrates.", xamInputSetState),
		partial("XamUserGetDeviceContext", "The context is always 0.", xamUserGetDeviceContext),
		ignored("XamInputSendXenonButtonPress", "There is no guide to open."),
		ignored("XInputdPowerDownDevice", "The gamepad stays on."),

		answers("HidReadKeys", noDevice, statusDeviceNotConnected),
		answers("XInputdFFGetDeviceInfo", noDevice, statusDeviceNotConnected),
		answers("XUsbcamCreate", noDevice, errorSuccess), // titles give up on a failure, and ask for the state next
		answers("XUsbcamDestroy", noDevice, errorSuccess),
		answers("XUsbcamGetState", noDevice, uint32(0)),
		answers("XamVoiceHeadsetPresent", noDevice, uint32(0)),
		answers("XamVoiceIsActiveProcess", noDevice, uint32(0)),
		answers("XamVoiceClose", noDevice, errorSuccess),
		answers("XamVoiceSubmitPacket", noDevice, errorDeviceNotConnected.hresult()),
		answers("MicDeviceRequest", noDevice, statusDeviceNotConnected),
		answers("RmcDeviceRequest", noDevice, statusDeviceNotConnected),
		partial("XamVoiceCreate", noDevice, func(t *Thread, a struct{ _, _, voiceOut ptr }) win32 {
			t.write32(a.voiceOut, 0)
			return errorAccessDenied
		}),
		partial("XamNuiGetDeviceStatus", noDevice, proc(func(t *Thread, a struct{ statusOut ptr }) {
			t.writeStruct(a.statusOut, [6]uint32{})
		})),
	)
}

type inputArgs struct {
	user   uint32
	flags  flags
	buffer ptr
}

// connected says whether the one gamepad answers to a user and to the kinds of device asked for.
func (a inputArgs) connected() win32 {
	const kinds, gamepad, fromAnyUser = 0xFF, 0x01, 1 << 30
	switch {
	case a.flags&kinds != 0 && a.flags&gamepad == 0:
	case a.user == 0 || a.user&anyUser == anyUser || a.flags&fromAnyUser != 0:
		return errorSuccess
	}
	return errorDeviceNotConnected
}

// withBuffer is connected, for a call whose buffer is not optional.
func (a inputArgs) withBuffer() win32 {
	if a.buffer == 0 {
		return errorBadArguments
	}
	return a.connected()
}

// gamepad is XINPUT_GAMEPAD.
type gamepad struct {
	Buttons  uint16
	Triggers [2]uint8
	Sticks   [4]uint16
}

func xamInputGetState(t *Thread, a inputArgs) win32 {
	e := a.connected()
	if e == errorSuccess && a.buffer != 0 {
		t.writeStruct(a.buffer, struct {
			Packet uint32
			gamepad
		}{Packet: 1})
	}
	return e
}

func xamInputGetCapabilities(t *Thread, a inputArgs) win32 {
	const standard, all = 1, 0xFFFF
	e := a.withBuffer()
	if e == errorSuccess {
		t.writeStruct(a.buffer, struct {
			Type, Subtype uint8
			Flags         uint16
			gamepad
			Motors [2]uint16
		}{standard, standard, 0, gamepad{0xF3FF, [2]uint8{0xFF, 0xFF}, [4]uint16{all, all, all, all}}, [2]uint16{all, all}})
	}
	return e
}

func xamInputGetCapabilitiesEx(t *Thread, a struct {
	_, user uint32
	flags   flags
	buffer  ptr
}) win32 {
	return xamInputGetCapabilities(t, inputArgs{a.user, a.flags, a.buffer})
}

func xamInputGetKeystroke(_ *Thread, a inputArgs) win32 {
	if e := a.withBuffer(); e != errorSuccess {
		return e
	}
	return errorEmpty
}

func xamInputGetKeystrokeEx(t *Thread, a struct {
	user   ptr
	flags  flags
	buffer ptr
}) win32 {
	return xamInputGetKeystroke(t, inputArgs{t.read32(a.user), a.flags, a.buffer})
}

func xamInputSetState(_ *Thread, a inputArgs) win32 {
	return inputArgs{user: a.user, buffer: a.buffer}.withBuffer()
}

func xamUserGetDeviceContext(t *Thread, a inputArgs) hresult {
	t.write32(a.buffer, 0)
	return inputArgs{user: a.user}.connected().hresult()
}
