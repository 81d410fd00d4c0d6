package explain

import (
	"fmt"
	"strings"

	"github.com/xeparity/xeparity/emu/ppc"
)

// Registers gives a thread's registers as indented lines. It leaves out the
// floating-point and vector registers that are zero.
func Registers(s *ppc.State) string {
	const cell, width = 25, 4 * 25
	var b strings.Builder
	line := ""
	for r := range ppc.Registers() {
		v := r.Get(s)
		if r == ppc.RegReservation || v == (ppc.Value{}) && (r.Kind() == ppc.FPR || r.Kind() == ppc.VR) {
			continue
		}
		text := fmt.Sprintf("%6s %s", r, r.Format(v))
		text += strings.Repeat(" ", (cell-len(text)%cell)%cell)
		if len(line)+len(text) > width || r == ppc.RegR0 || r == ppc.RegLR {
			b.WriteString(strings.TrimRight(line, " ") + "\n")
			line = ""
		}
		line += text
	}
	return b.String() + strings.TrimRight(line, " ") + "\n"
}
