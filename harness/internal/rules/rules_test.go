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
		{s.First(s.Field("kernel.return", "XGetLanguage", "payload.return_value"), new(Place)), 0},
		{s.First(s.Field("kernel.return", "XGetLanguage", "payload.return_values"), new(Place)), None},
		{s.First(s.Field("kernel.return", "NtXGet", "payload.return_value"), new(Place)), None},
		{s.First(s.Field("kernel.call", "XGetLanguage", "payload.return_value"), new(Place)), None},
		{s.First(s.Field("kernel.call", "DbgPrint", "payload.name"), new(Place)), None},
		{s.First(s.Skip("import.call", "DbgPrint"), new(Place)), 1},
		{s.First(s.Skip("import.call", "DbgPrintf"), new(Place)), None},
		{s.State("kernel.json", "objects[event:a b].details.signaled", "gamma-kernel-content"), 2},
		{s.State("kernel.json", "objects[event:a]", "gamma-kernel-content"), None},
		{s.State("cpu_state.json", "gpr[1]", "epsilon-host-allocator"), 3},
	} {
		if c.got != c.want {
			t.Errorf("case %d: got rule %d, want %d", i, c.got, c.want)
		}
	}
}

func TestPlaces(t *testing.T) {
	at := Place{
		Threads: [2]*uint32{new(uint32(6)), new(uint32(1))}, Site: 0x82001040,
		Values: func() (canary, ours any) { return []any{"a b", uint64(1)}, uint64(0xffffffffc0000011) },
	}
	for selectors, want := range map[string]bool{
		"thread=6": true, "thread=ours:1": true, "thread=1": false, "thread=ours:6": false,
		"site=0X82001040": true, "site=0x82001044": false,
		"canary=1 ours=0xC0000011": true, "canary=a*": true, "canary=0": false, "ours=0x1c0000011": false, "ours=null": false,
	} {
		s := read(t, "event field=result "+selectors+" reason: r")
		if got := s.First(s.Field("kernel.return", "X", "payload.status", "result"), &at) == 0; got != want {
			t.Errorf("%s: got %v", selectors, got)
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
		"ignore call=X reason: r":               "starts with",
		"skip site=main reason: r":              "site= is an address",
		"skip thread=ours reason: r":            "thread= is canary's tid",
		"event finding=hang reason: r":          "finding= is one of",
		"event finding=stall field=x reason: r": "goes with none",
		"skip call=X":                           "needs a reason",
		"skip call=X reason:":                   "needs a reason",
		"skip reason: r":                        "needs one of kind=, call=",
		"event call=X reason: r":                "needs field=",
		"skip field=x reason: r":                `found "field=x"`,
		"skip call=X call=Y reason: r":          "given twice",
		"skip call= reason: r":                  "no value",
		`state path="a reason: r`:               "unclosed quote",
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
