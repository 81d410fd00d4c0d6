package term

import (
	"testing"

	_ "github.com/xeparity/xeparity/emu/testflags"
)

func TestTextStaysText(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Plain("a\x1b[2J\n\u202e\x9b\xff é\"\\"), `a\x1b[2J\n\u202e\x9b\xff é"\`},
		{Lines("a\tb\r\nc"), "a\tb\\r\nc"},
	} {
		if c.got != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
}
