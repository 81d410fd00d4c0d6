// Package testflags gives every test binary of the module the same flags, so
// that "go test ./... -update" works. Each package with tests imports it, blank
// if need be, and only tests do.
//
// It also makes rapid repeatable. To explore, set RAPID_SEED to another seed, or
// to 0 for a random one, and pass -count=1.
package testflags

import (
	"errors"
	"flag"
	"log"
	"os"

	_ "github.com/sebdah/goldie/v2" // declares -update and -clean
	_ "pgregory.net/rapid"          // declares -rapid.seed
)

const defaultSeed = "360"

// goldie cleans by removing the whole folder, while other tests write to it.
var errClean = errors.New("-clean and GOLDIE_CLEAN would delete other tests' goldens; a test names the unused ones")

func init() {
	clean := flag.Lookup("clean")
	if clean.Value.String() == "true" {
		log.Fatal(errClean)
	}
	clean.Value = refusedFlag{}

	if _, set := os.LookupEnv("RAPID_SEED"); !set {
		if err := flag.Set("rapid.seed", defaultSeed); err != nil {
			log.Fatal(err)
		}
	}
}

// Update reports whether the tests were asked to rewrite their goldens.
func Update() bool { return flag.Lookup("update").Value.String() == "true" }

type refusedFlag struct{}

func (refusedFlag) IsBoolFlag() bool { return true }
func (refusedFlag) String() string   { return "false" }
func (refusedFlag) Set(string) error { return errClean }
