package kernel_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/emu/vfs"
)

const dashboard = "Original Xbox Dashboard.xex"

// This guest borrows the kit's C++ runtime from the dashboard, and runs what
// the compiler would make of this, with a destructor in thrower. A function that
// has a try block clears a word of its caller's frame, for the runtime.
//
//	for (3 times) try { try { thrower(); } catch (...) { thrower(); } } catch (...) {}
const cppGuest = `
	.base 0x89000000
initializeHeap = 0x820138E0
initializeThreads = 0x82039698
frameHandler = 0x8203A3C8

.macro begin name, info
	.long frameHandler, \info
\name:	mflr r12
	stw r12, -8(r1)
	std r31, -16(r1)
	stwu r1, -0x80(r1)
.endm

.macro end name
	addi r1, r1, 0x80
	ld r31, -16(r1)
	lwz r12, -8(r1)
	mtlr r12
	blr
\name\()_end:
	.section .pdata
	.long \name, 3 << 30 | (\name\()_end - \name) << 6 | 4
	.text
.endm

function _start
	call XexLoadImage, "` + dashboard + `", 0, 0, 0
	assert r3, 0
	load r14, initializeHeap
	call r14
	load r14, initializeThreads
	call r14
.rept 3
	call outer
.endr
	return 0

begin outer, outerInfo
	li r31, 31
	store 0, [0x84(r1)]
outerTry: call middle
	trap
outerDone: assert r31, 31
	print "done\n"
end outer
begin outerCatch, outerInfo
	print "outer catch, "
	load r3, outerDone
end outerCatch

begin middle, middleInfo
	li r31, 0
	store 0, [0x84(r1)]
middleTry: call thrower
middleDone: trap
end middle
begin middleCatch, middleInfo
	print "middle catch, "
	call thrower
	trap
end middleCatch

begin thrower, throwerInfo
built:	store 1, [record+4]
	call RtlRaiseException, record
	trap
end thrower

function destructor
	print "destructor, "
	return

	.data
record:	.long 0xE06D7363, 1, 0, 0, 3, 0x19930520, object, throwInfo
	.space 48
object:	.long 7
throwInfo: .long 0, 0, 0, types
types:	.long 1, int
int:	.long 1, intName, 0, -1, 0, 4, 0
intName: .long 0, 0
	.asciz ".H"
	.balign 4

.macro tries name
\name\()Info: .long 0x19930522, 2, 1f, 1, 2f, 3, 4f, 0, 1
1:	.long -1, 0, -1, 0
2:	.long 0, 0, 1, 1, 3f
3:	.long 0, 0, 0, \name\()Catch
4:	.long \name\()Try, 0, \name\()Done, -1, \name\()Catch, 1
.endm
	tries outer
	tries middle
throwerInfo: .long 0x19930522, 1, 1f, 0, 0, 1, 2f, 0, 1
1:	.long -1, destructor
2:	.long built, 0
`

// titleFolder returns the folder under XEPARITY_TITLES that holds a file.
func titleFolder(t *testing.T, name string) string {
	root, found := os.Getenv("XEPARITY_TITLES"), ""
	if root == "" {
		t.Skip("set XEPARITY_TITLES to a folder that holds the real executables")
	}
	err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && strings.EqualFold(d.Name(), name) {
			found = filepath.Dir(path)
		}
		return err
	})
	if err != nil || found == "" {
		t.Fatalf("%s is not under %s: %v", name, root, err)
	}
	return found
}

func TestOutsideKitThrowsAndCatches(t *testing.T) {
	g := assemble(t, cppGuest)
	var err error
	g.Medium, err = vfs.OpenFolder(titleFolder(t, dashboard))
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	var printed strings.Builder
	m := g.boot(t, emu.Config{Debug: &printed})
	defer m.Close()
	stop := m.Kernel.Run(1_000_000)
	want := strings.Repeat("destructor, middle catch, destructor, outer catch, done\n", 3)
	if stop.Kind != kernel.Exit || printed.String() != want {
		t.Errorf("stopped with %s %s at %x, having printed %q", stop.Kind, stop.Reason, stop.Thread.Backtrace(), &printed)
	}
}

// Wherever a real title stops, in a prologue, an epilogue or a routine that
// they share, its backtrace must be calls all the way up to its entry.
func TestOutsideBacktracesReachTheEntry(t *testing.T) {
	const title, stops, stride = "dolphin.xex", 20_000, 211
	g, err := emu.Open(filepath.Join(titleFolder(t, title), title), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	m := guest{Guest: g}.boot(t, emu.Config{})
	defer m.Close()
	for i := range uint64(stops) {
		m.Kernel.Run(1000 + i*stride)
		sites := m.Kernel.Main().Backtrace()
		broken := sites[len(sites)-1]-g.Image.Entry > 0x200
		for j := 1; j < len(sites); j++ {
			call := ppc.Word(peek(m, sites[j]))
			broken = broken || !call.LK()
		}
		if broken {
			t.Fatalf("after %d instructions the backtrace is %x", m.Kernel.Counts().Instructions, sites)
		}
	}
}
