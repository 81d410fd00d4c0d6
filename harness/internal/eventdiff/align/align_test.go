package align_test

import (
	"math"
	"strings"
	"testing"

	_ "github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/harness/internal/eventdiff/align"
)

// source gives a key for each letter of a text, and counts them.
type source struct {
	text  string
	given *int
}

func (s *source) NextKey() (uint64, bool) {
	if s.text == "" {
		return 0, false
	}
	key := uint64(s.text[0]) * 0x9e3779b97f4a7c15
	s.text, *s.given = s.text[1:], *s.given+1
	return key, true
}

func newAligner() *align.Aligner { return &align.Aligner{Free: func(uint64) bool { return false }} }

func TestTheFewestSitesAreBlamed(t *testing.T) {
	frames := strings.Repeat("abcpp", 10)
	for _, c := range []struct {
		first, second string
		want          [2]int
	}{
		{"x" + frames, frames, [2]int{1, 0}},
		{"x" + frames, "y" + frames, [2]int{1, 1}},
		// Skipping "abc" would meet sooner.
		{frames, strings.Repeat("p", 1000) + frames, [2]int{0, 1000}},
		// A second difference follows at once.
		{"gdghijklmn", "ugddghijklmn", [2]int{0, 1}},
		{"abc", "xyz", [2]int{1, 1}},
	} {
		if got := newAligner().Find(&source{c.first, new(int)}, &source{c.second, new(int)}, math.MaxInt32); got != c.want {
			t.Errorf("%.20s against %.20s: got %v, want %v", c.first, c.second, got, c.want)
		}
	}
}

func TestSequencesThatNeverMeetTakeLinearTime(t *testing.T) {
	const length = 100_000
	first, second, a, given := strings.Repeat("ab", length/2), strings.Repeat("xy", length/2), newAligner(), 0
	for at := range length {
		a.Earn(1)
		a.Find(&source{first[at:], &given}, &source{second[at:], &given}, math.MaxInt32)
	}
	if given > 100*length {
		t.Errorf("%d keys were read", given)
	}
}
