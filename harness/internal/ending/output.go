package ending

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
)

// MaxKeptOutput is how much of a guest's output is kept as text. All of it is hashed.
const MaxKeptOutput = 1 << 20

// Output is what a guest has printed. The zero value is nothing.
type Output struct {
	whole hash.Hash
	// sum adds up the prints' hashes, so their order does not change it.
	sum    uint64
	size   int
	prints []printed
}

type printed struct {
	thread uint32
	text   string
}

// Add takes the text of one call by a thread.
func (o *Output) Add(thread uint32, text []byte) {
	if len(text) == 0 {
		return
	}
	if o.whole == nil {
		o.whole = sha256.New()
	}
	o.whole.Write(text)
	alone := sha256.Sum256(text)
	o.sum += binary.BigEndian.Uint64(alone[:])
	if o.size < MaxKeptOutput {
		o.prints = append(o.prints, printed{thread, string(text)})
	}
	o.size += len(text)
}

// SHA256 returns the hash of all the text, in hex, or "" if there is none.
func (o *Output) SHA256() string {
	if o.whole == nil {
		return ""
	}
	return hex.EncodeToString(o.whole.Sum(nil))
}

// OutputDifference shows where two runs printed different things, or returns "".
// Which thread prints first is the schedule's choice, and a run that was cut
// may not have printed all yet.
func OutputDifference(names [2]string, ends [2]End) string {
	a, b := ends[0].Output, ends[1].Output
	if a == nil || b == nil || a.sum == b.sum {
		return ""
	}
	extra := [2][]string{a.beyond(b), b.beyond(a)}
	for i, end := range ends {
		if end.Cut() && len(extra[i]) == 0 {
			return ""
		}
	}
	if ends[0].Cut() && ends[1].Cut() && threadsAgree(a, b) {
		return ""
	}
	switch {
	case len(extra[0]) > 0 && len(extra[1]) > 0:
		return fmt.Sprintf("%s printed %.200q, %s %.200q", names[0], extra[0][0], names[1], extra[1][0])
	case len(extra[0]) > 0:
		return fmt.Sprintf("only %s printed %.200q", names[0], extra[0][0])
	case len(extra[1]) > 0:
		return fmt.Sprintf("only %s printed %.200q", names[1], extra[1][0])
	}
	return fmt.Sprintf("%s and %s part after the first %d bytes", names[0], names[1], MaxKeptOutput)
}

// beyond returns, in order, the texts that o printed more often than other.
func (o *Output) beyond(other *Output) (texts []string) {
	counts := map[string]int{}
	for _, p := range other.prints {
		counts[p.text]++
	}
	for _, p := range o.prints {
		counts[p.text]--
		if counts[p.text] < 0 {
			texts = append(texts, p.text)
		}
	}
	return texts
}

// threadsAgree reports whether each thread printed the same in both, as far as it got.
func threadsAgree(a, b *Output) bool {
	others := b.byThread()
	for thread, texts := range a.byThread() {
		n := min(len(texts), len(others[thread]))
		if !slices.Equal(texts[:n], others[thread][:n]) {
			return false
		}
	}
	return true
}

func (o *Output) byThread() map[uint32][]string {
	texts := map[uint32][]string{}
	for _, p := range o.prints {
		texts[p.thread] = append(texts[p.thread], p.text)
	}
	return texts
}
