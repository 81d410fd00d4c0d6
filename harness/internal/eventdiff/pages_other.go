//go:build !linux

package eventdiff

func preferHugePages([]byte) {}
