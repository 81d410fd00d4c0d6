package gdb

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/xeparity/xeparity/emu/ppc"
	_ "github.com/xeparity/xeparity/emu/testflags"
)

// script is a stream that says what it was given, whatever it is told.
type script struct {
	net.Conn
	said  io.Reader
	heard bytes.Buffer
}

func saying(text string) *script { return &script{said: strings.NewReader(text)} }

func (s *script) Read(p []byte) (int, error)  { return s.said.Read(p) }
func (s *script) Write(p []byte) (int, error) { return s.heard.Write(p) }
func (*script) Close() error                  { return nil }
func (*script) SetDeadline(time.Time) error   { return nil }

func framed(bodies ...string) (text string) {
	for _, body := range bodies {
		text += fmt.Sprintf("+$%s#%02x", body, checksum([]byte(body)))
	}
	return text
}

func TestReceive(t *testing.T) {
	for _, c := range []struct{ stream, want, acks, fails string }{
		{stream: "+\x03noise$OK#9a", want: "OK", acks: "+"},
		{stream: "$OK#00$OK#9A", want: "OK", acks: "-+"},
		{stream: framed("0* 1"), want: "00001", acks: "+"}, // the manual's example of a run
		{stream: framed("}]}\x03"), want: "}#", acks: "+"},
		{stream: framed("*!"), fails: "stray *"},
		{stream: framed("a}"), fails: "stray }"},
		{stream: "$OK#9", fails: "unexpected EOF"},
		{stream: strings.Repeat("$#01", maxRetries), fails: "damaged"},
		{stream: "$" + strings.Repeat("a", MaxPacket+1<<13), fails: "over the limit"},
		{stream: framed("a" + strings.Repeat("*~", MaxPacket/90)), fails: "over the limit"},
	} {
		s := saying(c.stream)
		conn := NewConn(s)
		got, err := conn.Receive()
		if c.fails != "" && err != nil && strings.Contains(err.Error(), c.fails) {
			continue
		}
		err = errors.Join(err, conn.Flush())
		if err != nil || got != c.want || s.heard.String() != c.acks || c.fails != "" {
			t.Errorf("%.20q: got %.20q, acknowledged %q, %v", c.stream, got, &s.heard, err)
		}
	}
}

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]Address{
		"1234": {"tcp", "127.0.0.1:1234"}, ":1234": {"tcp", "127.0.0.1:1234"}, "[::1]:0": {"tcp", "[::1]:0"},
		"0.0.0.0:1": {"tcp", "0.0.0.0:1"}, "unix:a": {"unix", "a"}, "./a": {"unix", "./a"},
		"": {}, "unix:": {}, "host": {}, "65536": {},
	} {
		if got, err := ParseAddress(text); got != want || (err != nil) != (want == Address{}) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

// A stub with no description and no threads has GDB's classic layout, told apart by its size.
func TestPlainStub(t *testing.T) {
	for _, word := range []int{4, 8} {
		block := strings.Repeat("00", 31*word) + strings.Repeat("11", word) + strings.Repeat("xx", 32*8) + strings.Repeat("22", 4*word+12)
		c, err := NewClient(t.Context(), saying(framed("", "", "S05", block, block, "O6869", "W07")))
		if err != nil {
			t.Fatal(err)
		}
		var s ppc.State
		err = c.ReadRegisters(func(Field) bool { return true }, func(f Field, value []byte) { f.Set(&s, value) })
		if err != nil || s.GPR[31] != 0x1111111111111111>>(64-8*word) || s.PC != 0x22222222 || s.FPSCR != 0x22222222 {
			t.Errorf("%d-byte words: r31 %#x, pc %#x, fpscr %#x, %v", word, s.GPR[31], s.PC, s.FPSCR, err)
		}
		if halt, err := c.Step(); err != nil || halt != (Halt{Exited: true, Code: 7}) {
			t.Errorf("got %+v, %v", halt, err)
		}
	}
}

// Whatever is received can be sent, and comes out the same.
func FuzzReceive(f *testing.F) {
	f.Add("-+\x03$m0,4#fd$bad#00" + framed("0* }]", ""))
	f.Fuzz(func(t *testing.T, stream string) {
		for conn := NewConn(saying(stream)); ; {
			packet, err := conn.Receive()
			if err != nil {
				return
			}
			out := saying("")
			err = NewConn(out).Send(packet)
			if again, _ := NewConn(saying(out.heard.String())).Receive(); err != nil || again != packet && out.heard.Len() <= MaxPacket {
				t.Fatalf("%q came back as %q, %v", packet, again, err)
			}
		}
	})
}

// The replies are lines, so that the fuzzer need not find checksums.
func FuzzClient(f *testing.F) {
	f.Add(strings.Join([]string{
		"PacketSize=100;qXfer:features:read+;QStartNoAckMode+", "OK", `l<target><xi:include href="a"/></target>`,
		`l<reg name="pc" bitsize="32"/><reg name="r31" bitsize="64" regnum="3"/><reg name="lr" bitsize="32"/><reg name="ctr" bitsize="32"/><reg name="r31h" bitsize="32"/>`,
		"vCont;c;s", "T05thread:1;", "00000000", "00000000", "0000000000000001", "xxxxxxxx", "E01", "00000001", "0102", "0304", "T0bthread:2;", "m1", "l",
	}, "\n"))
	f.Fuzz(func(t *testing.T, replies string) {
		c, err := NewClient(t.Context(), saying(framed(strings.Split(replies, "\n")...)))
		if err != nil {
			return
		}
		defer c.Close()
		var s ppc.State
		_ = c.ReadRegisters(func(Field) bool { return true }, func(f Field, value []byte) {
			f.Set(&s, value)
			if len(f.Get(&s)) != len(value) {
				t.Fatalf("%s changed size", f.Name)
			}
		})
		if data, err := c.ReadMemory(0, 4); err == nil && len(data) != 4 {
			t.Fatalf("asked for 4 bytes, got %d", len(data))
		}
		_, _ = c.Step()
		c.HasOtherThreads()
	})
}
