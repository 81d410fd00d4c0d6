package input

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"time"
)

// idleFrame is what stands for a frame in the length of a press while a title presents none.
const idleFrame = time.Second / 10

// Player is one machine's place in a script. It moves on only when the title
// looks, so no press is missed, however seldom that is.
type Player struct {
	moves, answers []line

	held, reported controlSet // now, and as keystrokes have told it
	state          [16]byte
	changes        uint32
	pressing       bool   // the first of moves is a press that has begun
	wait           uint64 // frames until the next change

	// When wait was last counted down.
	frame uint64
	time  time.Duration
}

// Play starts a script from its beginning.
func (s *Script) Play() *Player {
	p := new(Player)
	if s != nil {
		p.moves, p.answers = s.moves, s.answers
	}
	p.encodeState()
	return p
}

// Advance does what is due once a title has presented so many frames, and run for so long.
func (p *Player) Advance(frame uint64, now time.Duration) {
	passed := frame - p.frame
	if passed == 0 {
		passed = uint64((now - p.time) / idleFrame)
	}
	if passed > 0 {
		p.frame, p.time, p.wait = frame, now, p.wait-min(p.wait, passed)
	}
	for len(p.moves) > 0 && p.wait == 0 && p.moves[0].frame <= frame {
		p.move()
		p.time = now
	}
}

func (p *Player) move() {
	l := p.moves[0]
	if l.Action == release || p.pressing {
		p.held &^= l.controls
	} else {
		p.held |= l.controls
	}
	p.changes++
	p.encodeState()
	if l.Action == press && !p.pressing {
		p.pressing, p.wait = true, l.length
		return
	}
	p.moves = p.moves[1:]
	// Holds and releases that share a frame are one change. Any other lasts a frame at least.
	if p.pressing || len(p.moves) > 0 && p.moves[0].frame != l.frame {
		p.pressing, p.wait = false, 1
	}
}

// State returns XINPUT_STATE, until the next Advance: a number that changes
// whenever the gamepad does, then the Gamepad.
func (p *Player) State() []byte { return p.state[:] }

// encodeState is done for each change, since titles ask millions of times.
func (p *Player) encodeState() {
	binary.BigEndian.PutUint32(p.state[:], 1+p.changes)
	_, _ = binary.Encode(p.state[4:], binary.BigEndian, p.held.gamepad()) // it fits
}

// Keystroke returns a change of the gamepad that it has not returned yet, if there is one.
func (p *Player) Keystroke() (Keystroke, bool) {
	changed := p.held ^ p.reported
	if changed == 0 {
		return Keystroke{}, false
	}
	i := bits.TrailingZeros32(uint32(changed))
	p.reported ^= 1 << i
	stroke := Keystroke{Key: controls[i].key, Flags: keyUp}
	if p.held&(1<<i) != 0 {
		stroke.Flags = keyDown
	}
	return stroke, true
}

// Answer takes the script's next answer, if it is due and is one of those that a
// dialog accepts. Otherwise it returns the zero Answer.
func (p *Player) Answer(frame uint64, accepted ...Action) (a Answer) {
	if len(p.answers) > 0 && p.answers[0].frame <= frame && slices.Contains(accepted, p.answers[0].Action) {
		a, p.answers = p.answers[0].Answer, p.answers[1:]
	}
	return a
}

// Unplayed returns where the first move and the first answer are that the title has not taken.
func (p *Player) Unplayed() (where []string) {
	moves := p.moves
	if p.pressing {
		moves = moves[1:]
	}
	for _, lines := range [...][]line{moves, p.answers} {
		if len(lines) > 0 {
			where = append(where, lines[0].Where)
		}
	}
	return where
}

// String describes what the player has done to the gamepad, and is "" if that is nothing.
func (p *Player) String() string {
	if p.changes == 0 {
		return ""
	}
	return fmt.Sprint(p.changes, p.held, p.reported)
}
