package scenario

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/xeparity/xeparity/emu/textfile"
)

const (
	// Extension ends the name of every scenario.
	Extension = ".txtar"
	// UsualDir is where a project keeps its scenarios.
	UsualDir = "testdata/scripts"
)

// script is a scenario's file, read and checked.
type script struct {
	path     string
	name     string
	text     []byte // cleaned
	saved    []byte
	commands string
	// linesBefore holds, for each embedded file, how many lines precede it.
	linesBefore map[string]int
}

// Name is the name of the scenario at path, and of its goldens.
func Name(path string) string {
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

// List returns the scenarios in dir, by name. To find none is an error.
func List(dir string) ([]string, error) {
	paths, err := filesEnding(dir, Extension)
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s holds no %s scenario", dir, Extension)
	}
	return paths, err
}

func filesEnding(dir, extension string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if strings.EqualFold(filepath.Ext(entry.Name()), extension) && !entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

func readScript(path string) (*script, error) {
	saved, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s := &script{path: path, name: Name(path), text: trimMarkers(textfile.Clean(saved)), saved: saved, linesBefore: map[string]int{}}
	archive := txtar.Parse(s.text)
	s.commands = string(archive.Comment)
	if !s.hasCommand() {
		return nil, fmt.Errorf("%s: the scenario has no command, so it could never fail", path)
	}
	line := strings.Count(s.commands, "\n")
	for _, f := range archive.Files {
		line++
		// testscript expands variables in a name. A backslash or a colon
		// would mean one thing on Windows and another elsewhere.
		name := strings.TrimPrefix(f.Name, "$WORK/")
		if !filepath.IsLocal(name) || strings.ContainsAny(name, `$\:`) {
			return nil, fmt.Errorf("%s:%d: the file name %q must be a plain path, with / between folders, inside the work folder", path, line, f.Name)
		}
		name = filepath.Clean(name)
		if first, ok := s.linesBefore[name]; ok {
			return nil, fmt.Errorf("%s:%d: the file %q already stands at line %d", path, line, f.Name, first)
		}
		s.linesBefore[name] = line
		line += bytes.Count(f.Data, []byte("\n"))
	}
	return s, nil
}

// trimMarkers drops the spaces after a file's marker, which would make it a command.
func trimMarkers(text []byte) []byte {
	trimmed := make([]byte, 0, len(text))
	for line := range bytes.Lines(text) {
		if bare := bytes.TrimRight(line, " \t\n"); bytes.HasPrefix(bare, []byte("-- ")) && bytes.HasSuffix(bare, []byte(" --")) {
			trimmed = append(append(trimmed, bare...), '\n')
		} else {
			trimmed = append(trimmed, line...)
		}
	}
	return trimmed
}

func (s *script) hasCommand() bool {
	for line := range strings.Lines(s.commands) {
		if line := strings.TrimSpace(line); line != "" && line[0] != '#' {
			return true
		}
	}
	return false
}

// lines returns the arguments, unexpanded, of each line that gives a verb any.
func (s *script) lines(verb string) (lines [][]string) {
	for line := range strings.Lines(s.commands) {
		if !strings.Contains(line, verb) {
			continue
		}
		args := words(line)
		for len(args) > 0 && strings.HasPrefix(args[0], "[") {
			args = args[1:]
		}
		if len(args) > 1 && args[0] == verb {
			lines = append(lines, args[1:])
		}
	}
	return lines
}

// words splits a line as testscript does, but expands no variable.
func words(line string) (list []string) {
	for _, word := range wordPattern().FindAllString(line, -1) {
		if word == "#" {
			break
		}
		list = append(list, strings.ReplaceAll(word, "'", ""))
	}
	return list
}

var wordPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`#|(?:'[^']*'|[^\s#'])+`) })

// asSaved gives text the line ends that the script's file has.
func (s *script) asSaved(text []byte) []byte {
	if bytes.Contains(s.saved, []byte("\r\n")) {
		return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	return text
}
