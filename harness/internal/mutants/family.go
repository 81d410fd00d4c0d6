package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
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
	// judge may run beside any number of others.
	judge func() (verdict, error)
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
	reaching    map[string][]*cleanRun // by a kernel mutant's or a stub's name
	passing     sync.Map               // the scenarios that are known to pass
	scratches   atomic.Int64
}

// scratch returns a name in the lab's folder that nothing else has.
func (l *lab) scratch() string { return l.path(fmt.Sprint("scratch", l.scratches.Add(1))) }

// path returns the name of a file in the lab's folder.
func (l *lab) path(name string) string {
	return filepath.Join(l.dir, strings.NewReplacer("/", "-", "*", "-").Replace(name))
}
