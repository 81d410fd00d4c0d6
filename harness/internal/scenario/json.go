package scenario

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/rogpeppe/go-internal/testscript"
)

// checkJSON is the json verb: the value at a path exists, or is as given.
func checkJSON(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) < 2 || len(args) > 3 {
		ts.Fatalf("usage: [!] json FILE|stdout PATH [VALUE]")
	}
	file, path, text := args[0], args[1], ts.ReadFile(args[0])
	if strings.HasSuffix(file, ".jsonl") {
		text = "[" + strings.ReplaceAll(strings.TrimSpace(text), "\n", ",") + "]"
	}
	value := jsontext.Value(text)
	if err := value.Compact(); err != nil {
		ts.Fatalf("%s: %v", file, err)
	}
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		value = member(value, step)
	}
	got := string(value)
	if value.Kind() == '"' {
		ts.Check(json.Unmarshal(value, &got))
	}
	switch hasWant := len(args) == 3; {
	case value == nil && (hasWant || !neg):
		ts.Fatalf("%s has no %s", file, path)
	case value != nil && !hasWant && neg, hasWant && neg && got == args[2]:
		ts.Fatalf("%s: %s is %s, and should not be", file, path, got)
	case hasWant && !neg && got != args[2]:
		ts.Fatalf("%s: %s is %s, want %s", file, path, got, args[2])
	}
}

// member returns an object's key, or an array's element or length, or else nil.
func member(value jsontext.Value, step string) jsontext.Value {
	var object map[string]jsontext.Value
	if value.Kind() == '{' && json.Unmarshal(value, &object) == nil {
		return object[step]
	}
	var array []jsontext.Value
	if value.Kind() != '[' || json.Unmarshal(value, &array) != nil {
		return nil
	}
	if step == "length" {
		return jsontext.Value(strconv.Itoa(len(array)))
	}
	i, err := strconv.Atoi(step)
	if i < 0 {
		i += len(array)
	}
	if err != nil || i < 0 || i >= len(array) {
		return nil
	}
	return array[i]
}
