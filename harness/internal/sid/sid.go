// Package sid computes semantic ids, which name a kernel object without its
// raw handle.
package sid

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
)

// ID is a semantic id: FNV-1a 64 of where, by whom and as what an object was
// created.
type ID uint64

// Type is the code of an object's type, as logs and snapshots write it.
type Type uint32

// The object types.
const (
	Event Type = iota + 1
	Mutant
	Semaphore
	Timer
	Thread
	File
	IOCompletion
	Module
	Enumerator
	NotificationListener
)

// Digits is the length of an ID as text.
const Digits = 16

const (
	// sharedSite stands in for the creating call site of a shared-global
	// object. Every other recipe uses site 0, so their inputs never coincide.
	sharedSite = 0xC01AB005

	fnvOffset  = 0xcbf29ce484222325
	fnvPrime   = 0x100000001b3
	fnvInverse = 0xce965057aff6957b // times fnvPrime is 1
)

// PerThread names an object that a call created. index is the tid_event_idx of
// its handle.create.
func PerThread(tid uint32, index uint64, t Type) ID { return hash(0, tid, index, t) }

// SharedGlobal names a dispatcher object in guest memory, whichever thread
// touched it first.
func SharedGlobal(pointer uint32, t Type) ID { return hash(sharedSite, 0, uint64(pointer), t) }

// BeforeEntry names an object that no guest call created. It is stable within
// one engine only.
func BeforeEntry(handle uint32, t Type) ID { return hash(0, 0, uint64(handle), t) }

// Pointer returns the address of the shared-global object of a type that has
// this id, if there is one.
func (id ID) Pointer(t Type) (uint32, bool) {
	// Each step of FNV-1a can be undone, given its byte. That leaves the four of the address.
	end := uint64(id)
	for shift := 56; shift >= 0; shift -= 8 {
		end = end*fnvInverse ^ uint64(t)<<32>>shift&0xff
	}
	return solve(fold(fnvOffset, sharedSite, 8), end, 4)
}

// solve finds the n bytes, at most 4, that take FNV-1a from one state to another.
// A byte moves the state by less than 256, and in the low 40 bits each later step
// just multiplies that by 0x1b3. So the distance left tells the byte to within one.
func solve(from, to uint64, n int) (uint32, bool) {
	if n == 0 {
		return 0, from == to
	}
	unmoved, weight := from, int64(1)
	for range n - 1 {
		unmoved, weight = unmoved*fnvPrime, weight*(fnvPrime&0xfff)
	}
	move := int64((to*fnvInverse-unmoved)<<24) >> 24 / weight
	for _, move := range []int64{move, move - 1, move + 1} {
		b := from ^ (from + uint64(move))
		if b > 0xff {
			continue
		}
		if rest, ok := solve((from^b)*fnvPrime, to, n-1); ok {
			return rest<<8 | uint32(b), true
		}
	}
	return 0, false
}

func hash(site, tid uint32, index uint64, t Type) ID {
	h := fold(fnvOffset, uint64(tid)<<32|uint64(site), 8)
	return ID(fold(fold(h, index, 8), uint64(t), 4))
}

// fold feeds the low n bytes of v to FNV-1a, least significant first.
func fold(h, v uint64, n int) uint64 {
	for range n {
		h = (h ^ v&0xff) * fnvPrime
		v >>= 8
	}
	return h
}

// Append appends id as 16 lower-case hex digits.
func (id ID) Append(dst []byte) []byte {
	var raw [8]byte
	binary.BigEndian.PutUint64(raw[:], uint64(id))
	return hex.AppendEncode(dst, raw[:])
}

func (id ID) String() string { return string(id.Append(nil)) }

// MarshalText writes id as String does.
func (id ID) MarshalText() ([]byte, error) { return id.Append(nil), nil }

var typeNames = [...]string{
	Event: "event", Mutant: "mutant", Semaphore: "semaphore", Timer: "timer", Thread: "thread",
	File: "file", IOCompletion: "io_completion", Module: "module", Enumerator: "enumerator",
	NotificationListener: "notification_listener",
}

func (t Type) String() string {
	if t == 0 || t >= Type(len(typeNames)) {
		return fmt.Sprintf("type_%d", uint32(t))
	}
	return typeNames[t]
}
