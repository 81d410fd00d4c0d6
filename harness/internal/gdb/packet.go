// Package gdb speaks GDB's remote serial protocol: its packets, its
// descriptions of registers, and the debugger's side of a conversation.
package gdb

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
)

// MaxPacket bounds a packet, both as sent and once its runs are expanded.
const MaxPacket = 1 << 20

const (
	interrupt  = 0x03
	escape     = '}'
	escapeBit  = 0x20
	repeat     = '*'
	repeatBias = 29

	// maxRetries is how many damaged packets in a row, either way, end a conversation.
	maxRetries = 8
)

var (
	errTooLong = fmt.Errorf("a packet is over the limit of %d bytes", MaxPacket)
	errDamaged = errors.New("packets keep arriving damaged")
)

// Conn carries packets over a stream. It is not safe for concurrent use.
type Conn struct {
	// NoAck is set once both ends have agreed to do without acknowledgements.
	NoAck bool

	in   *bufio.Reader
	out  *bufio.Writer
	last []byte // the last packet sent, in case it is asked for again
}

// NewConn starts a conversation.
func NewConn(stream io.ReadWriter) *Conn {
	return &Conn{in: bufio.NewReader(stream), out: bufio.NewWriter(stream)}
}

// Send writes one packet, which may hold any bytes.
func (c *Conn) Send(payload string) error {
	c.last = append(c.last[:0], '$')
	for _, b := range []byte(payload) {
		if b == '$' || b == '#' || b == escape || b == repeat {
			c.last, b = append(c.last, escape), b^escapeBit
		}
		c.last = append(c.last, b)
	}
	c.last = fmt.Appendf(c.last, "#%02x", checksum(c.last[1:]))
	_, _ = c.out.Write(c.last) // Flush reports it
	return c.Flush()
}

// Flush sends the acknowledgement of the last packet, which otherwise goes out
// with the next one, or before the next wait.
func (c *Conn) Flush() error { return c.out.Flush() }

// Receive returns the next whole packet, passing over whatever lies between packets.
func (c *Conn) Receive() (string, error) {
	for retries := 0; retries < maxRetries; {
		if err := c.Flush(); err != nil {
			return "", err
		}
		switch b, err := c.in.ReadByte(); {
		case err != nil:
			return "", err
		case b == '-' && !c.NoAck:
			retries++
			_, _ = c.out.Write(c.last) // Flush reports it
		case b == '$':
			body, intact, err := c.readBody()
			if err != nil {
				return "", err
			}
			c.acknowledge(intact)
			if intact {
				return decode(body)
			} else if c.NoAck {
				return "", errDamaged // nobody will send it again
			}
			retries++
		}
	}
	return "", errDamaged
}

func (c *Conn) acknowledge(intact bool) {
	switch {
	case c.NoAck:
	case intact:
		_ = c.out.WriteByte('+') // Flush reports it
	default:
		_ = c.out.WriteByte('-')
	}
}

// readBody reads on from a packet's $ to the end of its checksum.
func (c *Conn) readBody() (body []byte, intact bool, err error) {
	for more := true; more; {
		part, err := c.in.ReadSlice('#')
		more = errors.Is(err, bufio.ErrBufferFull)
		if err != nil && !more {
			return nil, false, err
		}
		body = append(body, part...)
		if len(body) > MaxPacket {
			return nil, false, errTooLong
		}
	}
	var digits [2]byte
	if _, err := io.ReadFull(c.in, digits[:]); err != nil {
		return nil, false, err
	}
	body = body[:len(body)-1]
	sum, err := strconv.ParseUint(string(digits[:]), 16, 8)
	return body, err == nil && byte(sum) == checksum(body), nil
}

func checksum(body []byte) (sum byte) {
	for _, b := range body {
		sum += b
	}
	return sum
}

// decode undoes escapes and run-length encoding.
func decode(body []byte) (string, error) {
	payload := make([]byte, 0, len(body))
	for i := 0; i < len(body); i++ {
		b := body[i]
		if b != escape && b != repeat {
			payload = append(payload, b)
			continue
		}
		i++
		switch {
		case i == len(body), b == repeat && (len(payload) == 0 || body[i] < repeatBias):
			return "", fmt.Errorf("a packet has a stray %c", b)
		case b == escape:
			payload = append(payload, body[i]^escapeBit)
		default:
			payload = append(payload, bytes.Repeat(payload[len(payload)-1:], int(body[i])-repeatBias)...)
		}
		if len(payload) > MaxPacket {
			return "", errTooLong
		}
	}
	return string(payload), nil
}

// AwaitInterrupt returns nil when the other end presses Ctrl-C, or else the error that ends the wait.
func (c *Conn) AwaitInterrupt() error {
	for {
		if b, err := c.in.ReadByte(); err != nil || b == interrupt {
			return err
		}
	}
}
