// Package explain puts a machine's state into words: addresses by name, why it
// stopped, call stacks, and what its threads wait for. All that it returns is
// safe to print, whatever the guest has called things.
package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/harness/internal/functions"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// Explainer describes one machine as it is at each call.
type Explainer struct {
	m     *emu.Machine
	names map[*image.Image]*functions.Namer
	// hurried leaves leaf functions unnamed, since finding them takes longer than many a run.
	hurried bool
}

// New is cheap: names are indexed when first needed.
func New(m *emu.Machine) *Explainer {
	return &Explainer{m: m, names: map[*image.Image]*functions.Namer{}}
}

// module returns the loaded module that holds addr, with its names, or nil.
func (x *Explainer) module(addr uint32) (*kernel.Module, *functions.Namer) {
	for _, m := range x.m.Kernel.Modules() {
		if m.Image == nil || m.Image.Bytes(addr, 1) == nil {
			continue
		}
		if x.names[m.Image] == nil {
			x.names[m.Image] = functions.NewNamer(m.Image)
		}
		return m, x.names[m.Image]
	}
	return nil, nil
}

// Name gives an address as name, name+0x10 or library.xex!name, or else "".
func (x *Explainer) Name(addr uint32) string {
	m, names := x.module(addr)
	if m == nil {
		return ""
	}
	name := names.Given.Describe(addr)
	if !x.hurried {
		name = names.Describe(addr)
	}
	if m != x.m.Kernel.Title() {
		name = strings.TrimSuffix(m.Name+"!"+name, "!")
	}
	return term.Plain(name)
}

// Place gives an address with its symbol and source line, where they are known.
func (x *Explainer) Place(addr uint32) string {
	known := x.Name(addr)
	if line, ok := x.m.Guest.Image.LineAt(addr); ok {
		known = strings.TrimPrefix(known+", "+term.Plain(line.String()), ", ")
	}
	if known == "" {
		return fmt.Sprintf("0x%08x", addr)
	}
	return fmt.Sprintf("0x%08x (%s)", addr, known)
}

// Stop says in one line why and where a run stopped.
func (x *Explainer) Stop(stop kernel.Stop) string {
	var what string
	switch reason := term.Plain(stop.Reason); stop.Kind {
	case kernel.Exit:
		what = fmt.Sprintf("exit code 0x%08x", stop.ExitCode)
	case kernel.Fault:
		what = fmt.Sprintf("fault in thread %d at %s: %s", stop.Thread.ID, x.Place(stop.PC), reason)
	case kernel.Unimplemented:
		what = fmt.Sprintf("missing export %s, called by thread %d from %s", reason, stop.Thread.ID, x.Place(stop.PC))
	case kernel.Deadlock:
		if what = "deadlock"; reason != "" {
			what += ": " + reason
		}
	case kernel.Budget:
		hurried := Explainer{x.m, x.names, true}
		what = fmt.Sprintf("budget used up with thread %d at %s", stop.Thread.ID, hurried.Place(stop.PC))
	default:
		what = reason + " at " + x.Place(stop.PC)
	}
	return fmt.Sprintf("%s, after %s", what, term.Counted(x.m.Kernel.Counts().Instructions, "instruction"))
}

// Failure gives the lines that follow Stop when a guest went wrong: the call
// stack of the thread to blame, or else all the threads.
func (x *Explainer) Failure(stop kernel.Stop) string {
	switch stop.Kind {
	case kernel.Fault, kernel.Unimplemented:
		return x.Stack(stop.Thread)
	case kernel.Deadlock, kernel.Budget:
		return x.Threads()
	}
	return ""
}

// Stack gives a thread's call stack, innermost first, as indented lines.
func (x *Explainer) Stack(t *kernel.Thread) string {
	var b strings.Builder
	if e := t.Inside(); e != nil {
		fmt.Fprintf(&b, "  in %s\n", term.Plain(e.Name))
	}
	sites := t.Backtrace()
	if t.Role != "" {
		sites = slices.DeleteFunc(sites, func(addr uint32) bool { return addr == 0 }) // its own work is not guest code
	}
	for i := 0; i < len(sites); i++ {
		fmt.Fprintf(&b, "  #%d %s", i, x.Place(sites[i]))
		first := i
		for i+1 < len(sites) && sites[i+1] == sites[i] {
			i++
		}
		if i > first {
			fmt.Fprintf(&b, ", %d times", i-first+1)
		}
		b.WriteByte('\n')
	}
	if len(sites) == kernel.MaxBacktrace {
		b.WriteString("  ...\n")
	}
	return b.String()
}

// Hit describes a thread that is about to run a probed instruction.
func (x *Explainer) Hit(t *kernel.Thread) string {
	return fmt.Sprintf("%s, thread %d, after %d instructions: r3=%#x r4=%#x r5=%#x r6=%#x lr=%s",
		x.Place(t.PC), t.ID, x.m.Kernel.Counts().Instructions, t.GPR[3], t.GPR[4], t.GPR[5], t.GPR[6], x.Place(uint32(t.LR)))
}

// Overwrite describes a write that is about to happen.
func (x *Explainer) Overwrite(w mem.Overwrite) string {
	who := "the kernel or a device"
	if t := x.m.Kernel.Writer(); t != nil && t.Inside() != nil {
		who = fmt.Sprintf("thread %d in %s from %s", t.ID, term.Plain(t.Inside().Name), x.Place(t.Site()))
	} else if t != nil {
		who = fmt.Sprintf("thread %d at %s", t.ID, x.Place(t.PC))
	}
	return fmt.Sprintf("%s %s -> %s, by %s, after %d instructions", x.Place(w.Addr), someBytes(w.Old), someBytes(w.New), who, x.m.Kernel.Counts().Instructions)
}

func someBytes(b []byte) string {
	const most = 32
	if len(b) > most {
		return fmt.Sprintf("%x... (%d bytes)", b[:most], len(b))
	}
	return fmt.Sprintf("%x", b)
}
