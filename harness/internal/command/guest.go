package command

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/vfs"
	"github.com/xeparity/xeparity/harness/internal/explain"
	"github.com/xeparity/xeparity/harness/internal/record"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
	"github.com/xeparity/xeparity/harness/internal/until"
)

// openGuest opens any GUEST, and protects each file that it reads from being an output.
func openGuest(env *Env, path string) (*emu.Guest, error) {
	guest, err := emu.Open(path, func(source string) (string, int) {
		env.Protect(source)
		return env.Origin(source)
	})
	if err == nil {
		env.Protect(guest.Path)
	}
	return guest, err
}

// runFlags are those of every command that runs a guest.
type runFlags struct {
	Guest         string           `arg:"" type:"input" help:"A XEX2 file, a disc image, a title's folder, a 32-bit big-endian ELF or a .s source."`
	Limit         *Count           `short:"n" name:"instructions" placeholder:"COUNT" help:"Stop after this many instructions, such as 50M."`
	Until         until.Point      `placeholder:"EXPORT:N" help:"Stop at the N-th call of an export, such as VdSwap:100. Never to get there is a finding."`
	Seed          uint64           `xor:"schedule" placeholder:"N" help:"The thread schedule. 0, the default, keeps every turn long."`
	Schedule      *kernel.Schedule `xor:"schedule" placeholder:"SCHEDULE" help:"Follow a schedule that explore printed, instead of a seed's."`
	Quiet         bool             `short:"q" help:"Leave out the guest's output, and say only what went wrong."`
	CacheDir      string           `type:"input" placeholder:"DIR" help:"What cache: holds at first. It is never written to."`
	Unimplemented string           `enum:"stop,continue" default:"stop" placeholder:"stop|continue" help:"What to do at a call to a missing export."`
	mapFlags
}

// title is an opened guest with all that its runs share.
type title struct {
	*emu.Guest
	flags *runFlags
	env   *Env
	cache *vfs.Medium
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

func (t *title) findUntil() error {
	s, err := record.Start(t.Guest, t.config(emu.Interpreter, nil), record.Options{Until: t.flags.Until})
	if err != nil {
		return err
	}
	defer s.Close()
	stop, err := s.Run(t.env.Context, t.limit())
	if err != nil {
		return err
	}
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
	if t.Guest, err = openGuest(env, f.Guest); err != nil {
		return nil, err
	}
	t.hashDisc = sync.OnceValues(func() (snapshot.Hash, error) { return hashFile(env, t.Path) })
	err = f.addSymbols(t.Image)
	if err == nil && f.CacheDir != "" {
		t.cache, err = vfs.OpenFolder(f.CacheDir)
	}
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

// hide keeps a command's own outputs from the guest, whose run they would change.
func (t *title) hide(paths ...string) {
	for _, path := range paths {
		t.Medium.Hide(path)
		t.cache.Hide(path)
	}
}

func (t *title) Close() {
	t.Guest.Close()
	_ = t.cache.Close() // nothing was written
}

// config returns the flags' machine. The guest's output goes to out, which may be nil.
func (t *title) config(engine emu.Engine, out io.Writer) emu.Config {
	c := emu.Config{Engine: engine, Policy: kernel.Seeded(t.flags.Seed), Cache: t.cache, SkipMissing: t.flags.Unimplemented == "continue"}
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
