package command

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// Count is a flag's number of things, written 50000000, 50_000_000, 50M or 4B.
type Count uint64

// UnmarshalText parses a count. K, M and B stand for thousand, million and billion.
func (c *Count) UnmarshalText(text []byte) error {
	digits, scale := strings.ToUpper(strings.ReplaceAll(string(text), "_", "")), uint64(1)
	if n := len(digits); n > 0 {
		if s, ok := map[byte]uint64{'K': 1e3, 'M': 1e6, 'B': 1e9}[digits[n-1]]; ok {
			digits, scale = digits[:n-1], s
		}
	}
	n, err := strconv.ParseUint(digits, 10, 64)
	overflow, n := bits.Mul64(n, scale)
	if err != nil || overflow != 0 {
		return fmt.Errorf("%q is not a count such as 50000000, 50M or 4B", text)
	}
	*c = Count(n)
	return nil
}
