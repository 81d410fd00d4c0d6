package ppctest

import (
	"reflect"
	"strings"

	"github.com/xeparity/xeparity/emu/ppc"
)

// Differences has a line for each register in which two states differ.
func Differences(got, want ppc.State) string {
	var text strings.Builder
	differences(&text, "", reflect.ValueOf(got), reflect.ValueOf(want))
	return text.String()
}
