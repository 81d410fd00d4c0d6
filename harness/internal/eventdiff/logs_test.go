package eventdiff

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	_ "github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// plainLog is a log held in memory: each tid's events, in order.
type plainLog map[uint32][]plainEvent

// plainEvent's payload holds nil, bool, uint64, string, sid.ID, []any and fields.
type plainEvent struct {
	kind    string
	payload fields
}

type fields = map[string]any

func sortedKeys[K uint32 | string, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// transform returns a deep copy of v in which each scalar has been through f.
func transform(v any, path string, f func(path string, scalar any) any) any {
	switch v := v.(type) {
	case fields:
		members := fields{}
		for _, key := range sortedKeys(v) {
			members[key] = transform(v[key], path+"."+key, f)
		}
		return members
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = transform(v[i], fmt.Sprintf("%s[%d]", path, i), f)
		}
		return list
	}
	return f(path, v)
}

func (e plainEvent) with(f func(path string, scalar any) any) plainEvent {
	return plainEvent{e.kind, transform(e.payload, payloadField, f).(fields)}
}

// edited returns the log with one thread's events from..to replaced.
func (l plainLog) edited(tid uint32, from, to int, events ...plainEvent) plainLog {
	edited := maps.Clone(l)
	if edited[tid] = slices.Concat(l[tid][:from], events, l[tid][to:]); len(edited[tid]) == 0 {
		delete(edited, tid)
	}
	return edited
}

// drawRand draws a source for the many choices that need no shrinking.
func drawRand(t *rapid.T) *rand.Rand { return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)) }

// write interleaves the threads at random, and spells the lines in one of the
// ways that engines do.
func (l plainLog) write(r *rand.Rand) []byte {
	s := speller{r: r, shuffled: r.IntN(3) == 0, space: strings.Repeat(" ", r.IntN(2))}
	tids, next, stickiness := sortedKeys(l), map[uint32]int{}, 1+r.IntN(30)
	for at := 0; len(tids) > 0; {
		if at >= len(tids) || r.IntN(stickiness) == 0 {
			at = r.IntN(len(tids))
		}
		tid := tids[at]
		e := l[tid][next[tid]]
		s.value(fields{"kind": e.kind, "tid": uint64(tid), "tid_event_idx": uint64(next[tid]), "host_ns": r.Uint64(), "payload": e.payload})
		s.WriteString([]string{"\n", "\n", "\n", "\r\n", "\n\n"}[r.IntN(5)])
		if next[tid]++; next[tid] == len(l[tid]) {
			tids = slices.Delete(tids, at, at+1)
		}
	}
	return s.Bytes()
}

var textKey = regexp.MustCompile(`name$|path|^module$`)

type speller struct {
	bytes.Buffer
	r        *rand.Rand
	shuffled bool
	space    string
}

func (s *speller) value(v any) {
	switch v := v.(type) {
	case fields:
		keys := sortedKeys(v)
		if s.shuffled {
			s.r.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		}
		s.each("{}", len(keys), func(i int) {
			s.WriteString(`"` + keys[i] + `":` + s.space)
			// Under a name or a path a string is text, so a number has only one spelling there.
			if n, ok := v[keys[i]].(uint64); ok && textKey.MatchString(keys[i]) {
				fmt.Fprint(s, n)
			} else {
				s.value(v[keys[i]])
			}
		})
	case []any:
		s.each("[]", len(v), func(i int) { s.value(v[i]) })
	case uint64:
		fmt.Fprintf(s, []string{"%d", "%d", `"0x%x"`, `"0x%08X"`, `"0x%020x"`}[s.r.IntN(5)], v)
	case sid.ID:
		fmt.Fprintf(s, []string{`"%016x"`, `"%016X"`}[s.r.IntN(2)], uint64(v))
	default:
		text, _ := json.Marshal(v)
		s.Write(text)
	}
}

func (s *speller) each(brackets string, n int, write func(int)) {
	s.WriteByte(brackets[0])
	for i := range n {
		if i > 0 {
			s.WriteString("," + s.space)
		}
		write(i)
	}
	s.WriteByte(brackets[1])
}

// parsePlain reads a log that our own machine wrote.
func parsePlain(t *rapid.T, text []byte) plainLog {
	l := plainLog{}
	lines := json.NewDecoder(bytes.NewReader(text))
	lines.UseNumber()
	for lines.More() {
		var line struct {
			Kind    string
			TID     uint32
			Payload fields
		}
		if err := lines.Decode(&line); err != nil {
			t.Fatal(err)
		}
		if line.Kind != event.KindHeader {
			l[line.TID] = append(l[line.TID], plainEvent{line.Kind, line.Payload}.with(decodeScalar))
		}
	}
	return l
}

func isCaptured(path string) bool {
	return strings.HasPrefix(path, "payload.in.") || strings.HasPrefix(path, "payload.out.")
}

func decodeScalar(path string, v any) any {
	if isCaptured(path) {
		return v
	}
	text := fmt.Sprint(v)
	if id, err := strconv.ParseUint(text, 16, 64); err == nil && v == any(text) && len(text) == sid.Digits {
		return sid.ID(id)
	} else if n, err := strconv.ParseUint(text, 0, 64); err == nil {
		return n
	} else if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return uint64(n)
	}
	return v
}

func diffText(canary, ours []byte, options Options) (*Result, error) {
	return diffReaders(both[io.Reader]{bytes.NewReader(canary), bytes.NewReader(ours)}, options)
}

func diffReaders(in both[io.Reader], options Options) (*Result, error) {
	return diffRuns(both[[]io.Reader]{{in[Canary]}, {in[Ours]}}, options)
}

func diffRuns(in both[[]io.Reader], options Options) (*Result, error) {
	read := func(_ context.Context, l *log) error {
		return l.read(event.NewReader(l.side.String(), in[l.side][l.run]))
	}
	return analyse(context.Background(), &options, both[int]{len(in[Canary]), len(in[Ours])}, read, (*study).compare)
}

// diffPlain compares two logs as some engine might write them, sometimes with
// so little memory that nearly all goes through the temporary file.
func diffPlain(t *rapid.T, logs both[plainLog], options Options) *Result {
	r := drawRand(t)
	options.memory = []int{1 << 20, 1 << 20, 300, 4000}[r.IntN(4)]
	canary, ours := logs[Canary].write(r), logs[Ours].write(r)
	t.Logf("canary:\n%s\nours:\n%s", canary, ours)
	result, err := diffText(canary, ours, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}
