package kernel

import (
	"errors"
	"fmt"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/mem"
)

const (
	processBlock = abi.VariablePages + 0x1000

	// hostStacks is the room that canary's own five threads take before the title's.
	hostStacks = 5 * (workerStack + 2*stackGuard)

	defaultWorkspace = 384 << 10
	minWorkspace     = 256 << 10

	// elfStack is what Linux would give an ELF guest, which cannot ask.
	elfStack = 8 << 20
)

func (k *Kernel) boot() error {
	title := k.config.Title
	if err := checkRunnable(title); err != nil {
		return err
	}
	k.space.SetBreakpoint(ReturnAddress, true) // physical memory may be mapped there
	if err := k.takeSystemMemory(); err != nil {
		return err
	}
	k.process = processBlock
	for _, s := range k.config.Services {
		s.Start(k)
	}
	k.loadSystemModules()
	var err error
	k.title, err = k.mapModule(title, k.config.TitlePath)
	if err != nil {
		return err
	}
	if title.Format == image.XEX {
		size := uint32(defaultWorkspace)
		if title.WorkspaceSize != 0 {
			size = max(title.WorkspaceSize, minWorkspace)
		}
		if _, err := k.space.Alloc(mem.Request{Heap: mem.Virtual4K, Size: size, Protection: mem.ReadWrite}); err != nil {
			return fmt.Errorf("its workspace of %d bytes: %w", size, err)
		}
	}
	var s abi.Status
	if k.main, s = k.newThread(threadOptions{entry: title.Entry, flags: abi.CreateSuspended, start: k.runTitle}); s.Failed() {
		return fmt.Errorf("its stack of %d bytes and its thread-local storage do not fit in guest memory", k.titleStackSize())
	}
	return k.link(k.title)
}

func checkRunnable(title *image.Image) error {
	switch {
	case title.Base < abi.NullGuard:
		return fmt.Errorf("it is linked at 0x%x, in the first 64 KiB, which stay unmapped to catch null pointers: link it higher, such as at 0x10000000", title.Base)
	case title.Entry == 0 && title.IsDLL:
		return errors.New("it is a DLL with no entry point, so there is nothing to run: run a title that loads it")
	case title.Entry == 0:
		return errors.New("it has no entry point")
	}
	return nil
}

func (k *Kernel) takeSystemMemory() error {
	for _, r := range []struct {
		addr, size uint32
		take       func(addr, size uint32, p mem.Protection) error
		protection mem.Protection
	}{
		{0, abi.NullGuard, k.space.Map, mem.NoAccess},
		{abi.VariablePages, abi.VariablePagesSize, k.space.Map, mem.ReadWrite},
		{abi.StackRegion, hostStacks, k.space.Reserve, mem.NoAccess},
		{mem.FromPhysical(0), 16 << 20, k.space.Map, mem.ReadWrite},
		{mem.FromPhysical(0x1FCB0000), 0x350000, k.space.Reserve, mem.NoAccess},
		{abi.VideoPages, abi.VideoPagesSize, k.space.Map, mem.ReadWrite},
	} {
		if err := r.take(r.addr, r.size, r.protection); err != nil {
			return fmt.Errorf("system memory at 0x%08x: %w", r.addr, err)
		}
	}
	return nil
}

func (k *Kernel) titleStackSize() uint32 {
	if k.title.Image.Format == image.ELF {
		return elfStack
	}
	return k.title.Image.StackSize
}

// runTitle is the main thread. The run ends when the entry function returns.
func (k *Kernel) runTitle(t *Thread) uint32 {
	if !t.Attach(k.title) {
		t.Fault("a DLL that the title imports from refused to load")
	}
	if k.title.Image.IsDLL {
		t.enter(t.Entry, k.title.Pointer, processAttach)
	} else {
		t.enter(t.Entry)
	}
	if k.observer != nil {
		k.observer.Entry(t)
	}
	code := t.run()
	if k.observer != nil {
		k.observer.ThreadExit(t, code)
	}
	t.EndTitle(code)
	return code
}
