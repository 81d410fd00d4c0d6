package xam

import (
	"encoding/binary"
	"fmt"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/content"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// The profiles on the hard disk, of which the user's is the only one.

const profileDevice = `\Device\Profile`

func addAccount(table *kernel.Table) {
	const (
		staysSignedIn = "Nobody signs in or out."
		noNewProfiles = "No profile can be made."
	)
	logOn := func(t *kernel.Thread, a struct{ _, _, overlapped abi.Ptr }) abi.Win32 {
		return finish(t, a.overlapped, abi.ErrorSuccess, 0)
	}
	table.Add(row.Alike(staysSignedIn, logOn, "XamUserLogon", "XamUserLogonEx")...)
	table.Add(
		row.Full("XamProfileCreateEnumerator", xamProfileCreateEnumerator),
		row.Full("XamProfileEnumerate", func(t *kernel.Thread, a struct {
			enumerator         abi.Handle
			flags              abi.Flags
			buffer, overlapped abi.Ptr
		}) abi.Win32 {
			return xamEnumerate(t, enumerateArgs{a.enumerator, a.flags, a.buffer, uint32(binary.Size(profileRecord{})), 0, a.overlapped})
		}),
		row.Full("XamProfileFindAccount", xamProfileFindAccount),
		row.Partial("XamProfileOpen", "The profile starts with no files.", xamProfileOpen),
		row.Full("XamProfileClose", func(t *kernel.Thread, a struct{ root abi.StringPtr }) abi.Win32 {
			files, drive := t.Kernel().Files(), t.ReadString(a.root)+":"
			if target, _ := files.ReadLink(drive); target != profileDevice || files.Unlink(drive) != nil {
				return abi.ErrorFunctionFailed
			}
			return abi.ErrorSuccess
		}),
		row.Answers("XamProfileCreate", noNewProfiles, abi.ErrorAccessDenied),
		row.Answers("XamProfileGetCreationStatus", noNewProfiles, abi.ErrorAccessDenied),
	)
}

// account is XAMACCOUNTINFO.
type account struct {
	_    [2]uint32 // flags
	Name [userNameSize]uint16
	_    [0x154]byte // the online account
}

// profileRecord is PROFILEENUMRESULT.
type profileRecord struct {
	XUID    uint64
	Account account
	Device  uint32
}

// profiles returns the user's record, if there is a user.
func profiles(t *kernel.Thread) []profileRecord {
	if !isSignedIn(t, userXUID) {
		return nil
	}
	r := profileRecord{XUID: userXUID, Device: hardDisk}
	copy(r.Account.Name[:], abi.Wide(userName))
	return []profileRecord{r}
}

func xamProfileCreateEnumerator(t *kernel.Thread, a struct {
	device    uint32
	handleOut abi.Ptr
}) abi.Win32 {
	var items [][]byte
	for _, r := range profiles(t) {
		items = append(items, abi.Pack(r))
	}
	return createEnumerator(t, enumeration{perCall: 1, handleOut: a.handleOut}, 0, items)
}

func xamProfileFindAccount(t *kernel.Thread, a struct {
	xuid                  uint64
	accountOut, deviceOut abi.Ptr
}) abi.Win32 {
	switch {
	case a.accountOut == 0:
		return abi.ErrorInvalidParameter
	case !isSignedIn(t, a.xuid):
		t.WriteStruct(a.accountOut, account{})
		return abi.ErrorNoSuchUser
	}
	t.WriteStruct(a.accountOut, profiles(t)[0].Account)
	t.WriteOptional(a.deviceOut, hardDisk)
	return abi.ErrorSuccess
}

func xamProfileOpen(t *kernel.Thread, a struct {
	xuid       uint64
	root       abi.StringPtr
	flags      abi.Flags
	contentOut abi.Ptr
}) abi.Win32 {
	const profileType = 0x10000
	files := t.Kernel().Files()
	if !isSignedIn(t, a.xuid) {
		return abi.ErrorInvalidParameter
	}
	if _, err := files.Find(profileDevice); err != nil {
		files.MountBlank(profileDevice)
	}
	if files.Link(t.ReadString(a.root)+":", profileDevice) != nil {
		return abi.ErrorInvalidParameter
	}
	if a.contentOut != 0 {
		data := content.Data{Device: hardDisk, Type: profileType}
		copy(data.FileName[:], fmt.Sprintf("%016X", a.xuid))
		t.WriteStruct(a.contentOut, data)
	}
	return abi.ErrorSuccess
}
