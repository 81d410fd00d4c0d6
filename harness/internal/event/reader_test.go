package event

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	_ "github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// samples each hold one thread's first event.
var samples = []string{
	`{"schema_version":1,"engine":"ours","kind":"kernel.return","tid":1,"tid_event_idx":0,"guest_cycle":123456789,"deterministic":true,"payload":{"name":"NtClose","return_value":10,"status":"0x0000000a"}}`,
	`{"kind":"wait.begin","tid":2,"tid_event_idx":0,"payload":{"ids":["ac8315b371bcf7cb",[]],"timeout_ns":-1,"alertable":false,"x":null}}`,
	` { "payload": { "path": "a\\b\u00e9\ud83d\ude00", "n": [1.50, 2e1, 18446744073709551615] }, "more": {"a": [0]}, "tid_event_idx": 0, "tid": "0x3", "kind": "k" } `,
	`{"kind":"k","tid":4,"tid_event_idx":0,"payload":{"a":{"b":"0x1ffffffffffffffff"},"c":-9223372036854775808}}`,
}

// plain returns an event's payload as maps and lists.
func plain(e *Event, n *Node) any {
	switch n.Form {
	case Scalar:
		return e.Value(n.Slot).Any(e.text)
	case List:
		list := []any{}
		for i := range n.Children {
			list = append(list, plain(e, &n.Children[i]))
		}
		return list
	}
	members := map[string]any{}
	for i := range n.Children {
		members[n.Children[i].Key] = plain(e, &n.Children[i])
	}
	return members
}

type plainEvent struct {
	Kind    string
	TID     uint32
	Payload any
}

func readAll(r *Reader) (events []plainEvent, err error) {
	for {
		e, err := r.Next()
		if errors.Is(err, io.EOF) {
			return events, nil
		} else if err != nil {
			return nil, err
		}
		events = append(events, plainEvent{e.Shape.Kind, e.TID, plain(e, e.Shape.Layout.Tree())})
	}
}

func readText(text string) ([]plainEvent, error) {
	return readAll(NewReader("log", strings.NewReader(text)))
}

var (
	hexNumber = regexp.MustCompile(`^0[xX][0-9a-fA-F]+$`)
	hexSID    = regexp.MustCompile(`^[0-9a-fA-F]{16}$`)
	// The standard library loses lone surrogates, and the reader leaves huge exponents alone.
	noOracle = regexp.MustCompile(`(?i)\\ud|e[-+0-9]{4}|[0-9a-f.]{190}`)
)

// normalise applies the format's rules to what the standard library decoded.
func normalise(v any, key string) any {
	switch v := v.(type) {
	case map[string]any:
		for key := range v {
			v[key] = normalise(v[key], key)
		}
	case []any:
		for i := range v {
			v[i] = normalise(v[i], key)
		}
	case json.Number:
		return exactly(string(v))
	case string:
		if hexNumber.MatchString(v) && !holdsText(key) {
			return exactly(v)
		} else if hexSID.MatchString(v) && !holdsText(key) {
			return sid.ID(exactly("0x" + v).(uint64))
		}
	}
	return v
}

func exactly(number string) any {
	r, _ := new(big.Rat).SetString(number)
	switch places, _ := r.FloatPrec(); {
	case r.IsInt() && r.Num().IsUint64():
		return r.Num().Uint64()
	case r.IsInt() && r.Num().IsInt64():
		return r.Num().Int64()
	default:
		return Decimal(r.FloatString(places))
	}
}

// lineReader reads one line after another, each as a log of its own, and keeps
// what it has learnt.
type lineReader struct{ *Reader }

func (r lineReader) read(line string) ([]plainEvent, error) {
	r.in, r.pos, r.whole, r.filled, r.ended, r.line, r.sequence = strings.NewReader(line+"\n"), 0, 0, 0, false, 0, sequence{}
	return readAll(r.Reader)
}

// complaint leaves out which syntax error was found. Of several in one line,
// the library may name another when it skips a value than when it reads it.
func complaint(err error) string {
	text, _, _ := strings.Cut(fmt.Sprint(err), "malformed JSON")
	return text
}

// check holds a taught reader to one that knows nothing and uses no vector
// instructions, and both to the standard library.
func check(t *testing.T, taught, fresh lineReader, line string) {
	t.Helper()
	fresh.startGrammar(len(line)%2 == 0)
	fresh.vectors = false
	got, err := taught.read(line)
	want, wantErr := fresh.read(line)
	if complaint(err) != complaint(wantErr) || !reflect.DeepEqual(got, want) {
		t.Fatalf("%q: taught, got %v, %v; untaught, got %v, %v", line, got, err, want, wantErr)
	}
	valid := json.Valid([]byte(line))
	if err != nil {
		if message := err.Error(); strings.Contains(message, "internal error:") || valid && strings.Contains(message, "1: malformed") {
			t.Fatalf("%q: %v", line, err)
		}
		return
	}
	if !valid && !isBlank([]byte(line)) {
		t.Fatalf("%q is malformed, yet was read", line)
	}
	if len(got) == 0 || !utf8.ValidString(line) || noOracle.MatchString(line) {
		return
	}
	var whole map[string]any
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.UseNumber()
	if err := decoder.Decode(&whole); err != nil {
		t.Fatal(err)
	}
	normalised := plainEvent{whole["kind"].(string), uint32(normalise(whole["tid"], "").(uint64)), normalise(whole["payload"], "")}
	if !reflect.DeepEqual(got[0], normalised) {
		t.Fatalf("%q: got %#v, want %#v", line, got[0], normalised)
	}
}

func newLineReader() lineReader { return lineReader{NewReader("log", nil)} }

// Learnt lines are not shown to the JSON library again, so damage to one is the
// likeliest to slip through.
func TestEveryOneByteChange(t *testing.T) {
	taught, fresh := newLineReader(), newLineReader()
	for _, line := range samples {
		for at := range len(line) {
			for _, c := range []string{"", "0", "9", "e", "G", ".", "-", `"`, `\`, ",", ":", "}", "[", " ", "\x1f", "\xff"} {
				if _, err := taught.read(line); err != nil {
					t.Fatal(err)
				}
				check(t, taught, fresh, line[:at]+c+line[at+1:])
			}
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, line := range samples {
		f.Add(line + "\n" + line)
	}
	f.Add(`{"engine":[{[[f[` + "\n" + `{"engine":[{[[[f`)
	taught, fresh := newLineReader(), newLineReader()
	f.Fuzz(func(t *testing.T, text string) {
		taught.startGrammar(false)
		for line := range strings.SplitSeq(text, "\n") {
			check(t, taught, fresh, line)
		}
	})
}

func TestAnyCutOfTheLastLineIsDropped(t *testing.T) {
	for _, line := range samples[1:] {
		line = strings.TrimSpace(line)
		for at := 1; at < len(line); at++ {
			r := NewReader("log", strings.NewReader(samples[0]+"\n"+line[:at]))
			if events, err := readAll(r); err != nil || len(events) != 1 || r.CutLine() != 2 {
				t.Fatalf("%q: got %d events, cut line %d, %v", line[:at], len(events), r.CutLine(), err)
			}
		}
	}
}

func TestTextKeepsItsBytes(t *testing.T) {
	for spelled, want := range map[string]string{
		"\xff\xfe": "\xff\xfe", `\udc80`: "\xed\xb2\x80", `\ud83d\ude00`: "😀", `\ud83dx\n`: "\xed\xa0\xbdx\n",
	} {
		events, err := readText(`{"kind":"k","tid":0,"tid_event_idx":0,"payload":{"s":"` + spelled + `"}}`)
		if err != nil || events[0].Payload.(map[string]any)["s"] != want {
			t.Errorf("%q: got %v, %v", spelled, events, err)
		}
	}
}

func TestLimits(t *testing.T) {
	line := func(value string) string {
		return `{"kind":"k","tid":0,"tid_event_idx":0,"payload":{"v":` + value + "}}\n"
	}
	if _, err := readText(line(`"` + strings.Repeat("a", MaxLine-len(line(`""`))) + `"`)); err != nil {
		t.Error(err)
	}
	for want, value := range map[string]string{
		"longer than": `"` + strings.Repeat("a", MaxLine) + `"`,
		"values":      "[" + strings.Repeat("0,", MaxValues) + "0]",
		"nested":      strings.Repeat("[", MaxPath) + strings.Repeat("]", MaxPath),
	} {
		if _, err := readText(line(value)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// A log whose every line has a new form must not grow the grammar without end.
func TestGrammarIsBounded(t *testing.T) {
	var text strings.Builder
	const lines = maxGrammar / overhead / 2
	for i := range lines {
		fmt.Fprintf(&text, `{"kind":"k","tid":0,"tid_event_idx":%d,"payload":{"k%[1]d":%[1]d}}`+"\n", i)
	}
	r := NewReader("log", strings.NewReader(text.String()))
	first := r.grammar
	events, err := readAll(r)
	if err != nil || r.grammar == first || !reflect.DeepEqual(events[lines-1].Payload, map[string]any{fmt.Sprint("k", lines-1): uint64(lines - 1)}) {
		t.Fatalf("got %d events, %v; grammar renewed: %v", len(events), err, r.grammar != first)
	}
}

func TestEncodings(t *testing.T) {
	text := strings.Join(samples, "\n") + "\n"
	want, _ := readText(text)
	if got, err := readAll(NewReader("log", iotest.OneByteReader(strings.NewReader(text)))); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("a byte at a time: got %v, %v", got, err)
	}
	windows := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(windows)
	var gzipped bytes.Buffer
	z := gzip.NewWriter(&gzipped)
	if _, err := io.WriteString(z, windows); err != nil || z.Close() != nil {
		t.Fatal(err)
	}
	zstandard := zstd.EncodeTo(nil, []byte(text))

	open := func(content string) ([]plainEvent, error) {
		path := filepath.Join(t.TempDir(), "log")
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		f, err := Open(t.Context(), path, nil)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		return readAll(f.Reader)
	}
	for name, content := range map[string]string{"CRLF and BOM": windows, "UTF-16": utf16, "gzip": gzipped.String(), "zstd": string(zstandard)} {
		if got, err := open(content); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	for name, content := range map[string][]byte{"gzip": gzipped.Bytes(), "zstd": zstandard} {
		for _, size := range []int{5, len(content) / 2, len(content) - 1} {
			if _, err := open(string(content[:size])); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("%s cut to %d bytes: got %v", name, size, err)
			}
		}
	}
}
