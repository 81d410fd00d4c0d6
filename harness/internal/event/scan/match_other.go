//go:build !amd64

package scan

const hasVectors = false

func followWithVectors(t *matchState) stopReason { return t.follow() }
