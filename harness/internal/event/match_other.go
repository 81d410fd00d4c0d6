//go:build !amd64

package event

const hasVectors = false

func followWithVectors(t *trail) halt { return t.follow() }
