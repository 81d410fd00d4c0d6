package xam

import (
	"fmt"
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// A locator names a resource as the user interface library does.

func addLocator(table *kernel.Table) {
	const onMedia = "As in Xenia, the system's resources are looked for among the title's."
	table.Add(
		row.Full("XamBuildResourceLocator", xamBuildResourceLocator),
		row.Partial("XamBuildGamercardResourceLocator", onMedia, systemLocator("gamercrd")),
		row.Partial("XamBuildSharedSystemResourceLocator", onMedia, systemLocator("shrdres")),
		row.Partial("XamBuildLegacySystemResourceLocator", onMedia, systemLocator("shrdres")),
		row.Partial("XamBuildXamResourceLocator", onMedia, systemLocator("xam")),
	)
}

type locatorArgs struct {
	resource   abi.WidePtr
	locatorOut abi.Ptr
	capacity   uint32
}

func xamBuildResourceLocator(t *kernel.Thread, a struct {
	module              abi.Opaque
	container, resource abi.WidePtr
	locatorOut          abi.Ptr
	capacity            uint32
}) abi.HResult {
	return buildLocator(t, a.module, t.ReadWide(a.container), locatorArgs{a.resource, a.locatorOut, a.capacity})
}

func systemLocator(container string) func(*kernel.Thread, locatorArgs) abi.HResult {
	return func(t *kernel.Thread, a locatorArgs) abi.HResult { return buildLocator(t, 0, abi.Wide(container), a) }
}

func buildLocator(t *kernel.Thread, module abi.Opaque, container []uint16, a locatorArgs) abi.HResult {
	prefix, separator := fmt.Sprintf("section://%X,", module), "#"
	if module == 0 {
		prefix, separator = "file://media:/", ".xzp#"
	}
	locator := slices.Concat(abi.Wide(prefix), container, abi.Wide(separator), t.ReadWide(a.resource))
	t.WriteTerminated(a.locatorOut, abi.WideChars, a.capacity, locator)
	if len(locator) >= int(a.capacity) {
		return abi.ErrorInsufficientBuffer.HResult()
	}
	return abi.ResultOK
}
