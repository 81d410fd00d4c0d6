package command

import (
	"io"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/term"
)

// outputFlags are those of a command that compares what a guest prints in two runs.
type outputFlags struct {
	IgnoreOutput bool `help:"Let the guest print different things, as one that prints the time does."`
}

// guestOutput passes on what a guest prints, as text that no terminal will obey.
type guestOutput struct {
	to      io.Writer
	midLine bool
}

func (g *guestOutput) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	g.midLine = p[len(p)-1] != '\n'
	_, err := io.WriteString(g.to, term.Lines(strings.ReplaceAll(string(p), "\r\n", "\n")))
	return len(p), err
}

// endLine finishes a line that the guest left open.
func (g *guestOutput) endLine() {
	if g.midLine {
		_, _ = g.Write([]byte{'\n'}) // the stream's owner reports failures
	}
}

// note prints a line of our own among the guest's.
func (g *guestOutput) note(line string) {
	g.endLine()
	_, _ = io.WriteString(g.to, line+"\n") // the stream's owner reports failures
}
