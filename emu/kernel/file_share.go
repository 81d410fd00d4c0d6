package kernel

import "github.com/xeparity/xeparity/emu/vfs"

// shareRights are the rights that the bits of a share mode let other opens have.
var shareRights = [...]flags{accessRead, accessAppend, accessDelete}

const shareAll = 1<<len(shareRights) - 1

// openState is what all the opens of one node share.
type openState struct {
	count         int
	deletePending bool
	// By bit of a share mode: how many opens have the right, and how many deny it to others.
	holders, deniers [len(shareRights)]int
}

// A claim is the rights that an open has and those that it denies, as bits of a share mode.
type claim struct{ holds, denies flags }

// claimOn gives no claim to an open that cannot touch the data, as NT does. Nor
// is there any on the title's own drive: it may stand for a disc, and Xenia lets all opens through.
func (k *Kernel) claimOn(node *vfs.Node, access, share flags) (c claim) {
	if node.IsDir() || node.IsPartition() || k.config.Files.OnTitleDrive(node) {
		return c
	}
	for bit, rights := range shareRights {
		if access&rights != 0 {
			c.holds, c.denies = c.holds|1<<bit, ^share&shareAll
		}
	}
	return c
}

// conflicts reports whether a further open of node would break a share mode, its own or another's.
func (k *Kernel) conflicts(node *vfs.Node, access, share flags) bool {
	s, c := k.io.opened[node], k.claimOn(node, access, share)
	for bit := 0; s != nil && bit < len(shareRights); bit++ {
		if c.holds>>bit&1 != 0 && s.deniers[bit] > 0 || c.denies>>bit&1 != 0 && s.holders[bit] > 0 {
			return true
		}
	}
	return false
}

// add counts n more opens that have a claim.
func (s *openState) add(c claim, n int) {
	s.count += n
	for bit := range shareRights {
		s.holders[bit] += n * int(c.holds>>bit&1)
		s.deniers[bit] += n * int(c.denies>>bit&1)
	}
}

func (k *Kernel) deletePending(node *vfs.Node) bool {
	shared := k.io.opened[node]
	return shared != nil && shared.deletePending
}
