package kernel

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"math"

	"github.com/xeparity/xeparity/emu/abi"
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
	Exports   *Table
	// Services are this machine's own, in the order in which they start.
	Services []Service
	Policy   Policy
	// TimeScale is the percentage of the usual virtual time that instructions take. Up to 100, it changes nothing.
	TimeScale uint32
	// Speedup fits 1<<Speedup instructions into the usual time of one.
	Speedup uint8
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
	onWrite  func(t *Thread, addr, size uint32)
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
	// noRegisters is the State of every thread that has exited.
	noRegisters ppc.State
	process     uint32
	title       *Module
	modules     []*Module
	thunks      thunks
	exported    map[*Export]uint32 // the addresses of variables
	skipped     []Skipped
	stubs       abi.Ptr // the page of thunks made at run time
	stubOf      map[*Export]uint32

	hypervisorCalls map[uint16]*Export

	dpcs          [abi.CPUCount]dpcQueue
	notifications []abi.Ptr // EX_THREAD_REGISTRATIONs, highest priority first
	randomBlocks  uint64
}

// New loads a title and leaves its main thread ready to run.
func New(c Config) (*Kernel, error) {
	k := &Kernel{
		config:   c,
		space:    c.Space,
		observer: c.Observer,
		exited:   sha256.New(),
		objects:  newObjectTable(),
		thunks:   thunks{all: map[uint32]*Export{}},
		exported: map[*Export]uint32{},

		hypervisorCalls: map[uint16]*Export{},
	}
	k.nextDrift = math.MaxUint64
	if c.TimeScale > 100 {
		k.nextDrift = driftPeriod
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
		t.stopCoroutine()
	}
}

// Counts returns the run's totals so far.
func (k *Kernel) Counts() Counts { return k.counts }

// CountFrame counts a frame that the title has presented.
func (k *Kernel) CountFrame() { k.counts.Swaps++ }

// Space returns guest memory.
func (k *Kernel) Space() *mem.Space { return k.space }

// Files returns the guest's file system.
func (k *Kernel) Files() *vfs.FS { return k.config.Files }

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
	files := k.config.Files.Hash()
	d := map[string]any{
		"clock": k.clock, "last_thread_id": k.lastID, "next_cpu": k.lastCPU, "files": files[:],
		"pool_blocks": len(k.pool.sizes), "thread_notifications": addresses(k.notifications), "random_blocks": k.randomBlocks,
	}
	for cpu := range k.dpcs {
		d[fmt.Sprintf("dpcs_%d", cpu)] = addresses(k.dpcs[cpu].queued)
	}
	k.describeObjects(d)
	for _, s := range k.config.Services {
		s.Describe(d)
	}
	return d
}

// Print passes on what the guest prints. A failed write is the writer's to
// report: the guest must not see it.
func (k *Kernel) Print(text []byte) {
	if k.observer != nil {
		k.observer.Print(text)
	}
	_, _ = k.config.Debug.Write(text)
}

func addresses(list []abi.Ptr) []Address {
	out := make([]Address, len(list))
	for i, p := range list {
		out[i] = Address(p)
	}
	return out
}

// maxQueued bounds each queue that the kernel keeps on the host: a thread's
// APCs, a completion port's packets, the notification routines.
const maxQueued = 1 << 16
