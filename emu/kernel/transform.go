package kernel

import "github.com/xeparity/xeparity/emu/abi"

// Transform copies a range of the guest's through change, a piece at a time.
func (t *Thread) Transform(in, out abi.Ptr, size uint32, change func(data []byte)) {
	for p, n := range Pieces(in, size) {
		data := t.ReadBytes(p, n)
		change(data)
		t.WriteBytes(out+(p-in), data)
	}
}
