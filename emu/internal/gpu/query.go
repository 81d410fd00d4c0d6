package gpu

import "math/bits"

// Nothing is drawn, so each query answers that everything was visible
// everywhere: a title then culls nothing, and waits for nothing.

func (g *GPU) visibilityQuery(arg uint32) {
	const idMask, ends = 0x3F, 0x100
	if id := arg & idMask; arg&ends != 0 {
		g.hold(regVisibility+id/32, g.held(regVisibility+id/32)|1<<(id%32))
	}
}

// extentQuery reports the least and greatest x, y and z that were drawn to, as halfwords.
func (g *GPU) extentQuery(addr uint32) {
	const maxXY, maxZ = 8192 / 8, 1
	for i, greatest := range [...]uint32{maxXY, maxXY, maxZ} {
		g.store(addr+4*uint32(i), greatest<<16)
	}
}

// occlusionQuery fills in four pairs of sample counts. Direct3D asks at both
// ends of a query and subtracts; it marks the counts that it awaits at the end.
func (g *GPU) occlusionQuery() {
	const (
		total, failed, passed, words = 0, 2, 4, 8
		awaited                      = 0xFFFFFEED
		samples                      = 1000 // as in Xenia
	)
	addr := g.held(regSampleCountAddr) &^ swapMask
	marked := func(word uint32) bool { return bits.ReverseBytes32(g.load(addr+4*word)) == awaited }
	var counts [words]uint32
	if marked(passed) || marked(failed) {
		counts[total], counts[passed] = samples, samples
	}
	for i, count := range counts {
		g.store(addr+4*uint32(i), count)
	}
}
