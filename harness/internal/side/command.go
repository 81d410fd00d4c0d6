package side

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// What a command's words may hold.
const (
	guestMark    = "{guest}"
	logMark      = "{log}"
	snapshotMark = "{snapshot}"
)

// Command is a program as a side. No shell sees its words, so a title's name stays text.
type Command struct {
	words []string
	host  Host
}

// NewCommand splits a command at white space. Single or double quotes keep text
// together, and a backslash is an ordinary character, as Windows paths need.
func NewCommand(text string, host Host) (*Command, error) {
	c := &Command{host: host}
	var word strings.Builder
	var quote rune
	inWord := false
	for _, r := range text + " " {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, inWord = r, true
		case quote != 0 || !unicode.IsSpace(r):
			word.WriteRune(r)
			inWord = true
		case inWord:
			c.words, inWord = append(c.words, word.String()), false
			word.Reset()
		}
	}
	switch {
	case quote != 0:
		return nil, fmt.Errorf("the command has a %c that is never closed", quote)
	case c.has(snapshotMark) && !c.has(logMark):
		return nil, errors.New(snapshotMark + " needs " + logMark + ": without it the title is instrumented, and takes its own snapshot")
	}
	_, err := host.lookPath(c.words[0])
	return c, err
}

// Program returns the first word.
func (c *Command) Program() string { return c.words[0] }

// IsInstrumented implements Program.
func (c *Command) IsInstrumented() bool { return !c.has(logMark) }

func (c *Command) has(mark string) bool {
	return slices.ContainsFunc(c.words, func(word string) bool { return strings.Contains(word, mark) })
}

// Run implements Side.
func (c *Command) Run(ctx context.Context, job Job) (*Outcome, error) {
	if c.IsInstrumented() {
		return c.runInstrumented(ctx, job)
	}
	snapshotDir := filepath.Join(job.Scratch, "snapshot")
	if err := os.Mkdir(snapshotDir, 0o777); err != nil {
		return nil, err
	}
	p := c.process(guestMark, absolute(job.Guest.Path), logMark, absolute(job.Log), snapshotMark, absolute(snapshotDir))
	p.Log = job.Log
	o, err := p.Run(ctx, job)
	if err != nil || !c.has(snapshotMark) || job.Repeat > 0 {
		return o, err
	}
	found := findSnapshot(snapshotDir, job.Label)
	if found == "" {
		return nil, o.nothingWritten(job, "snapshot")
	}
	if o.Snapshot, err = snapshot.Read(found); err != nil || job.Snapshot == "" {
		return o, err
	}
	return o, o.Snapshot.Copy(job.Snapshot, job.Durability)
}

// process replaces each mark with the path after it.
func (c *Command) process(marksAndPaths ...string) Process {
	p, marks := Process{Host: c.host}, strings.NewReplacer(marksAndPaths...)
	for _, word := range c.words {
		p.Words = append(p.Words, marks.Replace(word))
	}
	return p
}

func (c *Command) runInstrumented(ctx context.Context, job Job) (_ *Outcome, err error) {
	if !c.has(guestMark) {
		return nil, errors.New("a command with no " + logMark + " needs " + guestMark + ", the instrumented title that it is to run")
	}
	log, err := newTitleLog(job)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, log.close()) }()
	o, err := c.process(guestMark, absolute(job.Instrumented.Guest.Path)).runInstrumented(ctx, job, log, log.Over)
	if err != nil {
		return nil, err
	}
	return o, log.conclude(o, isDone(ctx))
}

// absolute keeps a path from being taken for an option, or from another folder.
func absolute(path string) string {
	abs, _ := filepath.Abs(path)
	return abs
}

// findSnapshot returns the folder at or below dir that holds a snapshot, the label's own first, or "".
func findSnapshot(dir, label string) string {
	for _, below := range []string{label, ".", Labels[0], Labels[1]} {
		if folder := filepath.Join(dir, below); snapshot.Exists(folder) {
			return folder
		}
	}
	return ""
}
