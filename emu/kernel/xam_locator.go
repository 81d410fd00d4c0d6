package kernel

import (
	"fmt"
	"slices"
)

// A locator names a resource as the user interface library does.

func init() {
	const onMedia = "As in Xenia, the system's resources are looked for among the title's."
	implement(
		full("XamBuildResourceLocator", xamBuildResourceLocator),
		partial("XamBuildGamercardResourceLocator", onMedia, systemLocator("gamercrd")),
		partial("XamBuildSharedSystemResourceLocator", onMedia, systemLocator("shrdres")),
		partial("XamBuildLegacySystemResourceLocator", onMedia, systemLocator("shrdres")),
		partial("XamBuildXamResourceLocator", onMedia, systemLocator("xam")),
	)
}

type locatorArgs struct {
	resource   widePtr
	locatorOut ptr
	capacity   uint32
}

func xamBuildResourceLocator(t *Thread, a struct {
	module              opaque
	container, resource widePtr
	locatorOut          ptr
	capacity            uint32
}) hresult {
	return t.buildLocator(a.module, t.readWide(a.container), locatorArgs{a.resource, a.locatorOut, a.capacity})
}

func systemLocator(container string) func(*Thread, locatorArgs) hresult {
	return func(t *Thread, a locatorArgs) hresult { return t.buildLocator(0, toWide(container), a) }
}

func (t *Thread) buildLocator(module opaque, container []uint16, a locatorArgs) hresult {
	prefix, separator := fmt.Sprintf("section://%X,", module), "#"
	if module == 0 {
		prefix, separator = "file://media:/", ".xzp#"
	}
	locator := slices.Concat(toWide(prefix), container, toWide(separator), t.readWide(a.resource))
	if t.writeTerminated(a.locatorOut, wideChars, a.capacity, locator); len(locator) >= int(a.capacity) {
		return errorInsufficientBuffer.hresult()
	}
	return resultOK
}
