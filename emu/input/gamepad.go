package input

import (
	"math"
	"strings"
)

// Gamepad is XINPUT_GAMEPAD.
type Gamepad struct {
	Buttons  uint16
	Triggers [2]uint8
	Sticks   [4]int16 // left x and y, then right
}

// Keystroke is XINPUT_KEYSTROKE.
type Keystroke struct {
	Key, Character, Flags uint16
	User, HIDCode         uint8
}

// A keystroke's flags.
const (
	keyDown = 1
	keyUp   = 2
)

// control is a button, a trigger or a direction of a stick.
type control struct {
	name string
	key  uint16 // its VK_PAD_ code
	Gamepad
}

const far = math.MaxInt16

var controls = [...]control{
	{"a", 0x5800, Gamepad{Buttons: 0x1000}},
	{"b", 0x5801, Gamepad{Buttons: 0x2000}},
	{"x", 0x5802, Gamepad{Buttons: 0x4000}},
	{"y", 0x5803, Gamepad{Buttons: 0x8000}},
	{"start", 0x5814, Gamepad{Buttons: 0x0010}},
	{"back", 0x5815, Gamepad{Buttons: 0x0020}},
	{"up", 0x5810, Gamepad{Buttons: 0x0001}},
	{"down", 0x5811, Gamepad{Buttons: 0x0002}},
	{"left", 0x5812, Gamepad{Buttons: 0x0004}},
	{"right", 0x5813, Gamepad{Buttons: 0x0008}},
	{"lb", 0x5805, Gamepad{Buttons: 0x0100}},
	{"rb", 0x5804, Gamepad{Buttons: 0x0200}},
	{"lt", 0x5806, Gamepad{Triggers: [2]uint8{0: math.MaxUint8}}},
	{"rt", 0x5807, Gamepad{Triggers: [2]uint8{1: math.MaxUint8}}},
	{"ls", 0x5816, Gamepad{Buttons: 0x0040}},
	{"rs", 0x5817, Gamepad{Buttons: 0x0080}},
	{"ls-up", 0x5820, Gamepad{Sticks: [4]int16{1: far}}},
	{"ls-down", 0x5821, Gamepad{Sticks: [4]int16{1: -far}}},
	{"ls-left", 0x5823, Gamepad{Sticks: [4]int16{0: -far}}},
	{"ls-right", 0x5822, Gamepad{Sticks: [4]int16{0: far}}},
	{"rs-up", 0x5830, Gamepad{Sticks: [4]int16{3: far}}},
	{"rs-down", 0x5831, Gamepad{Sticks: [4]int16{3: -far}}},
	{"rs-left", 0x5833, Gamepad{Sticks: [4]int16{2: -far}}},
	{"rs-right", 0x5832, Gamepad{Sticks: [4]int16{2: far}}},
}

func controlNames() string {
	names := make([]string, len(controls))
	for i, c := range controls {
		names[i] = c.name
	}
	return strings.Join(names, " ")
}

// controlSet has a bit for each of controls.
type controlSet uint32

func (set controlSet) gamepad() (pad Gamepad) {
	for i, c := range controls {
		if set&(1<<i) == 0 {
			continue
		}
		pad.Buttons |= c.Buttons
		for side, pull := range c.Triggers {
			pad.Triggers[side] |= pull
		}
		for axis, tilt := range c.Sticks {
			pad.Sticks[axis] += tilt
		}
	}
	return pad
}
