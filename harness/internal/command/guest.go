package command

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/console"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/input"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/vfs"
	"github.com/xeparity/xeparity/harness/internal/explain"
	"github.com/xeparity/xeparity/harness/internal/record"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
	"github.com/xeparity/xeparity/harness/internal/until"
)

// updateFlags are those of every command that takes a guest.
type updateFlags struct {
	TitleUpdate string `type:"input" placeholder:"PATH" help:"Apply a title update: an .xexp file, or its package or folder."`
}

// openUpdated opens any GUEST and applies its title update. It protects each file that it reads from being an output.
func (f updateFlags) openUpdated(env *Env, path string) (*emu.Guest, error) {
	if env.call == nil {
		prepareHeap(path)
	}
	guest, err := emu.Open(path, env.sourceOrigin)
	if errors.Is(err, image.ErrUpdate) {
		err = fmt.Errorf("%w: give the title itself, and this with --title-update", err)
	}
	if err != nil {
		return nil, err
	}
	if f.TitleUpdate != "" {
		err = guest.ApplyUpdate(f.TitleUpdate)
	}
	if err != nil {
		guest.Close()
		return nil, err
	}
	protectGuest(env, guest)
	return guest, nil
}

// sourceOrigin is Origin for a source that is about to be read, which it protects.
func (e *Env) sourceOrigin(path string) (name string, linesBefore int) {
	e.Protect(path)
	return e.Origin(path)
}

func protectGuest(env *Env, guest *emu.Guest) {
	env.Protect(guest.Path)
	for _, m := range guest.Media() {
		env.Protect(m.HostPaths()...)
	}
}

// runFlags are those of every command that runs a guest.
type runFlags struct {
	Guest         string           `arg:"" type:"input" help:"A title in any form, a 32-bit big-endian ELF or a .s source."`
	Limit         *Count           `short:"n" name:"instructions" placeholder:"COUNT" help:"Stop after this many instructions, such as 50M."`
	Until         until.Point      `placeholder:"EXPORT:N" help:"Stop at the N-th call of an export, such as VdSwap:100. Never to get there is a finding."`
	Seed          uint64           `xor:"schedule" placeholder:"N" help:"The thread schedule. 0, the default, keeps every turn long."`
	Schedule      *kernel.Schedule `xor:"schedule" placeholder:"SCHEDULE" help:"Follow a schedule that explore printed, instead of a seed's."`
	Quiet         bool             `short:"q" help:"Leave out the guest's output, and say only what went wrong."`
	CacheDir      string           `type:"input" placeholder:"DIR" help:"What cache: holds at first. It is never written to."`
	Unimplemented string           `enum:"stop,continue" default:"stop" placeholder:"stop|continue" help:"What to do at a call to a missing export."`
	Content       []string         `type:"input" sep:"none" placeholder:"PATH" help:"Install a download or a saved game: a package, or a folder such as Xenia's content. It is never written to."`
	Disc          []string         `type:"input" sep:"none" placeholder:"PATH" help:"Another of the title's discs, for XamSwapDisc."`
	Input         string           `xor:"pad" type:"input" placeholder:"FILE" help:"Play a script of gamepad presses and dialog answers."`
	consoleFlags
	updateFlags
	mapFlags
}

// consoleFlags make our machine match another engine. They are console.Settings, with their help.
type consoleFlags struct {
	NoPad        bool `xor:"pad" help:"Connect no gamepad."`
	NoUser       bool `help:"Sign nobody in."`
	NoAudio      bool `help:"Have no audio driver, as Xenia with --apu=nop."`
	ReadOnlyGame bool `help:"Refuse changes to game:, as Xenia does."`
}

// title is an opened guest with all that its runs share.
type title struct {
	*emu.Guest
	flags *runFlags
	env   *Env
	cache *vfs.Medium
	input *input.Script
	// hashDisc reads the disc at most once.
	hashDisc func() (snapshot.Hash, error)
	// instruments are off in a command that takes none.
	instruments instrumentFlags
}

// open is openTitle for a command that knows only -n. It turns --until into
// that, by a run on the interpreter.
func (f *runFlags) open(env *Env) (*title, error) {
	t, err := f.openTitle(env)
	if err != nil || f.Until.IsZero() {
		return t, err
	}
	if err := t.findUntil(); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// runAlone runs the guest on the interpreter, unrecorded, as far as the flags say.
func (t *title) runAlone() (*record.Session, kernel.Stop, error) {
	s, err := record.Start(t.Guest, t.config(emu.Interpreter, nil), record.Options{Until: t.flags.Until})
	if err != nil {
		return nil, kernel.Stop{}, err
	}
	stop, err := s.Run(t.env.Context, t.limit())
	if err != nil {
		return nil, stop, cmp.Or(err, s.Close())
	}
	return s, stop, nil
}

func (t *title) findUntil() error {
	s, stop, err := t.runAlone()
	if err != nil {
		return err
	}
	defer s.Close()
	if !s.Reached() {
		return cmp.Or(t.checkEnded(s, stop), t.conclude(t.env.Stdout, s, stop))
	}
	t.flags.Limit = new(Count(s.Kernel.Counts().Instructions))
	return nil
}

// checkExport refuses a point whose export is mistyped, which no run would ever reach.
func checkExport(point until.Point) error {
	if _, ok := abi.ByName(point.Export); !ok && !point.IsZero() {
		return fmt.Errorf("there is no export %q", point.Export)
	}
	return nil
}

func (f *runFlags) openTitle(env *Env) (_ *title, err error) {
	if err := checkExport(f.Until); err != nil {
		return nil, fmt.Errorf("--until: %w", err)
	}
	t := &title{flags: f, env: env}
	if t.Guest, err = f.openUpdated(env, f.Guest); err != nil {
		return nil, err
	}
	t.hashDisc = sync.OnceValues(func() (snapshot.Hash, error) { return hashFile(env, t.Path) })
	err = t.install()
	if err != nil {
		t.Close()
		return nil, err
	}
	for _, path := range env.outputs {
		// A folder may hold the title's files too, so its command hides what it puts there.
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			t.hide(path)
		}
	}
	return t, nil
}

// install opens all that the flags add to the guest.
func (t *title) install() (err error) {
	f := t.flags
	for i := 0; i < len(f.Content) && err == nil; i++ {
		err = t.AddContent(f.Content[i])
	}
	for i := 0; i < len(f.Disc) && err == nil; i++ {
		err = t.AddDisc(f.Disc[i])
	}
	if err == nil && f.CacheDir != "" {
		t.cache, err = vfs.OpenFolder(f.CacheDir)
	}
	if err == nil && f.Input != "" {
		t.input, err = input.Read(f.Input)
	}
	if err != nil {
		return err
	}
	protectGuest(t.env, t.Guest)
	return f.addSymbols(t.Image)
}

// hide keeps a command's own outputs from the guest, whose run they would change.
func (t *title) hide(paths ...string) {
	for _, path := range paths {
		for _, m := range append(t.Media(), t.cache) {
			m.Hide(path)
		}
	}
}

func (t *title) Close() {
	t.Guest.Close()
	_ = t.cache.Close() // nothing was written
}

// config returns the flags' machine. The guest's output goes to out, which may be nil.
func (t *title) config(engine emu.Engine, out io.Writer) emu.Config {
	c := emu.Config{Engine: engine, Policy: kernel.Seeded(t.flags.Seed), Cache: t.cache, Input: t.input, SkipMissing: t.flags.Unimplemented == "continue"}
	c.Console = console.Settings(t.flags.consoleFlags)
	if t.flags.Schedule != nil {
		c.Policy = t.flags.Schedule.Policy()
	}
	if out != nil && !t.flags.Quiet {
		c.Debug = out
	}
	return c
}

// limit returns how many instructions a run may retire.
func (t *title) limit() uint64 {
	switch {
	case t.flags.Limit != nil:
		return uint64(*t.flags.Limit)
	case t.env.Budget() != 0:
		return t.env.Budget()
	}
	return emu.Unbounded
}

// checkEnded returns errEndless, with the threads' stacks, if a scenario's own budget stopped a run.
func (t *title) checkEnded(s *record.Session, stop kernel.Stop) error {
	if stop.Kind == kernel.Budget && t.flags.Limit == nil && t.env.Budget() != 0 && !s.Reached() {
		return fmt.Errorf("%w\n%s", errEndless, strings.TrimSuffix(explain.New(s.Machine).Threads(), "\n"))
	}
	return nil
}

func hashFile(env *Env, path string) (snapshot.Hash, error) {
	f, err := os.Open(path)
	if err != nil {
		return snapshot.Hash{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return snapshot.Hash{}, err
	}
	bar, sum := env.Progress("hashing the disc", info.Size()), sha256.New()
	defer bar.Close()
	buf := make([]byte, 1<<20)
	for {
		n, err := io.CopyBuffer(sum, io.LimitReader(f, 16<<20), buf)
		bar.Add(n)
		if err == nil {
			err = env.Context.Err()
		}
		if err != nil || n == 0 {
			return snapshot.Hash(sum.Sum(nil)), err
		}
	}
}
