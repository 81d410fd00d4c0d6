package kernel

import (
	"crypto/sha256"

	"github.com/xeparity/xeparity/emu/mem"
)

// sameBytes is the note of every export that gives random bytes.
const sameBytes = "The bytes are the same in every run."

// writeRandom gives the hashes of a counter, which no seed changes: a seed chooses only the schedule.
func (t *Thread) writeRandom(p ptr, size uint32) {
	t.probe(p, size, mem.Write)
	for done := uint32(0); done < size; done += sha256.Size {
		block := sha256.Sum256(packed(t.k.executive.randomBlocks))
		t.k.executive.randomBlocks++
		t.writeBytes(p+ptr(done), block[:min(size-done, sha256.Size)])
	}
}
