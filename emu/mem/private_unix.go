//go:build unix && !(linux && amd64)

package mem

import "golang.org/x/sys/unix"

// sharing is private where no view maps the guest's bytes a second time.
const sharing = unix.MAP_PRIVATE
