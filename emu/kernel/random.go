package kernel

import (
	"crypto/sha256"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/mem"
)

// WriteRandom gives the hashes of a counter, which no seed changes: a seed chooses only the schedule.
func (t *Thread) WriteRandom(p abi.Ptr, size uint32) {
	t.Probe(p, size, mem.Write)
	for done := uint32(0); done < size; done += sha256.Size {
		block := sha256.Sum256(abi.Pack(t.k.randomBlocks))
		t.k.randomBlocks++
		t.WriteBytes(p+abi.Ptr(done), block[:min(size-done, sha256.Size)])
	}
}
