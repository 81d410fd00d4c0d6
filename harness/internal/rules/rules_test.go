package rules

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	_ "github.com/xeparity/xeparity/emu/testflags"
)

const sample = `# Known differences.
event kind=kernel.return call=XGet* field=return_value reason: the host's settings

skip call=DbgPrint	Reason: noise, # and not a comment
STATE file=kernel path="objects[event:a b]" reason: x
state class = epsilon reason: y
`

func read(t *testing.T, text string) Set {
	t.Helper()
	set, err := Parse("r", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestMatching(t *testing.T) {
	s := read(t, sample)
	for i, c := range []struct{ got, want int }{
		{s.Event("kernel.return", "XGetLanguage", "payload.return_value"), 0},
		{s.Event("kernel.return", "XGetLanguage", "payload.return_values"), None},
		{s.Event("kernel.return", "NtXGet", "payload.return_value"), None},
		{s.Event("kernel.call", "XGetLanguage", "payload.return_value"), None},
		{s.Event("kernel.call", "DbgPrint", "payload.name"), None},
		{s.Skip("import.call", "DbgPrint"), 1},
		{s.Skip("import.call", "DbgPrintf"), None},
		{s.State("kernel.json", "objects[event:a b].details.signaled", "gamma-kernel-content"), 2},
		{s.State("kernel.json", "objects[event:a]", "gamma-kernel-content"), None},
		{s.State("cpu_state.json", "gpr[1]", "epsilon-host-allocator"), 3},
	} {
		if c.got != c.want {
			t.Errorf("case %d: got rule %d, want %d", i, c.got, c.want)
		}
	}
}

func TestPatterns(t *testing.T) {
	for pattern, want := range map[string]bool{
		"*": true, "a*": true, "*c": true, "a*b*c": true, "**": true, "abc*": true,
		"ab*bc": false, "*b": false, "a?c": false, "a*c*b": false, "ABC": false,
	} {
		if selects(pattern, "abc") != want {
			t.Errorf("%s selects abc: want %v", pattern, want)
		}
	}
}

func TestSavedOnWindows(t *testing.T) {
	if got, want := read(t, "\ufeff"+strings.ReplaceAll(sample, "\n", "\r\n")), read(t, sample); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestErrors(t *testing.T) {
	for line, want := range map[string]string{
		"ignore call=X reason: r":      "starts with",
		"skip call=X":                  "needs a reason",
		"skip call=X reason:":          "needs a reason",
		"skip reason: r":               "needs one of kind=, call=",
		"event call=X reason: r":       "needs field=",
		"skip field=x reason: r":       `found "field=x"`,
		"skip call=X call=Y reason: r": "given twice",
		"skip call= reason: r":         "no value",
		`state path="a reason: r`:      "unclosed quote",
	} {
		_, err := Parse("r", []byte("\n"+line))
		if err == nil || !strings.HasPrefix(err.Error(), "r:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

// What is read can be written, and reads back the same.
func FuzzRead(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		set, err := Parse("r", []byte(text))
		if err != nil {
			return
		}
		var written bytes.Buffer
		if err := set.Write(&written); err != nil {
			t.Fatal(err)
		}
		for i := range set {
			set[i].Line, set[i].Reason = i+1, strings.Join(strings.Fields(set[i].Reason), " ")
		}
		if again := read(t, written.String()); !reflect.DeepEqual(again, set) {
			t.Fatalf("got %#v, want %#v", again, set)
		}
	})
}
