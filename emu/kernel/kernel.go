// Package kernel is a deterministic Xbox 360 kernel and XAM, emulated at the
// level of their exports.
//
// One guest thread runs at a time. Each is a coroutine, so an export that
// blocks or calls back into the guest is plain sequential Go. Kernel calls take
// no virtual time and retire no instructions.
package kernel

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"io"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/emu/vfs"
)

// Config is everything that decides a run, and who hears of it.
type Config struct {
	Space  *mem.Space
	Engine ppc.Engine
	Files  *vfs.FS
	Title  *image.Image
	// TitlePath is the title's device path, ending in its file name.
	TitlePath string
	Policy    Policy
	// SkipMissing lets a call to a missing export return with r3 unchanged.
	SkipMissing bool

	// Debug receives what the guest prints.
	Debug    io.Writer
	Observer Observer // may be nil
}

// Counts are a run's totals so far.
type Counts struct {
	Instructions uint64
	Imports      uint64 // calls made
	Missing      uint64 // those of them that went to a missing export
	Swaps        uint64 // frames presented
}

// Kernel is one machine's kernel. It is not safe for concurrent use.
type Kernel struct {
	config   Config
	space    *mem.Space
	observer Observer
	counts   Counts

	scheduler
	timers  timerQueue
	objects objectTable
	pool    pool

	main      *Thread
	lastID    uint32
	lastCPU   uint8
	exited    hash.Hash // over the last registers of threads that are gone
	lingering []*Thread // gone, but with their addresses
	process   uint32
	title     *Module
	modules   []*Module
	thunks    map[uint32]*Export // by the address of their sc
	exported  map[*Export]uint32 // the addresses of variables
	skipped   []Skipped
	args      argBuffers

	executive executiveState
	io        ioState
}

// New loads a title and leaves its main thread ready to run.
func New(c Config) (*Kernel, error) {
	k := &Kernel{
		config:   c,
		space:    c.Space,
		observer: c.Observer,
		exited:   sha256.New(),
		objects:  newObjectTable(),
		thunks:   map[uint32]*Export{},
		exported: map[*Export]uint32{},
	}
	if err := k.boot(); err != nil {
		return nil, fmt.Errorf("loading the title: %w", err)
	}
	return k, nil
}

// Close ends every thread's coroutine. The space and the engine are the caller's to close, afterwards.
func (k *Kernel) Close() {
	k.observer = nil
	for _, t := range k.threads {
		t.abandon()
	}
}

// Counts returns the run's totals so far.
func (k *Kernel) Counts() Counts { return k.counts }

// Main returns the thread that enters the title.
func (k *Kernel) Main() *Thread { return k.main }

// Title returns the module that the machine was started with.
func (k *Kernel) Title() *Module { return k.title }

// Modules returns the loaded modules, in load order.
func (k *Kernel) Modules() []*Module { return k.modules }

// ExitedRegisters returns a hash of the last registers of every thread that has exited.
func (k *Kernel) ExitedRegisters() []byte { return k.exited.Sum(nil) }

// Details returns the kernel's state outside its objects and guest memory, as Object.Details does.
func (k *Kernel) Details() map[string]any {
	d := map[string]any{"clock": k.clock, "last_thread_id": k.lastID, "next_cpu": k.lastCPU}
	k.describeObjects(d)
	k.describeExecutive(d)
	k.describeIO(d)
	return d
}

// print passes on what the guest prints. A failed write is the writer's to
// report: the guest must not see it.
func (k *Kernel) print(text []byte) { _, _ = k.config.Debug.Write(text) }
