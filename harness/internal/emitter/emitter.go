// Package emitter holds the C header through which another engine writes the
// files that the diffs read. The folder unicorn is an engine that uses it.
package emitter

import _ "embed"

// Header is the text of xeparity.h.
//
//go:embed xeparity.h
var Header string
