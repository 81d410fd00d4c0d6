package debugger

import (
	"bytes"
	"context"
	"debug/elf"
	"fmt"
	"net"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/asm"
	"github.com/xeparity/xeparity/emu/kernel"
	_ "github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/harness/internal/gdb"
	"github.com/xeparity/xeparity/harness/internal/record"
	"github.com/xeparity/xeparity/harness/internal/testguest"
)

// client is the debugger's end of a served machine.
type client struct {
	*gdb.Conn
	stream  net.Conn
	machine *emu.Machine
	served  chan error
	fatal   func(...any)
}

func serve(fatal func(...any), guest *emu.Guest, seed, limit uint64) *client {
	config := func() emu.Config { return emu.Config{Policy: kernel.Seeded(seed)} }
	turns := NoteTurns(config().Policy)
	m, err := guest.Boot(emu.Config{Policy: turns})
	if err != nil {
		fatal(err)
	}
	near, far := net.Pipe()
	c := &client{gdb.NewConn(near), near, m, make(chan error, 1), fatal}
	go func() {
		_, err := Serve(context.Background(), far, Session{m, turns, m.Run, limit, config, SymbolFile(guest.Image)})
		c.served <- err
	}()
	c.ask(noAckMode)
	c.NoAck = c.Flush() == nil
	return c
}

// ask returns "" once the server has hung up.
func (c *client) ask(format string, args ...any) (reply string) {
	if c.Send(fmt.Sprintf(format, args...)) == nil {
		reply = c.reply()
	}
	return reply
}

func (c *client) reply() string {
	for {
		if reply, _ := c.Receive(); reply == ok || !strings.HasPrefix(reply, "O") {
			return reply
		}
	}
}

func (c *client) leave() {
	c.stream.Close()
	if err := <-c.served; err != nil {
		c.fatal(err)
	}
}

func assemble(t testing.TB, source string) *emu.Guest {
	img, err := asm.Assemble([]asm.Source{{Name: "test.s", Text: []byte(source)}}, asm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return &emu.Guest{Image: img, Name: "default.xex"}
}

func finalDigest(t *rapid.T, m *emu.Machine) string {
	defer m.Close()
	stop, err := m.Run(context.Background(), emu.Unbounded)
	if err != nil {
		t.Fatal(err)
	}
	return string(record.Digest(m, stop).Encode())
}

// A step back undoes a step, and no way of moving about changes the run.
func TestMovingChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		guest, seed := testguest.Draw(t), rapid.Uint64().Draw(t, "seed")
		c := serve(t.Fatal, guest, seed, emu.Unbounded)
		c.ask("Z0,%x,4", guest.Image.Entry+4*rapid.Uint32Range(0, 150).Draw(t, "breakpoint"))
		c.ask("Z2,%x,4", testguest.Semaphore+4)
		for _, move := range rapid.SliceOfN(rapid.SampledFrom([]string{"c", "c", "vCont;c:1", "s", "vCont;s;c", "bs", "bc"}), 1, 12).Draw(t, "moves") {
			if !strings.HasPrefix(c.ask("%s", move), "T05") {
				break
			}
			_, thread, _ := strings.Cut(c.ask("qC"), "QC")
			before := c.ask("g")
			if c.ask("vCont;s:%s", thread) != "T05thread:"+thread+";" {
				continue // it has exited, or touched the watch
			}
			pc := func(registers string) string { return registers[32*8:][:8] }
			// A thread that was inside a call has left it since, so only its place is sure to be the same.
			c.ask("bs")
			if pc(c.ask("g")) != pc(before) {
				t.Fatalf("thread %s was at %s, and is back at %s", thread, pc(before), pc(c.ask("g")))
			}
		}
		c.leave()
		plain, err := guest.Boot(emu.Config{Policy: kernel.Seeded(seed)})
		if err != nil {
			t.Fatal(err)
		}
		if got, want := finalDigest(t, c.machine), finalDigest(t, plain); got != want {
			t.Fatalf("got %s\nwant %s", got, want)
		}
	})
}

func TestBreakpointIsHitAgainAfterGoingBack(t *testing.T) {
	guest := assemble(t, "_start: nop; nop; nop; nop; blr")
	c := serve(t.Fatal, guest, 0, emu.Unbounded)
	defer c.machine.Close()
	defer c.leave()
	at := fmt.Sprintf("%x", guest.Image.Entry+12)
	c.ask("Z0,%s,4", at)
	for _, move := range []string{"c", "bs", "bs", "c"} {
		c.ask("%s", move)
	}
	if pc := c.ask("p20"); pc != at {
		t.Errorf("stopped at %q, want %s", pc, at)
	}
}

func TestContinuingOneThreadRunsNoOther(t *testing.T) {
	guest := assemble(t, "function _start\nthread handle, other\njoin handle\nreturn 0\nother: nop; blr\n.data\nhandle: .long 0")
	c := serve(t.Fatal, guest, 0, emu.Unbounded)
	defer c.machine.Close()
	defer c.leave()
	other, _ := guest.Image.Names().Addr("other")
	c.ask("Z0,%x,4", other+4)
	for _, move := range [][2]string{
		{"c:1", "T11thread:1;"}, {"c:1", "T11thread:1;"}, {"c:7", failed}, {"c:1;c:2", "T05thread:2;"}, {"c:1", "T11thread:1;"},
	} {
		if reply := c.ask("vCont;%s", move[0]); reply != move[1] {
			t.Fatalf("%s gave %q, want %q", move[0], reply, move[1])
		}
	}
}

func TestInterruptAndLimit(t *testing.T) {
	guest := assemble(t, "_start: b _start")
	c := serve(t.Fatal, guest, 0, emu.Unbounded)
	err := c.Send("c")
	if _, writeErr := c.stream.Write([]byte{3}); err != nil || writeErr != nil {
		t.Fatal(err, writeErr)
	}
	if reply := c.reply(); reply != "T02thread:1;" {
		t.Errorf("Ctrl-C gave %q", reply)
	}
	c.leave()
	c.machine.Close()

	c = serve(t.Fatal, guest, 0, 100)
	for _, move := range []string{"c", "s"} {
		if reply := c.ask("%s", move); reply != "T11thread:1;" || c.machine.Kernel.Counts().Instructions != 100 {
			t.Errorf("%s at the limit gave %q", move, reply)
		}
	}
	c.leave()
	c.machine.Close()
}

func TestSymbolFile(t *testing.T) {
	guest := assemble(t, "_start: blr\n.data\nword: .long 1")
	file, err := elf.NewFile(bytes.NewReader(SymbolFile(guest.Image)))
	if err != nil {
		t.Fatal(err)
	}
	symbols, err := file.Symbols()
	want, _ := guest.Image.Names().Addr("word")
	if err != nil || len(symbols) != 2 || symbols[1].Name != "word" || symbols[1].Value != uint64(want) || elf.ST_TYPE(symbols[0].Info) != elf.STT_FUNC {
		t.Errorf("got %+v, %v", symbols, err)
	}
}

// Each line is a packet. The server must answer them all, and serve no file but its own.
func FuzzServer(f *testing.F) {
	guest := assemble(f, "function _start\nthread handle, other\njoin handle\nreturn 0\nother: blr\n.data\nhandle: .long 0")
	f.Add("qSupported\n?\ng\nHg1\np20\nP3=00000001\nm82001000,8\nM82010000,1:ff\nZ0,82001010,4\nZ2,82010000,4\nc\nc\nbs\nbc\nvCont;s:1;c\nT2\nz0,82001010,4\nD")
	f.Add("qXfer:features:read:target.xml:0,10\nvFile:open:2f6775657374,0,0\nvFile:pread:1,10,0\nvFile:fstat:1\nqRcmd,74687265616473\nqfThreadInfo\nqThreadExtraInfo,1\nk")
	f.Fuzz(func(t *testing.T, packets string) {
		c := serve(t.Fatal, guest, 0, 10_000)
		defer c.machine.Close()
		defer c.leave()
		for packet := range strings.SplitSeq(packets, "\n") {
			reply := c.ask("%s", packet)
			if strings.HasPrefix(packet, "vFile:open:") && reply == "F1" && !strings.Contains(packet, ":2f6775657374,") {
				t.Fatalf("%q opened a file", packet)
			}
		}
	})
}
