package eventdiff

import (
	"math"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/event"
	"github.com/xeparity/xeparity/harness/internal/event/scan"
	"github.com/xeparity/xeparity/harness/internal/eventdiff/origin"
	"github.com/xeparity/xeparity/harness/internal/rules"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

// dialect is what a log records and how: what its header says, and what its lines show.
type dialect struct {
	header map[string]any
	holds  []string
	// The kinds of event, and patterns of the exports, that it never logs.
	omitsKinds, omitsCalls []string
	lacksReturns           bool

	hasSites, hasArgs, hasResults, hasOutputs bool
	// The title's addresses, if the header gives them.
	imageStart, imageEnd uint64

	// xeniaRS says that xenia-rs or its patched canary wrote it.
	xeniaRS bool
	logged  []string // those of xeniaRSUnlogged that it has all the same
	// duplicates says that it has two handles to some object.
	duplicates bool
}

// The engines load titles and their DLLs between these addresses, above the kernel.
const kernelStart, imagesStart, imagesEnd = 0x80000000, 0x80200000, 0xA0000000

func (d *dialect) inImage(address uint32) bool {
	return address >= imagesStart && address < imagesEnd || uint64(address) >= d.imageStart && uint64(address) < d.imageEnd
}

func (d *dialect) words(key string) []string {
	text, _ := d.header[key].(string)
	return strings.Fields(text)
}

func (d *dialect) address(key string) uint64 {
	n, _ := d.header[key].(uint64)
	return n
}

func (d *dialect) readHeader(header map[string]any) {
	d.header = header
	d.holds, d.omitsKinds, d.omitsCalls = d.words("holds"), d.words("omits"), d.words("omits_calls")
	if len(d.holds) > 0 && !d.has("objects") {
		d.omitsKinds = append(d.omitsKinds, event.KindHandleCreate, event.KindHandleDestroy)
	}
	if len(d.holds) > 0 && !d.has("waits") {
		d.omitsKinds = append(d.omitsKinds, event.KindWaitBegin)
	}
	d.lacksReturns = slices.Contains(d.omitsKinds, event.KindKernelReturn)
	d.hasArgs, d.hasOutputs = d.has("args"), d.has("outputs")
	d.imageStart, d.imageEnd = d.address("image_start"), d.address("image_end")
}

func (d *dialect) has(word string) bool { return slices.Contains(d.holds, word) }

// addMainStack records the stack that the header gives.
func (l *log) addMainStack() { l.addStack(l.main, l.address(keyStackStart), l.address(keyStackEnd)) }

func (l *log) addStack(t *thread, start, end uint64) {
	if start < end && end <= math.MaxUint32 {
		t.stack, _ = l.space.Add(uint32(start), uint32(end-start), origin.Origin{Kind: origin.Stack, Giver: origin.Giver{TID: t.tid}})
	}
}

// learn notes what a form shows of its log.
func (d *dialect) learn(f *form) {
	switch args := f.payload.Member(keyArgs); f.role {
	case event.RoleCall:
		d.hasArgs = d.hasArgs || f.list(keyArgs) != nil
		d.xeniaRS = d.xeniaRS || args != nil && args.Form == scan.Map
		if slices.Contains(xeniaRSUnlogged, f.call) && !slices.Contains(d.logged, f.call) {
			d.logged = append(d.logged, f.call)
		}
	case event.RoleReturn:
		d.hasResults = d.hasResults || f.result() != nil
		d.hasOutputs = d.hasOutputs || f.payload.Member(keyOut) != nil
	}
}

// omits reports whether the log never has the events of a form.
func (d *dialect) omits(f *form) bool {
	if slices.ContainsFunc(d.omitsCalls, func(pattern string) bool { return rules.Matches(pattern, f.call) }) ||
		d.xeniaRS && slices.Contains(xeniaRSUnlogged, f.call) && !slices.Contains(d.logged, f.call) {
		return true
	}
	// What was printed may be all that a log has of a return.
	return slices.Contains(d.omitsKinds, f.kind) && (!d.has(keyPrinted) || f.payload.Member(keyPrinted) == nil)
}

// lacksName reports whether a field is the name of an object that was logged before
// it had one. xenia-rs and its canary do that to all, and a file always has a name.
func (d *dialect) lacksName(f *form, fd *field, r record) bool {
	if fd.top != keyObjectName || r.value(fd.place).Type != scan.TypeNull {
		return false
	}
	code, _ := operand{field: f.field(keyObjectType)}.in(r)
	return d.xeniaRS || code == uint64(sid.File)
}

// What is particular to xenia-rs and its patched canary.
var (
	// xeniaRSUnlogged are the exports that neither logs.
	xeniaRSUnlogged = strings.Fields(`DbgPrint RtlCaptureContext RtlUnwind
		sprintf _snprintf _scprintf vsprintf _vsnprintf _vscprintf
		swprintf _snwprintf _scwprintf vswprintf _vsnwprintf _vscwprintf`)
	// xeniaRSLocal are the kinds of event that only one of them has.
	xeniaRSLocal = []string{"contention.observed", "signal.match", "wake.requested"}
)

// xeniaRSDuplicate is the call in which they log a handle.create for an old object.
const xeniaRSDuplicate = "NtDuplicateObject"

// absoluteTimeout is our timeout_ns for a time of day.
const absoluteTimeout = -2

// ourTimeout respells a timeout_ns. xenia-rs keeps NT's sign, where an interval is
// negative and a time of day positive.
func (d *dialect) ourTimeout(v scan.Value) scan.Value {
	switch n := int64(v.Bits); {
	case !d.xeniaRS || !v.IsInteger() || n == 0 || n == event.Forever:
		return v
	case n < 0:
		return scan.Value{Type: scan.TypeUnsigned, Bits: uint64(-n)}
	}
	return scan.Value{Type: scan.TypeNegative, Bits: math.MaxUint64 + 1 + absoluteTimeout}
}
