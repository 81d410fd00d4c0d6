package main

import (
	"testing"

	_ "github.com/xeparity/xeparity/emu/testflags"
)

func TestOnlyTheListedVerdictPasses(t *testing.T) {
	all, err := parseExcuses("survived: why\n\tjit/a jit/b\nlate: why\n\tjit/c\n")
	if err != nil {
		t.Fatal(err)
	}
	for name, passes := range map[string]verdict{"jit/a": survived, "jit/b": survived, "jit/c": late, "jit/d": atTheValue} {
		for _, got := range []verdict{survived, late, atTheValue} {
			if _, err := all.check(name, got); (err == nil) != (got == passes) {
				t.Errorf("%s, %s: error %v", name, got, err)
			}
		}
	}
	if all.allExist("jit", []mutant{{name: "a"}, {name: "c"}}) == nil {
		t.Error("a listed name needs no mutant")
	}
	for _, text := range []string{"late: why\n\ta\n", "\tjit/a\n", "survived: \n\tjit/a\n", "caught: why\n\tjit/a\n", "late: why\n\tjit/a\n\tjit/a\n"} {
		if _, err := parseExcuses(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
	if _, err := parseExcuses(survivorsText); err != nil {
		t.Error(err)
	}
}
