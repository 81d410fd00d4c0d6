// Package until names a point of a run that every engine shares, whatever its
// speed: a count of calls to one export.
package until

import (
	"fmt"
	"strconv"
	"strings"
)

// Point is the Count-th call of Export, counted from 1 over all threads. The
// zero value is no point.
type Point struct {
	Export string
	Count  uint64
}

// IsZero reports whether p is no point.
func (p Point) IsZero() bool { return p.Count == 0 }

func (p Point) String() string { return fmt.Sprintf("%s:%d", p.Export, p.Count) }

// UnmarshalText parses EXPORT:N.
func (p *Point) UnmarshalText(text []byte) error {
	export, digits, _ := strings.Cut(string(text), ":")
	count, err := strconv.ParseUint(digits, 10, 64)
	if err != nil || export == "" || count == 0 {
		return fmt.Errorf("%q is not an export and a count of its calls, such as VdSwap:100", text)
	}
	*p = Point{export, count}
	return nil
}

// Counter counts the calls that lead up to a point.
type Counter struct {
	Point
	Seen uint64
}

// Add takes note of a call, and reports whether it is the point.
func (c *Counter) Add(export string) bool {
	if export != c.Export {
		return false
	}
	c.Seen++
	return c.Seen == c.Count
}

// Reached reports whether there is a point, and the calls have come to it.
func (c *Counter) Reached() bool { return !c.IsZero() && c.Seen >= c.Count }

// Shortfall says how far from the point the calls are, or returns "" if they are there or there is none.
func (c *Counter) Shortfall() string {
	if c.Seen >= c.Count {
		return ""
	}
	return fmt.Sprintf("never reached %s, having made %d of those calls", c.Point, c.Seen)
}
