package snapshot_test

import (
	"encoding/json"
	"strings"
	"testing"

	_ "github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/emu/textfile"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

func TestIntegersKeepEveryBit(t *testing.T) {
	for literal, want := range map[string]string{
		`9007199254740993`:                      "20000000000001",
		`18446744073709551615`:                  "ffffffffffffffff",
		`-1`:                                    "ffffffffffffffff",
		`18446744073709551616`:                  "10000000000000000",
		`4096.0`:                                "1000",
		`"0X000000000000000000000000000000AbC"`: "abc",
		`"0x0"`:                                 "0",
		`4096.5`:                                "",
		`4096.0e1`:                              "",
		`-18446744073709551615`:                 "",
		`"0x"`:                                  "",
		`"0x1g"`:                                "",
		`"10"`:                                  "",
	} {
		v, err := snapshot.Parse([]byte(`{"n":` + literal + `}`))
		if err != nil {
			t.Fatal(err)
		}
		if got, ok := v.Get("n").Hex(); ok != (want != "") || ok && got != want {
			t.Errorf("%s is %q, %v; want %q", literal, got, ok, want)
		}
	}
}

func TestBadStringsStayDistinct(t *testing.T) {
	v, err := snapshot.Parse([]byte("{\"s\":[\"\xfe\",\"\xff\",\"\\ud800\",\"\\ud801\",\"\\n\xfe\",\"\\n\xff\"]}"))
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, s := range v.Get("s").Items() {
		seen[s.Text()] = true
	}
	if len(seen) != 6 {
		t.Errorf("six strings were read as %v", seen)
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "1: the file ends too soon",
		"{\n\"a\": [1,\n":           "3: the file ends too soon",
		"{\r\n\"a\":1,\r\n\"a\":2}": "3: duplicate",
		"[]":                        "1: the file holds a list",
		"{}\n{}":                    "2: there is more",
		`{"a":` + strings.Repeat("[", snapshot.MaxDepth): "1: values nest",
	} {
		if _, err := snapshot.Parse([]byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// The reader accepts nothing that the standard library refuses.
func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"files":{"cpu_state.json":"00","x.bin":1}}`), []byte("\ufeff{\"schema_version\":\"0x1\",\r\n\"a\":[-1.0,null,true,{\"\\u00e9\":\"\\n\"}]}"))
	f.Fuzz(func(t *testing.T, manifest, cpu []byte) {
		tree, err := snapshot.Encoded{snapshot.ManifestFile: manifest, snapshot.CPUFile: cpu}.Tree()
		if err != nil {
			return
		}
		if !json.Valid(textfile.Clean(cpu)) {
			t.Fatal("accepted malformed JSON")
		}
		if text := tree.Files[snapshot.CPUFile].AppendJSON(nil, 8*len(cpu)); !json.Valid(text) {
			t.Fatalf("wrote %s", text)
		}
	})
}
