package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A family is one kind of planted bug. All families share one build, which
// behaves as the real one unless XEPARITY_MUTANT names a mutant.
type family struct {
	name string
	// plant adds the family's code to the build.
	plant func(o overlay) error
	// list finds its mutants with that build.
	list func(l *lab) ([]mutant, error)
}

var families = []family{kernelFamily, stubFamily, jitFamily}

type mutant struct {
	name string
	// excuse is why it may survive, or "" if it must not.
	excuse string
	// judge returns what caught it, or "". Any number may run at once.
	judge func() (string, error)
}

// overlay holds the text of each file that the build replaces or adds, by its path from the module's root.
type overlay map[string]string

// replace changes text that stands once in a file.
func (o overlay) replace(path, old, planted string) error {
	if _, ok := o[path]; !ok {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		o[path] = string(text)
	}
	if n := strings.Count(o[path], old); n != 1 {
		return fmt.Errorf("%s has %q %d times, not once", path, old, n)
	}
	o[path] = strings.Replace(o[path], old, planted, 1)
	return nil
}

// lab is the build with the mutants, and a folder to work in.
type lab struct {
	ctx         context.Context
	binary, dir string
	sites       map[string]site
}

// path returns the name of a file in the lab's folder.
func (l *lab) path(name string) string {
	return filepath.Join(l.dir, strings.NewReplacer("/", "-", "*", "-").Replace(name))
}
