package kernel

import (
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
)

// InitializeList makes a LIST_ENTRY an empty list.
func (k *Kernel) InitializeList(head abi.Ptr) { k.LinkEntries(head, head) }

// LinkEntries makes second follow first in a list.
func (k *Kernel) LinkEntries(first, second abi.Ptr) {
	k.Poke32(first+abi.ListNext, uint32(second))
	k.Poke32(second+abi.ListPrevious, uint32(first))
}

// UnlinkEntry takes an entry out of its list.
func (k *Kernel) UnlinkEntry(entry abi.Ptr) {
	k.LinkEntries(abi.Ptr(k.Peek32(entry+abi.ListPrevious)), abi.Ptr(k.Peek32(entry+abi.ListNext)))
}

// without removes the first item that equals unwanted, if there is one.
func without[T comparable](list []T, unwanted T) []T {
	if i := slices.Index(list, unwanted); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}
