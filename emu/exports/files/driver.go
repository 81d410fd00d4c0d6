package files

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// What a file system that is linked into a title asks of the kernel.

func addDriver(table *kernel.Table) {
	const (
		noRequests = "No request is ever sent to a title's driver."
		onHost     = "The file object's own bits are left alone."
	)
	table.Add(
		row.Partial("IoCheckShareAccess", onHost, ioCheckShareAccess),
		row.Partial("IoSetShareAccess", onHost, row.Proc(ioSetShareAccess)),
		row.Partial("IoRemoveShareAccess", onHost, row.Proc(ioRemoveShareAccess)),
		row.Ignored("IoCompleteRequest", noRequests),
		row.Answers("IoInvalidDeviceRequest", noRequests, abi.StatusInvalidDeviceRequest),
	)
}

// shareAccess is SHARE_ACCESS: how many opens there are, and by right how many have it and share it.
type shareAccess struct {
	Opens            uint8
	Holders, Sharers [len(shareRights)]uint8
}

func readShareAccess(t *kernel.Thread, p abi.Ptr) openState {
	var stored shareAccess
	t.ReadStruct(p, &stored)
	s := openState{count: int(stored.Opens)}
	for bit := range shareRights {
		s.holders[bit], s.deniers[bit] = int(stored.Holders[bit]), s.count-int(stored.Sharers[bit])
	}
	return s
}

// writeShareAccess stores s with n more opens by a file object. One that cannot touch the data is not counted.
func writeShareAccess(t *kernel.Thread, p abi.Ptr, s openState, file abi.Ptr, c claim, n int) {
	if c.holds != 0 {
		s.add(c, n)
	}
	stored := shareAccess{Opens: uint8(s.count)}
	for bit := range shareRights {
		stored.Holders[bit], stored.Sharers[bit] = uint8(s.holders[bit]), uint8(s.count-s.deniers[bit])
	}
	t.WriteStruct(p, stored)
	if claims := driverClaims(t); n > 0 && len(claims) < maxDriverClaims {
		claims[file] = c
	} else {
		delete(claims, file)
	}
}

const maxDriverClaims = 1 << 16

func driverClaims(t *kernel.Thread) map[abi.Ptr]claim {
	return kernel.ServiceOf[*service](t.Kernel()).driverClaims
}

func ioCheckShareAccess(t *kernel.Thread, a struct {
	access, share abi.Flags
	file, counts  abi.Ptr
	update        abi.Boolean
}) abi.Status {
	s, c := readShareAccess(t, a.counts), claimOf(a.access, a.share)
	if s.refuses(c) {
		return abi.StatusSharingViolation
	}
	if a.update != 0 {
		writeShareAccess(t, a.counts, s, a.file, c, 1)
	}
	return abi.StatusSuccess
}

func ioSetShareAccess(t *kernel.Thread, a struct {
	access, share abi.Flags
	file, counts  abi.Ptr
}) {
	writeShareAccess(t, a.counts, openState{}, a.file, claimOf(a.access, a.share), 1)
}

func ioRemoveShareAccess(t *kernel.Thread, a struct{ file, counts abi.Ptr }) {
	writeShareAccess(t, a.counts, readShareAccess(t, a.counts), a.file, driverClaims(t)[a.file], -1)
}
