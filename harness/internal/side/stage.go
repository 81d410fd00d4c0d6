package side

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/vfs"
	"github.com/xeparity/xeparity/harness/internal/instrument"
)

// MaxSourceFolder bounds the files beside a source guest, which may be anywhere, for a copy of them.
const MaxSourceFolder = 256 << 20

// Program is a side that starts another engine.
type Program interface {
	// IsInstrumented reports whether it has no log but the one that the title writes.
	IsInstrumented() bool
}

// Stage is a guest in the forms that some sides need.
type Stage struct {
	// Guest is the guest as it is. If an engine that logs for itself is to run it, its Path is a file that one can load.
	Guest *emu.Guest
	// Instrumented is nil unless an engine needs it. Our machine then runs it too, since the shim moves the clock.
	Instrumented *Instrumented

	// xenias are among the sides, and our machine has no more than they do.
	xenias []*Xenia
	copies []*emu.Guest
}

// Instrumented is a copy of a guest that logs itself.
type Instrumented struct {
	Guest *emu.Guest
	*instrument.Title
}

// Prepare makes the copies of a guest that the sides need, in the empty folder dir.
func Prepare(ctx context.Context, guest *emu.Guest, sides []Side, dir string, options instrument.Options) (_ *Stage, err error) {
	needs := func(instrumented bool) bool {
		return slices.ContainsFunc(sides, func(s Side) bool { p, ok := s.(Program); return ok && p.IsInstrumented() == instrumented })
	}
	s := &Stage{Guest: guest}
	for _, side := range sides {
		if x, ok := side.(*Xenia); ok {
			s.xenias = append(s.xenias, x)
		}
	}
	if needs(false) && guest.IsSource() {
		s.Guest, err = s.assembled(ctx, guest, filepath.Join(dir, "assembled"))
	}
	if needs(true) && err == nil {
		s.Instrumented, err = s.instrumented(ctx, guest, filepath.Join(dir, "instrumented"), options)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close closes the copies.
func (s *Stage) Close() {
	for _, guest := range s.copies {
		_ = guest.Medium.Close() // nothing was written, and all else is the first guest's
	}
}

func (s *Stage) assembled(ctx context.Context, guest *emu.Guest, dir string) (*emu.Guest, error) {
	files, err := guest.Medium.Files()
	if err != nil {
		return nil, err
	}
	executable, err := guest.Image.Encode()
	if err != nil {
		return nil, err
	}
	return s.copy(ctx, guest, instrument.Replace(files, guest.Name, executable), dir)
}

func (s *Stage) instrumented(ctx context.Context, guest *emu.Guest, dir string, options instrument.Options) (*Instrumented, error) {
	title, files, err := instrument.Files(guest, options)
	if err != nil {
		return nil, err
	}
	staged, err := s.copy(ctx, guest, files, dir)
	return &Instrumented{staged, title}, err
}

// copy writes files that stand for a guest's into dir, and opens them.
func (s *Stage) copy(ctx context.Context, guest *emu.Guest, files []vfs.File, dir string) (*emu.Guest, error) {
	var size int64
	for _, f := range files {
		size += f.Size
	}
	if guest.IsSource() && size > MaxSourceFolder {
		return nil, fmt.Errorf("%s: another engine needs a copy of its folder, whose %d bytes are over the limit of %d; give it a folder of its own", guest.Path, size, MaxSourceFolder)
	}
	if err := vfs.Extract(ctx, dir, files, nil); err != nil {
		return nil, err
	}
	staged, err := emu.Open(filepath.Join(dir, guest.Name), nil)
	if err != nil {
		return nil, err
	}
	staged.Content, staged.Discs, staged.Update = guest.Content, guest.Discs, guest.Update.Spent()
	s.copies = append(s.copies, staged)
	return staged, nil
}
