package scenario

import (
	"fmt"
	"strings"
)

// GuestCounts counts a guest once for each other engine, or once if it was skipped.
type GuestCounts struct{ Equal, Different, Skipped int }

// Add adds other to c.
func (c *GuestCounts) Add(other GuestCounts) {
	*c = GuestCounts{c.Equal + other.Equal, c.Different + other.Different, c.Skipped + other.Skipped}
}

func (c GuestCounts) String() string {
	return fmt.Sprintf("Guests on other engines: %d the same, %d different, %d not compared.", c.Equal, c.Different, c.Skipped)
}

// Comparisons is how one scenario's guests fared on other engines.
type Comparisons struct {
	counts       GuestCounts
	claimed      map[string]bool
	report, rest strings.Builder
}

// Claim reports whether key is new, so that a guest which many lines run is compared once.
func (c *Comparisons) Claim(key string) bool {
	if c.claimed == nil {
		c.claimed = map[string]bool{}
	}
	isNew := !c.claimed[key]
	c.claimed[key] = true
	return isNew
}

// Add records what differs for a guest on an engine. Any difference fails the scenario, which still runs to its end.
func (c *Comparisons) Add(guest, engine, differences string) {
	if differences == "" {
		c.counts.Equal++
		fmt.Fprintf(&c.rest, "%s does the same on %s\n", guest, engine)
		return
	}
	c.counts.Different++
	fmt.Fprintf(&c.report, "%s differs on %s:\n", guest, engine)
	for line := range strings.Lines(strings.TrimRight(differences, "\n") + "\n") {
		c.report.WriteString("  " + line)
	}
}

// Skip records why a guest was not compared.
func (c *Comparisons) Skip(guest, why string) {
	c.counts.Skipped++
	fmt.Fprintf(&c.rest, "%s was not compared: %s\n", guest, why)
}

// addTo completes the result of a scenario.
func (c *Comparisons) addTo(result *Result, verbose bool) {
	result.Guests = c.counts
	if verbose {
		result.Log += c.rest.String()
	}
	if c.counts.Different > 0 {
		result.Status, result.Log = Failed, result.Log+c.report.String()
	}
}
