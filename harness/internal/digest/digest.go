// Package digest is the few counts and hashes that stand for a whole run.
package digest

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// Digest holds no path, host time or engine name.
type Digest struct {
	Instructions  uint64  `json:"instructions"`
	Imports       uint64  `json:"imports"`
	Unimplemented uint64  `json:"unimpl"`
	Swaps         uint64  `json:"swaps"`
	Stop          string  `json:"stop"`
	ExitCode      *string `json:"exit_code"`
	CPU           string  `json:"cpu_sha256"`
	Memory        string  `json:"memory_sha256"`
	Kernel        string  `json:"kernel_sha256"`
	// Output is left out if the guest printed nothing. A digest stored without it passes whatever is printed.
	Output string `json:"output_sha256,omitempty"`
}

// OutputKey is Output's.
const OutputKey = "output_sha256"

// Equal reports whether two digests would be the same file.
func (d Digest) Equal(other Digest) bool { return bytes.Equal(d.Encode(), other.Encode()) }

// Encode returns the digest's file.
func (d Digest) Encode() []byte {
	data, err := json.Marshal(d, jsontext.WithIndent("  "))
	if err != nil {
		panic("BUG: " + err.Error())
	}
	return append(data, '\n')
}

// Value returns the digest as Read would from its file.
func (d Digest) Value() *snapshot.Value {
	v, err := snapshot.Parse(d.Encode())
	if err != nil {
		panic("BUG: " + err.Error())
	}
	return v
}

// Read reads a digest that we or another engine wrote. It must have a key of ours.
func Read(path string) (*snapshot.Value, error) {
	v, err := snapshot.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for _, field := range (Digest{}).Value().Items() {
		if v.Get(field.Key()) == nil {
			return nil, fmt.Errorf("%s: not a whole digest: it has no %q", path, field.Key())
		}
	}
	return v, nil
}

// Load reads a digest that we wrote.
func Load(path string) (*Digest, error) {
	v, err := Read(path)
	if err != nil {
		return nil, err
	}
	d := new(Digest)
	if err := json.Unmarshal(v.AppendJSON(nil, snapshot.MaxFileSize), d); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return d, nil
}

// Difference is one key whose values differ, each as JSON text, or "nothing".
type Difference struct {
	Key    string `json:"key"`
	Canary string `json:"canary"`
	Ours   string `json:"ours"`
}

// Compare lists the differences between two digests, by key. canary may lack OutputKey.
func Compare(canary, ours *snapshot.Value) []Difference {
	var differences []Difference
	add := func(key string) {
		a, b := canary.Get(key), ours.Get(key)
		if canonical(key, a) != canonical(key, b) && (key != OutputKey || a != nil) {
			differences = append(differences, Difference{key, show(a), show(b)})
		}
	}
	for _, field := range ours.Items() {
		add(field.Key())
	}
	for _, field := range canary.Items() {
		if ours.Get(field.Key()) == nil {
			add(field.Key())
		}
	}
	return differences
}

// canonical is the same for each spelling of a number or a hash.
func canonical(key string, v *snapshot.Value) string {
	if digits, ok := v.Hex(); ok {
		return digits
	}
	if digits, ok := snapshot.HexDigits(v.Text()); ok && strings.HasSuffix(key, "_sha256") {
		return digits
	}
	return strconv.Quote(show(v))
}

func show(v *snapshot.Value) string {
	const limit = 200
	if v == nil {
		return "nothing"
	}
	return string(v.AppendJSON(nil, limit))
}
