package vfs

import "fmt"

// Refusal is an error that is the guest's doing, and has an NT status. Any
// other error means that the host could not read a medium.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// The ways in which the file system refuses.
const (
	ErrNoName   Refusal = "no such file"
	ErrNoPath   Refusal = "no such device or directory"
	ErrBadName  Refusal = "invalid name"
	ErrExists   Refusal = "the name is taken"
	ErrNotEmpty Refusal = "the directory is not empty"
	ErrDenied   Refusal = "access denied"
	ErrDevice   Refusal = "not the same device"
	ErrFull     Refusal = "the overlay is full"
)

// hostFailure does not wrap its cause: an image that shrank gives io.EOF,
// which must not pass for the end of the guest's file.
func hostFailure(n *Node, cause error) error {
	return fmt.Errorf("reading %s: %s", n.Path(), cause.Error())
}
