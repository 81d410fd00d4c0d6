// Package console holds what a user may choose about the console that a guest finds.
package console

import "github.com/xeparity/xeparity/emu/kernel"

// Settings make the machine match another engine. The zero value is a console with all its parts.
type Settings struct {
	NoPad  bool // no gamepad is connected
	NoUser bool // nobody is signed in
	// NoAudio refuses every client of the render driver.
	NoAudio bool
	// ReadOnlyGame refuses changes to the title's own drive.
	ReadOnlyGame bool
}

// Of returns a machine's settings.
func Of(k *kernel.Kernel) *Settings { return kernel.ServiceOf[*Settings](k) }

// Start implements kernel.Service.
func (*Settings) Start(*kernel.Kernel) {}

// Describe adds nothing: a setting counts only through what the guest makes of it.
func (*Settings) Describe(map[string]any) {}
