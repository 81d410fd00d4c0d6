package gdb

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xeparity/xeparity/emu/ppc"
)

const (
	// DialPatience is how long Dial waits for a stub that may still be starting.
	DialPatience = 5 * time.Second
	// ReplyPatience is how long a stub may take over a request that does not run the guest.
	ReplyPatience = 30 * time.Second

	// defaultPacket is what GDB assumes that a stub can take.
	defaultPacket = 400
	// packetOverhead is room for a packet's framing and a memory request's address and length.
	packetOverhead = 32
)

// ErrRefused is in the error for a request that the stub does not support, or that failed there.
var ErrRefused = errors.New("the stub refused")

// Client is a debugger's connection to a stub of a big-endian PowerPC.
type Client struct {
	// Fields are the stub's registers, by number.
	Fields []Field
	// Thread is the one whose registers are read and written, and that steps.
	Thread string

	stream   net.Conn
	conn     *Conn
	release  func() bool
	chunk    int // the most bytes of memory in one packet
	vCont    bool
	inBlock  int    // how many of Fields a g packet holds
	selected string // the thread that the stub reads from
}

// Dial connects to a stub that has stopped its guest. The end of ctx ends any request.
func Dial(ctx context.Context, a Address) (*Client, error) {
	for deadline := time.Now().Add(DialPatience); ; time.Sleep(DialPatience / 250) {
		stream, err := (&net.Dialer{Timeout: DialPatience}).DialContext(ctx, a.Network, a.Name)
		if err == nil {
			return NewClient(ctx, stream)
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return nil, err
		}
	}
}

// NewClient greets the stub at the other end of stream, which it then owns.
func NewClient(ctx context.Context, stream net.Conn) (*Client, error) {
	c := &Client{stream: stream, conn: NewConn(stream), release: context.AfterFunc(ctx, func() { stream.Close() })}
	if err := c.greet(); err != nil {
		c.release()
		stream.Close()
		return nil, err
	}
	return c, nil
}

// Close asks the stub to end its guest, which has been stepped and perhaps altered.
func (c *Client) Close() {
	c.release()
	_ = c.conn.Send("k") // it may have gone already
	c.stream.Close()
}

func (c *Client) greet() error {
	reply, err := c.exchange("qSupported:swbreak+;hwbreak+;vContSupported+", ReplyPatience)
	if err != nil {
		return err
	}
	features, size := strings.Split(reply, ";"), uint64(defaultPacket)
	for _, f := range features {
		if digits, ok := strings.CutPrefix(f, "PacketSize="); ok {
			size, _ = strconv.ParseUint(digits, 16, 32) // nonsense gets the least, below
		}
	}
	c.chunk = int(min(max(size, 2*packetOverhead), MaxPacket)-packetOverhead) / 2
	if slices.Contains(features, "QStartNoAckMode+") {
		_, err := c.request("QStartNoAckMode")
		c.conn.NoAck = err == nil
	}
	if slices.Contains(features, "qXfer:features:read+") {
		c.Fields, err = readLayout(c.readDocument)
		if err != nil {
			return err
		}
	}
	actions, _ := c.request("vCont?") // optional
	c.vCont = strings.Contains(actions, ";s") && strings.Contains(actions, ";c")
	halt, err := c.await("?", ReplyPatience)
	if err == nil && halt.Exited {
		err = errors.New("its guest has already ended")
	}
	if err != nil {
		return err
	}
	c.Thread = halt.Thread
	return c.measureBlock()
}

// measureBlock learns which registers come together, and chooses a layout if the stub gave none.
func (c *Client) measureBlock() error {
	block, err := c.requestOfThread("g")
	if err != nil {
		return err
	}
	if len(c.Fields) == 0 {
		c.Fields = classicLayout(8)
		if len(block) < 2*(64*8+2*8) {
			c.Fields = classicLayout(4)
		}
	}
	for size := len(block) / 2; c.inBlock < len(c.Fields) && size >= c.Fields[c.inBlock].Size; c.inBlock++ {
		size -= c.Fields[c.inBlock].Size
	}
	for _, name := range []string{"pc", "r31", "lr", "ctr"} {
		if !slices.ContainsFunc(c.Fields, func(f Field) bool { return f.Register.String() == name }) {
			return fmt.Errorf("it is not a PowerPC: it has no register %s", name)
		}
	}
	return nil
}

func (c *Client) readDocument(name string) (text string, err error) {
	for len(text) < MaxPacket {
		reply, err := c.request(fmt.Sprintf("qXfer:features:read:%s:%x,%x", name, len(text), c.chunk))
		if err != nil {
			return "", err
		}
		text += reply[1:]
		if reply[0] != 'm' || len(reply) == 1 {
			return text, nil
		}
	}
	return "", errTooLong
}

// exchange sends a packet and returns the reply. A patience of 0 has no end.
func (c *Client) exchange(packet string, patience time.Duration) (string, error) {
	var deadline time.Time
	if patience != 0 {
		deadline = time.Now().Add(patience)
	}
	err := c.stream.SetDeadline(deadline)
	if err == nil {
		err = c.conn.Send(packet)
	}
	for err == nil {
		var reply string
		// The guest's output may come first.
		reply, err = c.conn.Receive()
		if err == nil && (reply == "OK" || !strings.HasPrefix(reply, "O")) {
			return reply, nil
		}
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("the stub closed the connection")
	}
	return "", fmt.Errorf("after %.40q: %w", packet, err)
}

func (c *Client) request(packet string) (string, error) {
	reply, err := c.exchange(packet, ReplyPatience)
	// Data comes in pairs of digits, so it is never an E and two more.
	if err == nil && (reply == "" || reply[0] == 'E' && (len(reply) == 3 || strings.HasPrefix(reply, "E."))) {
		err = fmt.Errorf("%w %.40q", ErrRefused, packet)
	}
	return reply, err
}

func (c *Client) requestOfThread(packet string) (string, error) {
	if c.Thread != c.selected {
		if _, err := c.request("Hg" + c.Thread); err != nil && !errors.Is(err, ErrRefused) {
			return "", err
		}
		c.selected = c.Thread
	}
	return c.request(packet)
}

// ReadRegisters passes got each register that comes with the general ones, and
// each other that is wanted. It leaves out those that the stub cannot give.
func (c *Client) ReadRegisters(wanted func(Field) bool, got func(Field, []byte)) error {
	block, err := c.requestOfThread("g")
	for i, f := range c.Fields {
		var digits string
		switch {
		case err != nil:
			return err
		case i < c.inBlock && len(block) >= 2*f.Size:
			digits, block = block[:2*f.Size], block[2*f.Size:]
		case f.Register != ppc.NoRegister && wanted(f):
			digits, err = c.request(fmt.Sprintf("p%x", f.Number))
			if errors.Is(err, ErrRefused) {
				err = nil
			}
		}
		if f.Register == ppc.NoRegister || len(digits) != 2*f.Size {
			continue
		}
		if value, bad := hex.DecodeString(digits); bad == nil { // an x stands for a digit that is not known
			got(f, value)
		}
	}
	return err
}

// WriteRegister sets one register.
func (c *Client) WriteRegister(f Field, value []byte) error {
	_, err := c.requestOfThread(fmt.Sprintf("P%x=%x", f.Number, value))
	return err
}

// ReadMemory returns size bytes, all or none.
func (c *Client) ReadMemory(addr, size uint32) ([]byte, error) {
	data := make([]byte, 0, size)
	for len(data) < int(size) {
		reply, err := c.request(fmt.Sprintf("m%x,%x", addr+uint32(len(data)), min(int(size)-len(data), c.chunk)))
		if err != nil {
			return nil, err
		}
		data, err = hex.AppendDecode(data, []byte(reply))
		if err != nil || len(data) > int(size) {
			return nil, fmt.Errorf("%.40q is not the memory that was asked for", reply)
		}
	}
	return data, nil
}

// WriteMemory stores data.
func (c *Client) WriteMemory(addr uint32, data []byte) error {
	for part := range slices.Chunk(data, c.chunk) {
		if _, err := c.request(fmt.Sprintf("M%x,%x:%x", addr, len(part), part)); err != nil {
			return err
		}
		addr += uint32(len(part))
	}
	return nil
}

// SetBreakpoint adds or removes a breakpoint.
func (c *Client) SetBreakpoint(addr uint32, on bool) error {
	verb := "z"
	if on {
		verb = "Z"
	}
	_, err := c.request(fmt.Sprintf("%s0,%x,4", verb, addr))
	return err
}

// HasOtherThreads reports whether the stub lists more than one.
func (c *Client) HasOtherThreads() bool {
	first, _ := c.request("qfThreadInfo") // a stub with one thread need not answer
	if !strings.HasPrefix(first, "m") {
		return false
	}
	second, _ := c.request("qsThreadInfo")
	return strings.Contains(first, ",") || strings.HasPrefix(second, "m")
}

// The signals by which a stub says why it stopped, in GDB's numbering.
const (
	SignalInterrupt = 2
	SignalIllegal   = 4
	SignalTrap      = 5
	SignalSegment   = 11
	SignalSystem    = 12
	SignalStop      = 17
)

// Halt is a stub's report that its guest has stopped.
type Halt struct {
	Exited bool
	// Code is the signal, or the exit code's low byte.
	Code   uint8
	Thread string // "" if it does not say
}

// Step runs one instruction of Thread.
func (c *Client) Step() (Halt, error) {
	switch {
	case c.vCont && c.Thread != "":
		return c.await("vCont;s:"+c.Thread, 0)
	case c.vCont:
		return c.await("vCont;s", 0)
	}
	return c.await("s", 0)
}

// Continue runs all threads until one stops.
func (c *Client) Continue() (Halt, error) {
	if c.vCont {
		return c.await("vCont;c", 0)
	}
	return c.await("c", 0)
}

func (c *Client) await(packet string, patience time.Duration) (Halt, error) {
	reply, err := c.exchange(packet, patience)
	if err != nil {
		return Halt{}, err
	}
	head, _, _ := strings.Cut(reply, ";")
	head = head[:min(len(head), len("T05"))]
	code, err := strconv.ParseUint(head[min(len(head), 1):], 16, 8)
	if err != nil || !strings.ContainsAny(head[:1], "STWX") {
		return Halt{}, fmt.Errorf("after %q: %.40q does not say why the guest stopped", packet, reply)
	}
	halt := Halt{Exited: head[0] == 'W' || head[0] == 'X', Code: uint8(code)}
	for pair := range strings.SplitSeq(reply[len(head):], ";") {
		if id, ok := strings.CutPrefix(pair, "thread:"); ok {
			halt.Thread = id
		}
	}
	// A stub turns to the thread that stopped.
	c.selected = cmp.Or(halt.Thread, c.selected)
	return halt, nil
}
