package kernel

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/xeparity/xeparity/emu/vfs"
)

// Saved games and other content are directories of one device in the overlay,
// which is mounted when the first is created.
const (
	contentDevice = `\Device\Content`

	maxPackages  = 1024
	maxThumbnail = 16 << 10
)

// XamContentCreate's dispositions, in its flags' low four bits.
const (
	contentCreateNew = iota + 1
	contentCreateAlways
	contentOpenExisting
	contentOpenAlways
	contentTruncateExisting
)

// What it reports having done.
const (
	contentCreated = iota + 1
	contentOpened
)

func init() {
	const lasts = "There is no content at first, and what is saved lasts for the run."
	implement(
		partial("XamContentCreate", lasts, xamContentCreate),
		partial("XamContentCreateEx", lasts, xamContentCreateEx),
		full("XamContentClose", xamContentClose),
		full("XamContentFlush", xamContentFlush),
		full("XamContentDelete", xamContentDelete),
		full("XamContentCreateEnumerator", xamContentCreateEnumerator),
		full("XamContentGetCreator", xamContentGetCreator),
		full("XamContentSetThumbnail", xamContentSetThumbnail),
		full("XamContentGetThumbnail", xamContentGetThumbnail),
		partial("XamContentGetLicenseMask", "No licence is granted, so an arcade title runs as its trial.",
			func(t *Thread, a struct{ maskOut, overlapped ptr }) win32 {
				t.write32(a.maskOut, 0)
				return t.finish(a.overlapped, errorSuccess, 0)
			}),
		answers("XamContentOpenFile", "Package files are not read.", errorFileNotFound),
		answers("XamContentResolve", "Content has no package file.", errorNotFound),
	)
}

// contentData is XCONTENT_DATA.
type contentData struct {
	Device, Type uint32
	DisplayName  [128]uint16
	FileName     [42]byte
	_            [2]byte
}

func (c *contentData) name() string {
	name, _, _ := bytes.Cut(c.FileName[:], []byte{0})
	return string(name)
}

type contentPackage struct {
	contentData
	dir       *vfs.Node
	thumbnail []byte
}

// contentMount is an open package, under a drive name without its colon.
type contentMount struct {
	root    string
	content *contentPackage
}

// findContent reads a description, and returns the package that it names if there is one.
func (t *Thread) findContent(p ptr) (data contentData, _ *contentPackage, _ win32) {
	t.readStruct(p, &data)
	data.Device = cmp.Or(data.Device, hardDisk)
	if e := checkDevice(data.Device); e != errorSuccess {
		return data, nil, e
	}
	for _, c := range t.k.io.xam.packages {
		if c.Type == data.Type && vfs.SameName(c.name(), data.name()) {
			return data, c, errorSuccess
		}
	}
	return data, nil, errorPathNotFound
}

type contentCreateArgs struct {
	user                                   uint32
	root                                   stringPtr
	content                                ptr
	flags                                  flags
	dispositionOut, licenceOut, overlapped ptr
}

func xamContentCreateEx(t *Thread, a struct {
	user                       uint32
	root                       stringPtr
	content                    ptr
	flags                      flags
	dispositionOut, licenceOut ptr
	cacheSize                  uint32
	size                       uint64
	overlapped                 ptr
}) win32 {
	return xamContentCreate(t, contentCreateArgs{a.user, a.root, a.content, a.flags, a.dispositionOut, a.licenceOut, a.overlapped})
}

func xamContentCreate(t *Thread, a contentCreateArgs) win32 {
	done, e := t.mountContent(t.readString(a.root), a.content, uint32(a.flags&0xF))
	t.writeOptional(a.dispositionOut, done)
	t.writeOptional(a.licenceOut, 0)
	return t.finish(a.overlapped, e, done)
}

func (t *Thread) mountContent(root string, description ptr, disposition uint32) (done uint32, _ win32) {
	k, s := t.k, &t.k.io.xam
	data, c, e := t.findContent(description)
	_, noSuchDrive := k.config.Files.ReadLink(root + ":")
	switch {
	case root == "" || disposition < contentCreateNew || disposition > contentTruncateExisting:
		return 0, errorInvalidParameter
	case noSuchDrive == nil, c != nil && disposition == contentCreateNew:
		return 0, errorAlreadyExists
	case e == errorDeviceNotConnected, c == nil && (disposition == contentOpenExisting || disposition == contentTruncateExisting):
		return 0, e
	case s.isMounted(c):
		return 0, errorSharingViolation
	}
	if done = contentOpened; c == nil || disposition == contentCreateAlways || disposition == contentTruncateExisting {
		s.deleteContent(c)
		done, c = contentCreated, k.newContent(data)
	}
	if c == nil || k.config.Files.Link(root+":", c.dir.Path()) != nil {
		return 0, errorDiskFull
	}
	s.mounts = append(s.mounts, contentMount{root, c})
	return done, errorSuccess
}

// newContent returns nil when there is no room.
func (k *Kernel) newContent(data contentData) *contentPackage {
	s := &k.io.xam
	if s.content == nil {
		s.content = k.config.Files.MountBlank(contentDevice)
	}
	s.created++
	place, err := s.content.Locate(strconv.Itoa(s.created))
	if err != nil || len(s.packages) == maxPackages {
		return nil
	}
	dir, err := place.Create(true)
	if err != nil {
		return nil
	}
	s.packages = append(s.packages, &contentPackage{contentData: data, dir: dir})
	return s.packages[len(s.packages)-1]
}

func (s *xamState) isMounted(c *contentPackage) bool {
	return slices.ContainsFunc(s.mounts, func(m contentMount) bool { return m.content == c })
}

func (s *xamState) deleteContent(c *contentPackage) {
	if i := slices.Index(s.packages, c); i >= 0 {
		s.packages = slices.Delete(s.packages, i, i+1)
		_ = c.dir.RemoveAll() // it fails only if the title has removed the directory itself
	}
}

type contentRootArgs struct {
	root       stringPtr
	overlapped ptr
}

func (t *Thread) findMount(root stringPtr) (int, win32) {
	name := t.readString(root)
	i := slices.IndexFunc(t.k.io.xam.mounts, func(m contentMount) bool { return vfs.SameName(m.root, name) })
	if i < 0 {
		return i, errorFileNotFound
	}
	return i, errorSuccess
}

func xamContentFlush(t *Thread, a contentRootArgs) win32 {
	_, e := t.findMount(a.root)
	return t.finish(a.overlapped, e, 0)
}

func xamContentClose(t *Thread, a contentRootArgs) win32 {
	i, e := t.findMount(a.root)
	if s := &t.k.io.xam; e == errorSuccess {
		_ = t.k.config.Files.Unlink(s.mounts[i].root + ":") // the title may have done so
		s.mounts = slices.Delete(s.mounts, i, i+1)
	}
	return t.finish(a.overlapped, e, 0)
}

func xamContentDelete(t *Thread, a struct {
	user                uint32
	content, overlapped ptr
}) win32 {
	_, c, e := t.findContent(a.content)
	if s := &t.k.io.xam; s.isMounted(c) {
		e = errorSharingViolation
	} else {
		s.deleteContent(c)
	}
	return t.finish(a.overlapped, e, 0)
}

func xamContentCreateEnumerator(t *Thread, a struct {
	user, device, contentType uint32
	flags                     flags
	perCall                   uint32
	sizeOut, handleOut        ptr
}) win32 {
	if e := checkDevice(a.device); e != errorSuccess && a.device != anyDevice {
		return e
	}
	var items [][]byte
	for _, c := range t.k.io.xam.packages {
		if c.Type == a.contentType {
			items = append(items, packed(c.contentData))
		}
	}
	return t.createEnumerator(enumeration{perCall: a.perCall, sizeOut: a.sizeOut, handleOut: a.handleOut}, uint32(binary.Size(contentData{})), items)
}

func xamContentGetCreator(t *Thread, a struct {
	user                                       uint32
	content, isCreatorOut, xuidOut, overlapped ptr
}) win32 {
	_, c, e := t.findContent(a.content)
	if c != nil {
		if t.write32(a.isCreatorOut, truth(a.user == 0)); a.xuidOut != 0 {
			t.write64(a.xuidOut, userXUID)
		}
	}
	return t.finish(a.overlapped, e, 0)
}

func xamContentSetThumbnail(t *Thread, a struct {
	user           uint32
	content, image ptr
	size           uint32
	overlapped     ptr
}) win32 {
	if a.size > maxThumbnail {
		return errorInvalidParameter
	}
	_, c, e := t.findContent(a.content)
	if c != nil {
		c.thumbnail = t.readBytes(a.image, a.size)
	}
	return t.finish(a.overlapped, e, 0)
}

func xamContentGetThumbnail(t *Thread, a struct {
	user              uint32
	content, imageOut ptr
	size              sizePtr
	overlapped        ptr
}) win32 {
	_, c, e := t.findContent(a.content)
	if c == nil {
		return t.finish(a.overlapped, e, 0)
	}
	size := uint32(len(c.thumbnail))
	switch {
	case a.imageOut == 0: // only the size is wanted
	case t.read32(ptr(a.size)) < size:
		e = errorInsufficientBuffer
	default:
		t.writeBytes(a.imageOut, c.thumbnail)
	}
	t.write32(ptr(a.size), size)
	return t.finish(a.overlapped, e, 0)
}
