package sid_test

import (
	"encoding/binary"
	"hash/fnv"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/harness/internal/sid"
)

func TestKnownAnswers(t *testing.T) {
	for want, got := range map[string]sid.ID{
		"b9e6799594b746ee": sid.PerThread(10, 2, sid.Semaphore),     // from a xenia-rs log
		"66ae1b598f928969": sid.PerThread(6, 106736, sid.Semaphore), // from a xenia-canary log
		"ac8315b371bcf7cb": sid.SharedGlobal(0x828a3230, sid.Semaphore),
	} {
		if got.String() != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRecipes(t *testing.T) {
	recipe := func(site, tid uint32, index uint64, code sid.Type) sid.ID {
		h := fnv.New64a()
		for _, field := range []any{site, tid, index, code} {
			if err := binary.Write(h, binary.LittleEndian, field); err != nil {
				t.Fatal(err)
			}
		}
		return sid.ID(h.Sum64())
	}
	rapid.Check(t, func(t *rapid.T) {
		tid, pointer, index := rapid.Uint32().Draw(t, "tid"), rapid.Uint32().Draw(t, "pointer"), rapid.Uint64().Draw(t, "index")
		seen := map[sid.ID]bool{}
		for code := sid.Event; code <= sid.NotificationListener; code++ {
			shared := sid.SharedGlobal(pointer, code)
			if shared != recipe(0xC01AB005, 0, uint64(pointer), code) ||
				sid.PerThread(tid, index, code) != recipe(0, tid, index, code) ||
				sid.BeforeEntry(pointer, code) != recipe(0, 0, uint64(pointer), code) {
				t.Fatalf("a %s does not follow its recipe", code)
			}
			// Thread 0 with the pointer as its index is the nearest that a per-thread SID can come.
			if seen[shared] || shared == sid.PerThread(tid, index, code) || shared == sid.PerThread(0, uint64(pointer), code) {
				t.Fatalf("the shared-global %s is not unique", code)
			}
			seen[shared] = true
		}
	})
}

func TestPointerUndoesSharedGlobal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pointer, typ := rapid.Uint32().Draw(t, "pointer")*0x9e3779b1, sid.Type(rapid.Uint32().Draw(t, "type"))
		if got, ok := sid.SharedGlobal(pointer, typ).Pointer(typ); !ok || got != pointer {
			t.Fatalf("got %#x, %v; want %#x", got, ok, pointer)
		}
		if got, ok := sid.PerThread(1, uint64(pointer), typ).Pointer(typ); ok {
			t.Fatalf("a per-thread id gives %#x", got)
		}
	})
}
