package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// Part is one comparison's share of a report. The report supplies its heading
// and its verdict; the functions write the rest, with headings of the second
// level in Markdown and of the third in HTML. Either may be nil.
type Part struct {
	Key      string // names the part in the JSON of a report that has several
	Title    string
	ExitCode int
	Verdict  string
	Markdown func(io.Writer)
	HTML     func(io.Writer) error
	JSON     any // an object

	// Findings has every reason for which the part fails.
	Findings []Finding
	// Matched says how far each thread matched, where timing does not decide that.
	Matched map[string]uint64
}

// The keys of the parts.
const (
	StateKey  = "state"
	EventsKey = "events"
	RunsKey   = "runs"
)

// Files returns the files that "--out path" stands for: one page for NAME.html,
// JSON for NAME.json, and otherwise Markdown, with NAME.json beside NAME.md.
// An empty path stands for none.
func Files(path string, parts ...Part) []outfile.File {
	file := func(path string, write func(io.Writer, []Part) error) outfile.File {
		return outfile.File{Path: path, Write: func(w io.Writer) error { return write(w, parts) }}
	}
	switch extension := filepath.Ext(path); strings.ToLower(extension) {
	case ".html", ".htm":
		return []outfile.File{file(path, writeHTML)}
	case ".json":
		return []outfile.File{file(path, writeJSON)}
	case ".md":
		return []outfile.File{file(path, writeMarkdown), file(strings.TrimSuffix(path, extension)+".json", writeJSON)}
	}
	if path == "" {
		return nil
	}
	return []outfile.File{file(path, writeMarkdown)}
}

func writeMarkdown(w io.Writer, parts []Part) error {
	for i, p := range parts {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "# %s\n\n**%s**\n", Prose(p.Title), Prose(p.Verdict))
		if p.Markdown != nil {
			p.Markdown(w)
		}
	}
	return nil
}

func writeJSON(w io.Writer, parts []Part) error {
	content := parts[0].JSON
	if len(parts) > 1 {
		all, exitCode := map[string]any{}, 0
		for _, p := range parts {
			all[p.Key], exitCode = p.JSON, max(exitCode, p.ExitCode)
		}
		all["exit_code"] = exitCode
		content = all
	}
	options := json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	members, err := json.Marshal(content, options)
	if err != nil {
		return err
	}
	whole := struct {
		Members  jsontext.Value      `json:",embed"`
		Standing map[string]standing `json:"standing"`
	}{members, standings(parts)}
	if err := json.MarshalWrite(w, whole, options, jsontext.WithIndent("  ")); err != nil {
		return err
	}
	_, err = io.WriteString(w, "\n")
	return err
}

// pageRows bounds a table of the page, which would otherwise be slow to lay out
// and hard to read. The Markdown and JSON have all the rows.
const pageRows = 2000

func firstRows[T any](rows []T) []T { return rows[:min(len(rows), pageRows)] }

//go:embed page.html
var pageSource string

var pageTemplate = lazyTemplate(pageSource, nil)

// lazyTemplate parses a template at its first use, so that start-up pays
// nothing. It can call plain, and the pieces that page.html defines.
func lazyTemplate(source string, funcs template.FuncMap) func() *template.Template {
	return sync.OnceValue(func() *template.Template {
		t := template.New("").Funcs(template.FuncMap{"plain": term.Plain, "bySource": bySource}).Funcs(funcs)
		return template.Must(template.Must(t.Parse(pageSource)).Parse(source))
	})
}

func writeHTML(w io.Writer, parts []Part) error {
	page := pageTemplate()
	if err := page.ExecuteTemplate(w, "head", parts); err != nil {
		return err
	}
	for _, p := range parts {
		if err := page.ExecuteTemplate(w, "part", p); err != nil {
			return err
		}
		if p.HTML != nil {
			if err := p.HTML(w); err != nil {
				return err
			}
		}
	}
	return page.ExecuteTemplate(w, "foot", nil)
}
