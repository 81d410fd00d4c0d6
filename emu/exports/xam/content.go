package xam

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/content"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/vfs"
)

// Saved games and other content are directories of one device in the overlay,
// which is mounted when the first is created.
const (
	contentDevice = `\Device\Content`

	maxThumbnail = 16 << 10

	savedGame = 1 // a type of content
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

func addContent(table *kernel.Table) {
	const lasts = "There is only the content given with --content, and what is saved lasts for the run."
	table.Add(
		row.Partial("XamContentCreate", lasts, xamContentCreate),
		row.Partial("XamContentCreateEx", lasts, xamContentCreateEx),
		row.Partial("XamContentCreateInternal", lasts, xamContentCreateInternal),
		row.Full("XamContentClose", xamContentClose),
		row.Full("XamContentFlush", xamContentFlush),
		row.Full("XamContentDelete", xamContentDelete),
		row.Full("XamContentDeleteInternal", func(t *kernel.Thread, a struct{ content, overlapped abi.Ptr }) abi.Win32 {
			return xamContentDelete(t, contentArgs{noUser, a.content, a.overlapped})
		}),
		row.Partial("XamContentAggregateCreateEnumerator", "All content is taken to be the title's own.", xamContentAggregateCreateEnumerator),
		row.Full("XamContentCreateEnumerator", xamContentCreateEnumerator),
		row.Full("XamContentGetCreator", xamContentGetCreator),
		row.Full("XamContentSetThumbnail", xamContentSetThumbnail),
		row.Full("XamContentGetThumbnail", xamContentGetThumbnail),
		row.Partial("XamContentGetLicenseMask", "No licence is granted, so an arcade title runs as its trial.",
			func(t *kernel.Thread, a struct{ maskOut, overlapped abi.Ptr }) abi.Win32 {
				if a.maskOut == 0 {
					return abi.ErrorInvalidParameter
				}
				t.Write32(a.maskOut, 0)
				return finish(t, a.overlapped, abi.ErrorSuccess, 0)
			}),
		row.Answers("XamContentOpenFile", "Package files are not read.", abi.ErrorFileNotFound),
		row.Partial("XamContentResolve", "Gives the path that a console would, where there is no file.", xamContentResolve),
		row.Ignored("XamContentRegisterChangeCallback", "The routine is never called."),
	)
}

// SavedContent returns the content that the title has made or changed.
func SavedContent(k *kernel.Kernel) (saved []content.Saved) {
	for _, c := range xamOf(k).packages {
		if c.Dir.Changed() {
			saved = append(saved, *c)
		}
	}
	return saved
}

// contentMount is an open package, under a drive name without its colon.
type contentMount struct {
	root    string
	content *content.Saved
}

// findContent reads a description, and returns the package that it names if there is one.
func findContent(t *kernel.Thread, p abi.Ptr) (data content.Data, _ *content.Saved, _ abi.Win32) {
	t.ReadStruct(p, &data)
	data.Device = cmp.Or(data.Device, hardDisk)
	if e := checkDevice(data.Device); e != abi.ErrorSuccess {
		return data, nil, e
	}
	for _, c := range xamOf(t.Kernel()).packages {
		if c.Is(&data) {
			return data, c, abi.ErrorSuccess
		}
	}
	return data, nil, abi.ErrorPathNotFound
}

type contentCreateArgs struct {
	user                                   uint32
	root                                   abi.StringPtr
	content                                abi.Ptr
	flags                                  abi.Flags
	dispositionOut, licenceOut, overlapped abi.Ptr
}

func xamContentCreateEx(t *kernel.Thread, a struct {
	user                       uint32
	root                       abi.StringPtr
	content                    abi.Ptr
	flags                      abi.Flags
	dispositionOut, licenceOut abi.Ptr
	cacheSize                  uint32
	size                       uint64
	overlapped                 abi.Ptr
}) abi.Win32 {
	return xamContentCreate(t, contentCreateArgs{a.user, a.root, a.content, a.flags, a.dispositionOut, a.licenceOut, a.overlapped})
}

func xamContentCreateInternal(t *kernel.Thread, a struct {
	root                       abi.StringPtr
	content                    abi.Ptr
	flags                      abi.Flags
	dispositionOut, licenceOut abi.Ptr
	cacheSize                  uint32
	size                       uint64
	overlapped                 abi.Ptr
}) abi.Win32 {
	return xamContentCreate(t, contentCreateArgs{noUser, a.root, a.content, a.flags, a.dispositionOut, a.licenceOut, a.overlapped})
}

// isOwner reports whether content may be asked for in a user's name: one who is signed in, or nobody in particular.
func isOwner(t *kernel.Thread, user uint32) bool {
	return user == noUser || user == anyUser || checkUser(t, user) == abi.ErrorSuccess
}

func xamContentCreate(t *kernel.Thread, a contentCreateArgs) abi.Win32 {
	root := strings.TrimSuffix(t.OptionalString(a.root), ":")
	data, _, _ := findContent(t, a.content)
	_, noSuchDrive := t.Kernel().Files().ReadLink(root + ":")
	switch {
	case data.Name() == "":
		return abi.ErrorInvalidName
	case !isOwner(t, a.user):
		return abi.ErrorNoSuchUser
	case root == "":
		return abi.ErrorInvalidName
	case noSuchDrive == nil:
		return abi.ErrorInvalidParameter
	}
	done, e := mountContent(t, root, a.content, uint32(a.flags&0xF))
	var licence uint32
	if mounts := xamOf(t.Kernel()).mounts; e == abi.ErrorSuccess {
		licence = mounts[len(mounts)-1].content.Licence
	}
	t.WriteOptional(a.dispositionOut, done)
	t.WriteOptional(a.licenceOut, licence)
	return finish(t, a.overlapped, e, done)
}

func mountContent(t *kernel.Thread, root string, description abi.Ptr, disposition uint32) (done uint32, _ abi.Win32) {
	k, s := t.Kernel(), xamOf(t.Kernel())
	data, c, e := findContent(t, description)
	switch {
	case disposition < contentCreateNew || disposition > contentTruncateExisting:
		return 0, abi.ErrorInvalidParameter
	case c != nil && disposition == contentCreateNew:
		return 0, abi.ErrorAlreadyExists
	case e == abi.ErrorDeviceNotConnected, c == nil && (disposition == contentOpenExisting || disposition == contentTruncateExisting):
		return 0, e
	case s.isMounted(c):
		return 0, abi.ErrorSharingViolation
	}
	done = contentOpened
	if c == nil || disposition == contentCreateAlways || disposition == contentTruncateExisting {
		s.deleteContent(c)
		done, c = contentCreated, newContent(k, content.Item{Data: data})
	}
	if c == nil || k.Files().Link(root+":", c.Dir.Path()) != nil {
		return 0, abi.ErrorDiskFull
	}
	s.mounts = append(s.mounts, contentMount{root, c})
	return done, abi.ErrorSuccess
}

// newContent returns nil when there is no room.
func newContent(k *kernel.Kernel, item content.Item) *content.Saved {
	s := xamOf(k)
	if s.content == nil {
		s.content = k.Files().MountBlank(contentDevice)
	}
	s.created++
	place, err := s.content.Locate(strconv.Itoa(s.created))
	if err != nil || len(s.packages) == content.MaxItems {
		return nil
	}
	dir, err := place.Graft(item.Medium)
	if err != nil {
		return nil
	}
	s.packages = append(s.packages, &content.Saved{Item: item, Dir: dir})
	return s.packages[len(s.packages)-1]
}

func (s *xamState) isMounted(c *content.Saved) bool {
	return slices.ContainsFunc(s.mounts, func(m contentMount) bool { return m.content == c })
}

func (s *xamState) deleteContent(c *content.Saved) {
	if i := slices.Index(s.packages, c); i >= 0 {
		s.packages = slices.Delete(s.packages, i, i+1)
		_ = c.Dir.RemoveAll() // it fails only if the title has removed the directory itself
	}
}

type contentRootArgs struct {
	root       abi.StringPtr
	overlapped abi.Ptr
}

func findMount(t *kernel.Thread, root abi.StringPtr) (int, abi.Win32) {
	name := t.ReadString(root)
	i := slices.IndexFunc(xamOf(t.Kernel()).mounts, func(m contentMount) bool { return vfs.SameName(m.root, name) })
	if i < 0 {
		return i, abi.ErrorFileNotFound
	}
	return i, abi.ErrorSuccess
}

func xamContentFlush(t *kernel.Thread, a contentRootArgs) abi.Win32 {
	_, e := findMount(t, a.root)
	return finish(t, a.overlapped, e, 0)
}

func xamContentClose(t *kernel.Thread, a contentRootArgs) abi.Win32 {
	i, e := findMount(t, a.root)
	if s := xamOf(t.Kernel()); e == abi.ErrorSuccess {
		_ = t.Kernel().Files().Unlink(s.mounts[i].root + ":") // the title may have done so
		s.mounts = slices.Delete(s.mounts, i, i+1)
	}
	return finish(t, a.overlapped, e, 0)
}

type contentArgs struct {
	user                uint32
	content, overlapped abi.Ptr
}

func xamContentDelete(t *kernel.Thread, a contentArgs) abi.Win32 {
	if !isOwner(t, a.user) {
		return abi.ErrorNoSuchUser
	}
	_, c, e := findContent(t, a.content)
	if s := xamOf(t.Kernel()); s.isMounted(c) {
		e = abi.ErrorSharingViolation
	} else {
		s.deleteContent(c)
	}
	return finish(t, a.overlapped, e, 0)
}

func xamContentResolve(t *kernel.Thread, a struct {
	user             uint32
	content, pathOut abi.Ptr
	capacity         uint32
}) abi.Win32 {
	var data content.Data
	t.ReadStruct(a.content, &data)
	roots := map[uint32]string{hardDisk: `\Device\Harddisk0\Partition1\Content`, discDrive: `D:\content`}
	if roots[data.Device] == "" {
		return abi.ErrorInvalidParameter
	}
	var owner uint64
	if data.Type == savedGame && checkUser(t, a.user) == abi.ErrorSuccess {
		owner = userXUID
	}
	path := fmt.Appendf(nil, `%s\%016X\%08X\%08X\%s`, roots[data.Device], owner, t.Kernel().Title().Image.TitleID, data.Type, data.Name())
	t.WriteTerminated(a.pathOut, abi.NarrowChars, a.capacity, abi.NarrowChars.Decode(path))
	return abi.ErrorSuccess
}

func xamContentGetCreator(t *kernel.Thread, a struct {
	user                                       uint32
	content, isCreatorOut, xuidOut, overlapped abi.Ptr
}) abi.Win32 {
	switch {
	case a.isCreatorOut == 0:
		return abi.ErrorInvalidParameter
	case checkUser(t, a.user) != abi.ErrorSuccess:
		return abi.ErrorNoSuchUser
	}
	_, c, e := findContent(t, a.content)
	if c != nil {
		own := abi.Bit(c.Type == savedGame)
		t.Write32(a.isCreatorOut, own)
		if a.xuidOut != 0 {
			t.Write64(a.xuidOut, userXUID*uint64(own))
		}
	}
	return finish(t, a.overlapped, e, 0)
}

func xamContentSetThumbnail(t *kernel.Thread, a struct {
	user           uint32
	content, image abi.Ptr
	size           uint32
	overlapped     abi.Ptr
}) abi.Win32 {
	switch {
	case !isOwner(t, a.user):
		return abi.ErrorNoSuchUser
	case a.size > maxThumbnail:
		return abi.ErrorInvalidParameter
	}
	_, c, e := findContent(t, a.content)
	if c != nil {
		c.Thumbnail = t.ReadBytes(a.image, a.size)
	}
	return finish(t, a.overlapped, e, 0)
}

func xamContentGetThumbnail(t *kernel.Thread, a struct {
	user              uint32
	content, imageOut abi.Ptr
	size              abi.SizePtr
	overlapped        abi.Ptr
}) abi.Win32 {
	if !isOwner(t, a.user) {
		return abi.ErrorNoSuchUser
	}
	_, c, e := findContent(t, a.content)
	if c == nil {
		return finish(t, a.overlapped, e, 0)
	}
	size := uint32(len(c.Thumbnail))
	switch {
	case a.imageOut == 0: // only the size is wanted
	case t.Read32(abi.Ptr(a.size)) < size:
		e = abi.ErrorInsufficientBuffer
	default:
		t.WriteBytes(a.imageOut, c.Thumbnail)
	}
	t.Write32(abi.Ptr(a.size), size)
	return finish(t, a.overlapped, e, 0)
}
