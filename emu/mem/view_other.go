//go:build !(linux && amd64)

package mem

// View exists only where there is native code to use one.
type View struct{}

func (*View) revoke(_, _ uint32) {}
func (*View) close()             {}
func (*View) reset()             {}
