package vfs

import (
	"cmp"
	"slices"
	"strings"
)

// The devices, named as in Xenia.
const (
	DiscDevice   = `\Device\Cdrom0`
	FolderDevice = `\Device\Harddisk0\Partition1`
	CacheDevice  = `\CACHE`
	updateDevice = `\Device\Update`
	diskDevice   = `\Device\Harddisk0`
)

// PartitionSize is the length of each raw partition.
const PartitionSize = 0xFF000

// Limits on symbolic links.
const (
	MaxLinks    = 1024
	maxLinkHops = 32
)

// FS is one machine's file system.
type FS struct {
	overlay      overlay
	devices      []device // the first whose path fits is taken
	links        []link
	title, cache *Node
	update       *Node // nil without one
	// discs are all that the title's device can hold, by number. It is nil if there is one.
	discs map[int]*Node
}

type device struct {
	path  []string
	root  *Node
	drive string // its first, without the colon; "" for none
}

type link struct {
	name   []string
	target string
}

// New mounts a title's medium as game: and d:, and another as cache:. Either
// may be nil. Neither is ever written to.
func New(title, cache *Medium) *FS {
	fs := new(FS)
	fs.mount(nil, CacheDevice+"0", "cache0:")
	fs.mount(nil, CacheDevice+"1", "cache1:")
	fs.cache = fs.mount(cache, CacheDevice, "cache:")
	titleDevice := FolderDevice
	if title != nil && title.Format != Folder {
		titleDevice = DiscDevice
	}
	fs.title = fs.mount(title, titleDevice, "game:", "d:")

	disk := fs.mount(nil, diskDevice)
	for _, name := range [...]string{"Cache0", "Cache1", "Partition0"} {
		raw := fs.overlay.node(disk, name, partition)
		raw.size = PartitionSize
		disk.children = append(disk.children, raw)
	}
	return fs
}

func (fs *FS) mount(m *Medium, path string, drives ...string) *Node {
	root := fs.overlay.root(m, path)
	d := device{path: splitAbsolute(path), root: root}
	for _, drive := range drives {
		fs.links = append(fs.links, link{[]string{drive}, path})
		d.drive = cmp.Or(d.drive, strings.TrimSuffix(drive, ":"))
	}
	fs.devices = append(fs.devices, d)
	return root
}

// MountBlank adds an empty device and returns its root.
func (fs *FS) MountBlank(path string) *Node { return fs.mount(nil, path) }

// MountUpdate mounts a title update as update:.
func (fs *FS) MountUpdate(m *Medium) { fs.update = fs.mount(m, updateDevice, "update:") }

// UpdateFor returns the .xexp file that the title update has for a module on
// the title's drive, or nil.
func (fs *FS) UpdateFor(module *Node) ([]byte, error) {
	if fs.update == nil || !fs.OnTitleDrive(module) {
		return nil, nil
	}
	return fs.update.updateFor(strings.TrimPrefix(module.Path(), fs.title.Path()))
}

// AddDiscs gives the number of the title's own disc, and its others.
func (fs *FS) AddDiscs(own int, others map[int]*Medium) {
	fs.discs = map[int]*Node{own: fs.title}
	for number, m := range others {
		fs.discs[number] = fs.overlay.root(m, fs.title.Path())
	}
}

// SwapDisc puts a disc in the title's drive, and reports whether there is such
// a disc. Without AddDiscs, the one disc stands for all. Open files stay open.
func (fs *FS) SwapDisc(number int) bool {
	disc := fs.discs[number]
	if disc == nil {
		return fs.discs == nil
	}
	fs.devices[slices.IndexFunc(fs.devices, func(d device) bool { return d.root == fs.title })].root = disc
	fs.title = disc
	return true
}

// DeviceCount returns the number of mounted devices.
func (fs *FS) DeviceCount() int { return len(fs.devices) }

// TitlePath returns the device path of a file on the title's medium, such as
// \Device\Cdrom0\default.xex.
func (fs *FS) TitlePath(name string) string {
	return fs.title.Path() + separator + strings.Join(split(name, 0), separator)
}

// OnTitleDrive reports whether a node is on the device that holds the title.
func (fs *FS) OnTitleDrive(n *Node) bool { return n.Root().name == fs.title.name }

// Free returns how many more bytes the guest may write.
func (fs *FS) Free() int64 { return OverlayLimit - fs.overlay.used }

// Locate follows a path that starts with a link or a device, ignoring case.
// All but its last name must exist.
func (fs *FS) Locate(path string) (Place, error) {
	names := splitAbsolute(path)
	for range maxLinkHops {
		if i := slices.IndexFunc(fs.links, func(l link) bool { return hasPrefix(names, l.name) }); i >= 0 {
			names = append(splitAbsolute(fs.links[i].target), names[len(fs.links[i].name):]...)
			continue
		}
		if i := slices.IndexFunc(fs.devices, func(d device) bool { return hasPrefix(names, d.path) }); i >= 0 {
			return fs.devices[i].root.locate(names[len(fs.devices[i].path):])
		}
		break
	}
	return Place{}, ErrNoPath
}

// Find returns what is at a path. If nothing is, the error is a Refusal.
func (fs *FS) Find(path string) (*Node, error) { return existing(fs.Locate(path)) }

func (fs *FS) linkIndex(name string) int {
	names := splitAbsolute(name)
	return slices.IndexFunc(fs.links, func(l link) bool { return slices.EqualFunc(l.name, names, SameName) })
}

// Link makes name, such as \??\save:, stand for target, which need not exist.
func (fs *FS) Link(name, target string) error {
	names := splitAbsolute(name)
	switch {
	case len(names) == 0 || len(name) > MaxPath || len(target) > MaxPath:
		return ErrBadName
	case fs.linkIndex(name) >= 0:
		return ErrExists
	case len(fs.links) == MaxLinks:
		return ErrFull
	}
	fs.links = append(fs.links, link{names, target})
	return nil
}

// ReadLink returns a link's target.
func (fs *FS) ReadLink(name string) (string, error) {
	i := fs.linkIndex(name)
	if i < 0 {
		return "", ErrNoName
	}
	return fs.links[i].target, nil
}

// Unlink removes a link.
func (fs *FS) Unlink(name string) error {
	i := fs.linkIndex(name)
	if i < 0 {
		return ErrNoName
	}
	fs.links = slices.Delete(fs.links, i, i+1)
	return nil
}
