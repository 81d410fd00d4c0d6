package scan

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// followWithVectors stores pointers with no write barrier. That is safe because
// each points into the grammar, whose forks keep all of it reachable.
//
//go:noescape
func followWithVectors(t *matchState) stopReason

// vectorTable holds the constants of followWithVectors.
type vectorTable struct { //nolint:unused // the assembly uses it
	quote, backslash, control [32]byte
	zero, lowerA, caseBit     [16]byte
	five, nine, ten           [16]byte
	tens, sixteens            [16]byte // weigh pairs of digits
	hundreds, myriads         [16]byte // weigh pairs of 16-bit sums
	// alignRight, from its n-th byte, shuffles n digits to the end of a vector.
	alignRight [32]byte
	// endsNumber marks what may follow a whole number.
	endsNumber [256]bool
}

var vectors = func() (v vectorTable) { //nolint:unused // the assembly uses it
	repeat := func(vector []byte, pattern ...byte) {
		for i := range vector {
			vector[i] = pattern[i%len(pattern)]
		}
	}
	repeat(v.quote[:], '"')
	repeat(v.backslash[:], '\\')
	repeat(v.control[:], ' '-1)
	repeat(v.zero[:], '0')
	repeat(v.lowerA[:], 'a')
	repeat(v.caseBit[:], 'a'-'A')
	repeat(v.five[:], 5)
	repeat(v.nine[:], 9)
	repeat(v.ten[:], 10)
	repeat(v.tens[:], 10, 1)
	repeat(v.sixteens[:], 16, 1)
	repeat(v.hundreds[:], 100, 0, 1, 0)
	repeat(v.myriads[:], 10000&0xff, 10000>>8, 1, 0)
	for i := range v.alignRight {
		v.alignRight[i] = byte(i - 16) // a negative index gives a zero
	}
	for _, c := range ",}] " {
		v.endsNumber[c] = true
	}
	return v
}()
