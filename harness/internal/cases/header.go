package cases

import (
	_ "embed" // the header
	"fmt"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/image"
)

//go:embed xeparity_replay.h
var header string

// Header returns the text of xeparity_replay.h for a title with these imports.
func Header(imports []image.Import) string {
	const list = "#define XRP_IMPORTS(X)"
	var rows strings.Builder
	listed := map[string]bool{}
	for _, imp := range imports {
		export, known := abi.ByOrdinal(imp.Module, imp.Ordinal)
		if known && imp.Thunk != 0 && !listed[export.Name] {
			listed[export.Name] = true
			fmt.Fprintf(&rows, " \\\n    X(%s, 0x%08X)", export.Name, imp.Thunk)
		}
	}
	return strings.Replace(header, list, list+rows.String(), 1)
}
