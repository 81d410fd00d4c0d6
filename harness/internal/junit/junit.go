// Package junit writes the XML test reports that CI services display.
package junit

import (
	"encoding/xml"
	"io"

	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// Outcome is how a case ended.
type Outcome uint8

// The outcomes.
const (
	Passed Outcome = iota
	Failed
	Skipped
)

// Case is one test.
type Case struct {
	Name    string
	Outcome Outcome
	Message string // one line on why it did not pass
	Detail  string
}

// Suite is a group of cases.
type Suite struct {
	Name  string
	Cases []Case
}

type counts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

func (n *counts) add(o Outcome) {
	n.Tests++
	switch o {
	case Failed:
		n.Failures++
	case Skipped:
		n.Skipped++
	}
}

type document struct {
	XMLName xml.Name `xml:"testsuites"`
	counts
	Suites []suiteElement `xml:"testsuite"`
}

type suiteElement struct {
	Name string `xml:"name,attr"`
	counts
	Cases []caseElement `xml:"testcase"`
}

type caseElement struct {
	Class   string  `xml:"classname,attr"`
	Name    string  `xml:"name,attr"`
	Failure *reason `xml:"failure"`
	Skipped *reason `xml:"skipped"`
}

type reason struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// Files returns the report at path, or no file for an empty path.
func Files(path string, suites ...Suite) []outfile.File {
	if path == "" {
		return nil
	}
	return []outfile.File{{Path: path, Write: func(w io.Writer) error { return write(w, suites) }}}
}

func write(w io.Writer, suites []Suite) error {
	var d document
	for _, s := range suites {
		suite := suiteElement{Name: term.Plain(s.Name)}
		for _, c := range s.Cases {
			d.add(c.Outcome)
			suite.add(c.Outcome)
			element := caseElement{Class: suite.Name, Name: term.Plain(c.Name)}
			switch why := (&reason{term.Plain(c.Message), term.Lines(c.Detail)}); c.Outcome {
			case Failed:
				element.Failure = why
			case Skipped:
				element.Skipped = why
			}
			suite.Cases = append(suite.Cases, element)
		}
		d.Suites = append(d.Suites, suite)
	}
	text, err := xml.MarshalIndent(d, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}
