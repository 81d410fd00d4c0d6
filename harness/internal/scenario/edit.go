package scenario

import (
	"encoding/hex"
	"os"
	"regexp"
	"slices"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"
)

// These verbs plant faults in files. Each fails if it changes nothing, since a
// test of an unplanted fault proves nothing.

func replace(ts *testscript.TestScript, args []string) {
	all := len(args) == 4
	if all {
		if args[0] != "-all" {
			ts.Fatalf("replace: unknown flag %q", args[0])
		}
		args = args[1:]
	}
	pattern, err := regexp.Compile("(?m)" + args[1])
	ts.Check(err)
	edit(ts, args[0], func(data []byte) []byte {
		if all {
			return pattern.ReplaceAll(data, []byte(args[2]))
		}
		match := pattern.FindSubmatchIndex(data)
		if match == nil {
			return data
		}
		return slices.Concat(data[:match[0]], pattern.Expand(nil, []byte(args[2]), data, match), data[match[1]:])
	})
}

func poke(ts *testscript.TestScript, args []string) {
	patch, err := hex.DecodeString(args[2])
	ts.Check(err)
	edit(ts, args[0], func(data []byte) []byte {
		at := offset(ts, args[1], len(data))
		return slices.Concat(data[:at], patch, data[min(at+len(patch), len(data)):])
	})
}

func truncate(ts *testscript.TestScript, args []string) {
	edit(ts, args[0], func(data []byte) []byte { return data[:offset(ts, args[1], len(data))] })
}

func edit(ts *testscript.TestScript, file string, change func([]byte) []byte) {
	old, err := os.ReadFile(ts.MkAbs(file))
	ts.Check(err)
	data := change(old)
	if slices.Equal(data, old) {
		ts.Fatalf("%s did not change", file)
	}
	ts.Check(os.WriteFile(ts.MkAbs(file), data, 0o666))
}

// offset parses a place in a file. A negative one counts from the end.
func offset(ts *testscript.TestScript, text string, size int) int {
	n, err := strconv.ParseInt(text, 0, 0)
	ts.Check(err)
	if n < 0 {
		n += int64(size)
	}
	if n < 0 || n > int64(size) {
		ts.Fatalf("offset %s is outside the file's %d bytes", text, size)
	}
	return int(n)
}
