package command

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/harness/internal/debugger"
	"github.com/xeparity/xeparity/harness/internal/gdb"
	"github.com/xeparity/xeparity/harness/internal/record"
	"github.com/xeparity/xeparity/harness/internal/term"
)

// debug serves the session to one debugger, and reports whether that ended the run.
func (c *execCmd) debug(t *title, s *record.Session, out *guestOutput) (killed bool, err error) {
	address, err := gdbAddress(t.env, c.GDB)
	if err != nil {
		return false, fmt.Errorf("--gdb: %w", err)
	}
	engine, err := c.engine(t.env)
	if err != nil {
		return false, err
	}
	session := debugger.Session{
		Machine: s.Machine, Turns: c.turns, Run: s.Run, Limit: t.limit(),
		Config: func() emu.Config { return t.config(engine, nil) },
	}
	if session.Executable, err = t.executableForGDB(); err != nil {
		return false, err
	}
	if c.StopAtEvent != nil {
		if _, err := t.runToEvent(s, out); err != nil {
			return false, err
		}
	}
	stream, err := acceptOne(t.env, address)
	if err != nil {
		return false, fmt.Errorf("--gdb: %w", err)
	}
	killed, err = debugger.Serve(t.env.Context, stream, session)
	if out.endLine(); err != nil {
		return false, fmt.Errorf("--gdb: %w", err)
	}
	if killed && !c.Quiet {
		fmt.Fprintf(t.env.Stdout, "stopped: by the debugger, after %d instructions\n", s.Kernel.Counts().Instructions)
	}
	return killed, nil
}

// executableForGDB returns an ELF as it is, for the sake of its debug information.
func (t *title) executableForGDB() ([]byte, error) {
	if t.Image.Format == image.ELF && !t.Medium.IsDisc() && t.Path == t.flags.Guest && t.flags.Map == "" {
		return os.ReadFile(t.Path)
	}
	return debugger.SymbolFile(t.Image), nil
}

func acceptOne(env *Env, address gdb.Address) (net.Conn, error) {
	listener, err := net.Listen(address.Network, address.Name)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	defer context.AfterFunc(env.Context, func() { listener.Close() })()
	fmt.Fprintf(env.Stderr, "waiting for GDB: target remote %s\n", term.Plain(listener.Addr().String()))
	stream, err := listener.Accept()
	return stream, cmp.Or(env.Context.Err(), err)
}

func gdbAddress(env *Env, text string) (gdb.Address, error) {
	address, err := gdb.ParseAddress(text)
	if address.Network == "unix" {
		address.Name = env.Path(address.Name)
	}
	return address, err
}
