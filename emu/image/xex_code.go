package image

// CodeSpan returns the range from the first code page to the end of the last, as
// Xenia finds it: it takes each page descriptor for one page.
func (im *Image) CodeSpan() (addr, size uint32) {
	h, err := readHeader(im.Header)
	if err != nil { // an ELF file
		return im.Base, 0
	}
	for i, run := range h.pageRuns() {
		if be.Uint32(run.descriptor)&(1<<pageKindBits-1) != pageCode {
			continue
		}
		page := im.Base + uint32(i)*PageSize(im.Base)
		if size == 0 {
			addr = page
		}
		size = page + PageSize(im.Base) - addr
	}
	return addr, size
}
