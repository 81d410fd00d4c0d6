package explain

import (
	"fmt"
	"strings"

	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/cpu"
)

// Registers gives a thread's registers as indented lines. It leaves out the
// floating-point and vector registers that are zero.
func Registers(s *ppc.State) string {
	const cell, width = 25, 4 * 25
	var b strings.Builder
	line := ""
	for _, r := range cpu.Registers() {
		v := r.Get(s)
		if r.Name == "reservation" || v == (cpu.Value{}) && r.Size > 4 && strings.ContainsAny(r.Name[:1], "fv") {
			continue
		}
		text := fmt.Sprintf("%6s %s", r.Name, r.Format(v))
		text += strings.Repeat(" ", (cell-len(text)%cell)%cell)
		if len(line)+len(text) > width || r.Name == "r0" || r.Name == "lr" {
			b.WriteString(strings.TrimRight(line, " ") + "\n")
			line = ""
		}
		line += text
	}
	return b.String() + strings.TrimRight(line, " ") + "\n"
}
