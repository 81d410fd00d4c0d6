package gdb

import (
	"fmt"
	"net"
	"strconv"
	"strings"
)

// Address is where a stub listens.
type Address struct {
	Network string // "tcp" or "unix"
	Name    string
}

const unixPrefix = "unix:"

// ParseAddress reads PORT, :PORT, HOST:PORT, unix:PATH, or a path with a slash
// in it. Without a host, a port is on loopback.
func ParseAddress(text string) (Address, error) {
	if path, ok := strings.CutPrefix(text, unixPrefix); ok && path != "" || strings.ContainsAny(text, `/\`) {
		return Address{"unix", path}, nil
	}
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = "", text
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return Address{}, fmt.Errorf("%q is not an address such as 1234, localhost:1234 or %sgdb.sock", text, unixPrefix)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	return Address{"tcp", net.JoinHostPort(host, port)}, nil
}
