// Package corpus takes the guests out of the scenarios, for the checks that run every one of them.
package corpus

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/xeparity/xeparity/emu/asm"
)

// Budget is enough instructions for a guest to make all its calls, and ends one that spins.
const Budget = 2_000_000

// Guest is a guest that a scenario gives to exec or check.
type Guest struct {
	Dir   string   // holds the scenario's files, and is named after it
	File  string   // within Dir
	Flags []string // those of exec's that change what the guest sees
}

// Path returns the guest's file.
func (g Guest) Path() string { return filepath.Join(g.Dir, g.File) }

func (g Guest) String() string { return filepath.Base(g.Dir) + "/" + g.File }

var (
	execLine = regexp.MustCompile(`(?m)^(?:status 1 |! )?xeparity (?:exec|check) ([\w/.]+)( .*)?$`)
	asmLine  = regexp.MustCompile(`(?m)^xeparity asm ([\w/. ]+) -o ([\w/.]+)$`)
	cpLine   = regexp.MustCompile(`(?m)^cp ([\w/.]+) ([\w/.]+)$`)
	kept     = regexp.MustCompile(`--(cache-dir|input|seed|unimplemented) [\w/.]+`)
)

// Extract writes the files of each scenario in a folder below dir, follows its
// asm and cp lines, and returns the guests. It runs no other line, so a guest
// that those make or edit is missing or as written.
func Extract(scripts, dir string) ([]Guest, error) {
	paths, err := filepath.Glob(filepath.Join(scripts, "*.txtar"))
	if err != nil {
		return nil, err
	}
	var guests []Guest
	for _, path := range paths {
		found, err := extract(path, filepath.Join(dir, strings.TrimSuffix(filepath.Base(path), ".txtar")))
		if err != nil {
			return nil, err
		}
		guests = append(guests, found...)
	}
	return guests, nil
}

func extract(path, dir string) (guests []Guest, _ error) {
	archive, err := txtar.ParseFile(path)
	if err != nil || !execLine.Match(archive.Comment) {
		return nil, err
	}
	if err := txtar.Write(archive, dir); err != nil {
		return nil, err
	}
	script := string(archive.Comment)
	for _, line := range asmLine.FindAllStringSubmatch(script, -1) {
		_ = assemble(dir, strings.Fields(line[1]), line[2]) // it may need a line that was not run
	}
	for _, line := range cpLine.FindAllStringSubmatch(script, -1) {
		_ = os.Link(filepath.Join(dir, line[1]), filepath.Join(dir, line[2])) // likewise
	}
	for _, line := range execLine.FindAllStringSubmatch(script, -1) {
		g := Guest{dir, line[1], strings.Fields(strings.Join(kept.FindAllString(line[2], -1), " "))}
		_, err := os.Stat(g.Path())
		if err == nil && !slices.ContainsFunc(guests, func(o Guest) bool { return o.File == g.File && slices.Equal(o.Flags, g.Flags) }) {
			guests = append(guests, g)
		}
	}
	return guests, nil
}

func assemble(dir string, sources []string, out string) error {
	for i, source := range sources {
		sources[i] = filepath.Join(dir, source)
	}
	img, err := asm.AssembleFiles(sources, asm.Options{})
	if err != nil {
		return err
	}
	file, err := img.Encode()
	if err != nil {
		return err
	}
	out = filepath.Join(dir, out)
	if err := os.MkdirAll(filepath.Dir(out), 0o777); err != nil {
		return err
	}
	return os.WriteFile(out, file, 0o666)
}
