package kernel

import "slices"

// LIST_ENTRY.
const (
	listNext     = 0
	listPrevious = 4
)

// initializeList makes a LIST_ENTRY an empty list.
func (k *Kernel) initializeList(head ptr) { k.join(head, head) }

func (k *Kernel) join(first, second ptr) {
	k.poke32(first+listNext, uint32(second))
	k.poke32(second+listPrevious, uint32(first))
}

// unlink takes an entry out of its list.
func (k *Kernel) unlink(entry ptr) {
	k.join(ptr(k.peek32(entry+listPrevious)), ptr(k.peek32(entry+listNext)))
}

// without removes the first item that equals unwanted, if there is one.
func without[T comparable](list []T, unwanted T) []T {
	if i := slices.Index(list, unwanted); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}
