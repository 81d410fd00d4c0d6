// Xeparity finds the first place where two Xbox 360 emulators part ways.
// Run "xeparity --help" for its commands.
package main

import (
	"os"

	"github.com/xeparity/xeparity/harness/internal/command"
)

func main() { os.Exit(command.Main()) }
