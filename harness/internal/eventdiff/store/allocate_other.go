//go:build !linux

package store

// allocate returns an empty buffer and what frees it.
func allocate(capacity int) ([]byte, func()) { return make([]byte, 0, capacity), func() {} }
