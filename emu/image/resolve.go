package image

import (
	"fmt"
	"strconv"
	"strings"
)

// Resolve reads an address as a user gives it: a symbol, a symbol and an offset
// as Describe writes them, or a hexadecimal number.
func (n *Names) Resolve(text string) (uint32, error) {
	if addr, ok := n.Addr(text); ok {
		return addr, nil
	}
	if i := strings.LastIndexByte(text, '+'); i >= 0 {
		addr, ok := n.Addr(text[:i])
		if offset, err := strconv.ParseUint(text[i+1:], 0, 32); ok && err == nil {
			return addr + uint32(offset), nil
		}
	}
	// A short word such as "add" or "face" is more likely a mistyped symbol.
	digits, marked := strings.CutPrefix(strings.ToLower(text), "0x")
	addr, err := strconv.ParseUint(digits, 16, 32)
	if err != nil || !marked && len(digits) != 8 {
		return 0, fmt.Errorf("%q is neither a symbol nor a hex address", text)
	}
	return uint32(addr), nil
}

// All returns one symbol for each named address, in order. The slice is the index's own.
func (n *Names) All() []Symbol { return n.symbols }
