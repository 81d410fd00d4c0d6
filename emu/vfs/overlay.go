package vfs

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// Limits on what one machine's guest may write.
const (
	OverlayLimit = 256 << 20 // bytes in all
	MaxFileSize  = 1<<32 - 1 // as on FATX
	MaxPath      = 1024      // bytes in the device path of what it creates
)

// blockSize is the unit in which files are copied on write. Each file or
// directory that the guest creates costs one block too.
const blockSize = 4096

// overlay counts the host memory that holds one machine's writes.
type overlay struct{ used int64 }

func (o *overlay) charge(blocks int64) error {
	if o.used+blocks*blockSize > OverlayLimit {
		return ErrFull
	}
	o.used += blocks * blockSize
	return nil
}

func (o *overlay) refund(blocks int64) { o.used -= blocks * blockSize }

// Create makes an empty file or directory at a free place.
func (p Place) Create(isDir bool) (*Node, error) {
	switch {
	case p.Node != nil:
		return nil, ErrExists
	case !p.fits(0):
		return nil, ErrBadName
	}
	if err := p.dir.overlay.charge(1); err != nil {
		return nil, err
	}
	n := p.dir.overlay.node(nil, "", file)
	if isDir {
		n.kind = directory
	}
	n.created = true
	n.attach(p)
	return n, nil
}

// Graft makes a directory at a free place that holds at first what a medium does.
func (p Place) Graft(m *Medium) (*Node, error) {
	n, err := p.Create(true)
	if err == nil && m != nil {
		n.base, n.changed = m.root, false
	}
	return n, err
}

// fits reports whether the place's path has room for so many more bytes.
func (p Place) fits(below int) bool {
	return len(p.dir.Path())+len(separator)+len(p.name)+below <= MaxPath
}

// longestBelow returns the most that a path the guest made adds to the node's own.
func (n *Node) longestBelow() (length int) {
	for _, child := range n.children {
		// Only what the guest placed counts: what else is loaded depends on who has looked.
		if below := child.longestBelow(); child.placed || below > 0 {
			length = max(length, len(separator)+len(child.name)+below)
		}
	}
	return length
}

func (n *Node) attach(p Place) {
	n.parent, n.name, n.changed, n.placed = p.dir, p.name, true, true
	i, _ := p.dir.search(p.name)
	p.dir.children = slices.Insert(p.dir.children, i, n)
}

func (n *Node) detach() {
	i, _ := n.parent.search(n.name)
	n.parent.children = slices.Delete(n.parent.children, i, i+1)
	if !n.placed {
		n.parent.removed = append(n.parent.removed, n.name)
	}
	n.parent = nil
}

// CheckRemove returns the error that Remove would.
func (n *Node) CheckRemove() error {
	if n.parent == nil || n.IsPartition() {
		return ErrDenied
	}
	children, err := n.Children()
	if len(children) > 0 {
		return ErrNotEmpty
	}
	return err
}

// Remove deletes a file or an empty directory.
func (n *Node) Remove() error {
	if err := n.CheckRemove(); err != nil {
		return err
	}
	n.shrink(0)
	n.detach()
	if n.created {
		n.overlay.refund(1)
	}
	return nil
}

// RemoveAll deletes a node and all below it.
func (n *Node) RemoveAll() error {
	children, err := n.Children()
	for i := len(children) - 1; i >= 0 && err == nil; i-- {
		err = children[i].RemoveAll()
	}
	if err != nil {
		return err
	}
	return n.Remove()
}

// Rename moves the node within its device. With replace, a file in the way is removed.
func (n *Node) Rename(to Place, replace bool) error {
	if n.parent == nil || n.IsPartition() || to.dir == nil {
		return ErrDenied
	}
	if to.dir.Root() != n.Root() {
		return ErrDevice
	}
	for above := to.dir; above != nil; above = above.parent {
		if above == n {
			return ErrDenied
		}
	}
	switch {
	case !to.fits(n.longestBelow()):
		return ErrBadName
	case to.Node == nil || to.Node == n:
	case !replace:
		return ErrExists
	case to.Node.IsDir():
		return ErrDenied
	default:
		if err := to.Node.Remove(); err != nil {
			return err
		}
	}
	n.detach()
	n.attach(to)
	return nil
}

// Reader reads the whole file.
func (n *Node) Reader() io.Reader { return io.NewSectionReader(n, 0, n.size) }

// MaxWhole is the largest file that is read whole, as an executable is.
const MaxWhole = 512 << 20

// Bytes returns the whole file.
func (n *Node) Bytes() ([]byte, error) {
	if n.size > MaxWhole {
		return nil, fmt.Errorf("the %d bytes of %s are over the limit of %d MiB", n.size, n.Name(), MaxWhole>>20)
	}
	data := make([]byte, n.size)
	_, err := n.ReadAt(data, 0)
	return data, err
}

// ReadAt implements io.ReaderAt.
func (n *Node) ReadAt(p []byte, off int64) (int, error) {
	var end error
	if rest := max(n.size-off, 0); int64(len(p)) > rest {
		p, end = p[:rest], io.EOF
	}
	fromBase := min(int64(len(p)), max(n.baseSize-off, 0))
	if fromBase > 0 {
		if got, err := n.base.data.ReadAt(p[:fromBase], off); int64(got) < fromBase {
			return 0, hostFailure(n, err)
		}
	}
	clear(p[fromBase:])
	for at := off; len(n.blocks) > 0 && at < off+int64(len(p)); at += blockSize - at%blockSize {
		if block := n.blocks[at/blockSize]; block != nil {
			copy(p[at-off:], block[at%blockSize:])
		}
	}
	return len(p), end
}

// Write stores p at an offset, wholly or not at all, and grows the file to hold it.
func (n *Node) Write(p []byte, off int64) error {
	if len(p) == 0 || n.IsPartition() {
		return nil
	}
	if off < 0 || off > MaxFileSize-int64(len(p)) {
		return ErrFull
	}
	end := off + int64(len(p))
	if err := n.copyBlocks(off/blockSize, (end-1)/blockSize); err != nil {
		return err
	}
	for at := off; at < end; {
		at += int64(copy(n.blocks[at/blockSize][at%blockSize:], p[at-off:]))
	}
	n.size, n.changed = max(n.size, end), true
	return nil
}

// copyBlocks brings a range of blocks into the overlay.
func (n *Node) copyBlocks(first, last int64) error {
	var missing []int64
	for i := first; i <= last; i++ {
		if n.blocks[i] == nil {
			missing = append(missing, i)
		}
	}
	if err := n.overlay.charge(int64(len(missing))); err != nil {
		return err
	}
	if n.blocks == nil {
		n.blocks = map[int64]*[blockSize]byte{}
	}
	for _, i := range missing {
		block := new([blockSize]byte)
		if _, err := n.ReadAt(block[:], i*blockSize); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		n.blocks[i] = block
	}
	return nil
}

// Truncate sets a file's length. What it adds reads as zeros and costs nothing.
func (n *Node) Truncate(size int64) error {
	if n.IsPartition() {
		return nil
	}
	if size < 0 || size > MaxFileSize {
		return ErrFull
	}
	if size < n.size {
		n.shrink(size)
	}
	n.size, n.changed = size, true
	return nil
}

func (n *Node) shrink(size int64) {
	for i, block := range n.blocks {
		if keep := size - i*blockSize; keep <= 0 {
			delete(n.blocks, i)
			n.overlay.refund(1)
		} else if keep < blockSize {
			clear(block[keep:])
		}
	}
	n.size, n.baseSize = size, min(n.baseSize, size)
}
