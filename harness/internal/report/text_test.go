package report

import (
	"testing"

	_ "github.com/xeparity/xeparity/emu/testflags"
)

func TestTextStaysText(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Code("a`b``c"), "```a`b``c```"},
		{Code("`"), "`` ` ``"},
		{Cell("a|b\n"), "`a\\|b\\n`"},
		{Prose("<b>_x_ a_b [y](http://z) &lt;"), `\<b\>\_x\_ a_b \[y\](http\://z) \&lt;`},
	} {
		if c.got != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
}
