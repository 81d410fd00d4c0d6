package files

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/vfs"
)

// shareRights are the rights that the bits of a share mode let other opens have.
var shareRights = [...]abi.Flags{accessRead, accessAppend, accessDelete}

const shareAll = 1<<len(shareRights) - 1

// openState is what all the opens of one node share.
type openState struct {
	count         int
	deletePending bool
	// By bit of a share mode: how many opens have the right, and how many deny it to others.
	holders, deniers [len(shareRights)]int
}

// A claim is the rights that an open has and those that it denies, as bits of a share mode.
type claim struct{ holds, denies abi.Flags }

// claimOn gives no claim to an open that cannot touch the data, as NT does. Nor
// is there any on the title's own drive: it may stand for a disc, and Xenia lets all opens through.
func claimOn(k *kernel.Kernel, node *vfs.Node, access, share abi.Flags) claim {
	if node.IsDir() || node.IsPartition() || k.Files().OnTitleDrive(node) {
		return claim{}
	}
	return claimOf(access, share)
}

func claimOf(access, share abi.Flags) (c claim) {
	for bit, rights := range shareRights {
		if access&rights != 0 {
			c.holds, c.denies = c.holds|1<<bit, ^share&shareAll
		}
	}
	return c
}

// conflicts reports whether a further open of node would break a share mode, its own or another's.
func conflicts(k *kernel.Kernel, node *vfs.Node, access, share abi.Flags) bool {
	s := openNodes(k)[node]
	return s != nil && s.refuses(claimOn(k, node, access, share))
}

func (s *openState) refuses(c claim) bool {
	for bit := range shareRights {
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

func deletePending(k *kernel.Kernel, node *vfs.Node) bool {
	shared := openNodes(k)[node]
	return shared != nil && shared.deletePending
}

// service keeps the state of each node that is open.
type service struct {
	opened map[*vfs.Node]*openState
	// driverClaims are those of a title's own file system, by file object.
	driverClaims map[abi.Ptr]claim
}

// NewService returns one machine's state of open files.
func NewService() kernel.Service { return &service{map[*vfs.Node]*openState{}, map[abi.Ptr]claim{}} }

func (*service) Start(*kernel.Kernel) {}

// Describe adds nothing: the files' details and the guest's memory say it all.
func (*service) Describe(map[string]any) {}

func openNodes(k *kernel.Kernel) map[*vfs.Node]*openState {
	return kernel.ServiceOf[*service](k).opened
}
