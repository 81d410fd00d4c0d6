package scan

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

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

type plainEvent struct {
	Kind    string
	TID     any
	Payload any
}

func newScanner(in io.Reader) *Scanner {
	return New("log", in, new(Line), func(string) uint8 { return 0 })
}

func readAll(r *Scanner) (events []plainEvent, err error) {
	for {
		err := r.Scan()
		if errors.Is(err, io.EOF) {
			return events, nil
		} else if err != nil {
			return nil, err
		}
		var tid any
		if n, ok := r.current.Number(KeyTID); ok {
			tid = n
		}
		events = append(events, plainEvent{r.current.Shape.Kind, tid, r.current.Any(r.current.Shape.Layout.Tree())})
	}
}

func readText(text string) ([]plainEvent, error) {
	return readAll(newScanner(strings.NewReader(text)))
}

var (
	hexNumber = regexp.MustCompile(`^0[xX][0-9a-fA-F]+$`)
	hexSID    = regexp.MustCompile(`^[0-9a-fA-F]{16}$`)
	// The standard library loses lone surrogates, and the reader leaves huge exponents alone.
	noOracle = regexp.MustCompile(`(?i)\\ud|e[-+0-9]{4}|[0-9a-f.]{190}|"(in|out)"`)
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
type lineReader struct{ *Scanner }

func (r lineReader) read(line string) ([]plainEvent, error) {
	r.in, r.pos, r.whole, r.filled, r.ended, r.line = strings.NewReader(line+"\n"), 0, 0, 0, false, 0
	return readAll(r.Scanner)
}

// complaint leaves out which syntax error was found. Of several in one line,
// the library may name another when it skips a value than when it reads it.
func complaint(err error) string {
	text, _, _ := strings.Cut(fmt.Sprint(err), "malformed JSON")
	return text
}

// check holds a trained reader to one that knows nothing and uses no vector
// instructions, and both to the standard library.
func check(t *testing.T, trained, fresh lineReader, line string) {
	t.Helper()
	fresh.startGrammar(len(line)%2 == 0)
	fresh.vectors = false
	got, err := trained.read(line)
	want, wantErr := fresh.read(line)
	if complaint(err) != complaint(wantErr) || !reflect.DeepEqual(got, want) {
		t.Fatalf("%q: trained, got %v, %v; untrained, got %v, %v", line, got, err, want, wantErr)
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
	normalised := plainEvent{whole["kind"].(string), nil, normalise(whole["payload"], "")}
	if tid, ok := normalise(whole["tid"], "").(uint64); ok {
		normalised.TID = tid
	}
	if !reflect.DeepEqual(got[0], normalised) {
		t.Fatalf("%q: got %#v, want %#v", line, got[0], normalised)
	}
}

func newLineReader() lineReader { return lineReader{newScanner(nil)} }

// Learnt lines are not shown to the JSON library again, so damage to one is the
// likeliest to slip through.
func TestEveryOneByteChange(t *testing.T) {
	trained, fresh := newLineReader(), newLineReader()
	for _, line := range samples {
		for at := range len(line) {
			for _, c := range []string{"", "0", "9", "e", "G", ".", "-", `"`, `\`, ",", ":", "}", "[", " ", "\x1f", "\xff"} {
				if _, err := trained.read(line); err != nil {
					t.Fatal(err)
				}
				check(t, trained, fresh, line[:at]+c+line[at+1:])
			}
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, line := range samples {
		f.Add(line + "\n" + line)
	}
	f.Add(`{"engine":[{[[f[` + "\n" + `{"engine":[{[[[f`)
	trained, fresh := newLineReader(), newLineReader()
	f.Fuzz(func(t *testing.T, text string) {
		trained.startGrammar(false)
		for line := range strings.SplitSeq(text, "\n") {
			check(t, trained, fresh, line)
		}
	})
}

func TestAnyCutOfTheLastLineIsDropped(t *testing.T) {
	for _, line := range samples[1:] {
		line = strings.TrimSpace(line)
		for at := 1; at < len(line); at++ {
			r := newScanner(strings.NewReader(samples[0] + "\n" + line[:at]))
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
	r := newScanner(strings.NewReader(text.String()))
	first := r.grammar
	events, err := readAll(r)
	if err != nil || r.grammar == first || !reflect.DeepEqual(events[lines-1].Payload, map[string]any{fmt.Sprint("k", lines-1): uint64(lines - 1)}) {
		t.Fatalf("got %d events, %v; grammar renewed: %v", len(events), err, r.grammar != first)
	}
}

func TestAByteAtATime(t *testing.T) {
	text := strings.Join(samples, "\n") + "\n"
	want, _ := readText(text)
	got, err := readAll(newScanner(iotest.OneByteReader(strings.NewReader(text))))
	if err != nil || len(got) != len(samples) || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestCapturedMemoryIsText(t *testing.T) {
	events, err := readText(`{"kind":"k","tid":0,"tid_event_idx":0,"payload":{"out":{"a":"0000000000001000","b":"0x10"}}}`)
	want := map[string]any{"out": map[string]any{"a": "0000000000001000", "b": "0x10"}}
	if err != nil || !reflect.DeepEqual(events[0].Payload, want) {
		t.Errorf("got %v, %v", events, err)
	}
}
