package input

import (
	"strings"
	"testing"
	"time"

	_ "github.com/xeparity/xeparity/emu/testflags"
)

func TestWrongLinesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"press a":         `starts with the number of a frame, not "press"`,
		"-1 press a":      "starts with the number of a frame",
		"1":               `"" is not press`,
		"1 press":         "press takes buttons",
		"1 press for 2":   "press takes buttons",
		"1 press a for 0": "a number of frames",
		"1 hold a for 2":  `"for" is not one of the buttons`,
		"1 answer yes":    "the number of a button",
		"1 answer 1 2":    "the number of a button",
		"1 type bare":     "double quotes",
		`1 type "a" b`:    "double quotes",
		"1 cancel it":     "nothing more",
	} {
		_, err := Parse("s", "\n"+text)
		if err == nil || !strings.HasPrefix(err.Error(), "s:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

// However seldom a title looks, it sees each press and the gap after it.
func TestNoPressIsMissed(t *testing.T) {
	script, err := Parse("s", "9 press a for 1\n1 press a\n2 hold a\n3 release a")
	if err != nil {
		t.Fatal(err)
	}
	for _, stride := range []uint64{1, 2, 3, 100} {
		p, presses, wasDown := script.Play(), 0, false
		for look := range uint64(20) {
			p.Advance(look*stride, time.Duration(look*stride)*time.Second/60)
			down := p.State()[4] != 0
			if down && !wasDown {
				presses++
			}
			wasDown = down
		}
		if presses != 3 || wasDown || p.Unplayed() != nil {
			t.Errorf("looking every %d frames: %d presses, down at the end %t", stride, presses, wasDown)
		}
	}
}

// FuzzParse checks that any script that is accepted can be played to its end.
func FuzzParse(f *testing.F) {
	f.Add("1 press a b for 2 # c\n2 hold lt\n0 type \"x\"\n3 answer 1\n4 cancel")
	f.Fuzz(func(t *testing.T, text string) {
		script, err := Parse("s", text)
		if err != nil {
			return
		}
		p := script.Play()
		for look := range 2 * len(script.moves) {
			p.wait = 0 // a press may last for ages
			p.Advance(1<<64-1, time.Duration(look))
		}
		for range script.answers {
			p.Answer(1<<64-1, Choose, Type, Cancel)
		}
		if left := p.Unplayed(); left != nil {
			t.Errorf("%v is never played", left)
		}
	})
}
