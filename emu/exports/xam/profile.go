package xam

import (
	"math"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

const (
	maxSettingsPerCall = 32
	maxUsersPerCall    = 16
	maxSettings        = 256
)

// A setting's id holds its type in the top four bits, and its greatest size in the next twelve.
type settingID uint32

func (id settingID) kind() uint8 { return uint8(id >> 28) }

// room is how many bytes a string or a blob takes outside the setting's record.
func (id settingID) room() uint32 {
	const text, blob = 4, 6
	if id.kind() != text && id.kind() != blob {
		return 0
	}
	return uint32(id >> 16 & 0xFFF)
}

// titleSpecific reports whether this is one of the three blobs that each title has to itself.
func (id settingID) titleSpecific() bool { return id&0x3FFF >= 0x3FFD }

// profileSetting is XUSER_PROFILE_SETTING.
type profileSetting struct {
	Source, _ uint32
	User      uint64 // an index in the high word, or a XUID
	ID        settingID
	_         uint32
	Kind      uint8
	_         [7]byte
	Value     uint64 // a number, or a size and an address
}

// Where a setting's value came from.
const (
	noValue = iota
	defaultValue
	titleValue
)

type profileValue struct {
	number uint64
	data   []byte
}

// firstValues are those of a new profile that are not zero.
var firstValues = map[settingID]profileValue{
	0x10040003: {number: 3 << 32},                                                      // vibration is on
	0x4064000F: {data: abi.WideChars.Encode(abi.Wide("FFFE07D10002000200010002\x00"))}, // the picture's key
}

func addProfile(table *kernel.Table) {
	const zeros = "A setting that the title has not written is zero or empty, but for vibration and the picture's key."
	table.Add(
		row.Partial("XamUserReadProfileSettings", zeros, xamUserReadProfileSettings),
		row.Partial("XamUserReadProfileSettingsEx", zeros, xamUserReadProfileSettingsEx),
		row.Partial("XamUserWriteProfileSettings", "What is written lasts for the run.", xamUserWriteProfileSettings),
	)
}

type readSettingsArgs struct {
	title           abi.Flags
	user, xuidCount uint32
	xuids           abi.Ptr
	count           uint32
	ids             abi.Ptr
	size            abi.SizePtr
	buffer          abi.Ptr
	overlapped      abi.Ptr
}

func xamUserReadProfileSettingsEx(t *kernel.Thread, a struct {
	title                 abi.Flags
	user, xuidCount       uint32
	xuids                 abi.Ptr
	count                 uint32
	ids                   abi.Ptr
	size                  abi.SizePtr
	_, buffer, overlapped abi.Ptr
}) abi.Win32 {
	return xamUserReadProfileSettings(t, readSettingsArgs{a.title, a.user, a.xuidCount, a.xuids, a.count, a.ids, a.size, a.buffer, a.overlapped})
}

func xamUserReadProfileSettings(t *kernel.Thread, a readSettingsArgs) abi.Win32 {
	const headerSize, recordSize = 8, 40
	if a.count == 0 || a.count > maxSettingsPerCall || a.size == 0 || a.buffer == 0 && t.Read32(abi.Ptr(a.size)) != 0 {
		return abi.ErrorInvalidParameter
	}
	ids := make([]settingID, a.count)
	t.ReadStruct(a.ids, ids)
	needed := headerSize + recordSize*a.count
	data := a.buffer + abi.Ptr(needed)
	for _, id := range ids {
		needed += id.room()
	}
	needed = headerSize + (needed-headerSize)*max(1, min(a.xuidCount, maxUsersPerCall))
	if room := t.Read32(abi.Ptr(a.size)); room < needed {
		if room == 0 {
			t.Write32(abi.Ptr(a.size), needed)
		}
		return abi.ErrorInsufficientBuffer
	}
	owner, known := uint64(a.user)<<32|math.MaxUint32, checkUser(t, a.user) == abi.ErrorSuccess
	if a.xuidCount > 0 && a.xuids != 0 {
		owner = t.Read64(a.xuids)
		known = isSignedIn(t, owner)
	}
	switch {
	case !known && a.overlapped == 0:
		return abi.ErrorFunctionFailed
	case !known:
		return finish(t, a.overlapped, abi.ErrorNoSuchUser, 0)
	}
	t.WriteStruct(a.buffer, [2]uint32{a.count, uint32(a.buffer) + headerSize})
	for i, id := range ids {
		record := exportSetting(t, id, data)
		record.User = owner
		t.WriteStruct(a.buffer+headerSize+abi.Ptr(recordSize*i), record)
		data += abi.Ptr(id.room())
	}
	return finish(t, a.overlapped, abi.ErrorSuccess, 0)
}

// exportSetting makes a setting's record, and writes its string or blob at data.
func exportSetting(t *kernel.Thread, id settingID, data abi.Ptr) profileSetting {
	value, written := xamOf(t.Kernel()).settings[id]
	if !written {
		value = firstValues[id]
	}
	record := profileSetting{Source: defaultValue, ID: id, Kind: id.kind(), Value: value.number}
	switch {
	case written:
		record.Source = titleValue
	case id.titleSpecific():
		record.Source = noValue
		return record
	}
	if id.room() > 0 {
		t.WriteBytes(data, append(make([]byte, 0, id.room()), value.data...)[:id.room()])
		record.Value = uint64(len(value.data))<<32 | uint64(data)
	}
	return record
}

func xamUserWriteProfileSettings(t *kernel.Thread, a struct {
	title               abi.Flags
	user, count         uint32
	records, overlapped abi.Ptr
}) abi.Win32 {
	if a.count == 0 || a.count > maxSettingsPerCall || a.records == 0 {
		return abi.ErrorInvalidParameter
	}
	records, e := make([]profileSetting, a.count), checkUser(t, a.user)
	t.ReadStruct(a.records, records)
	for _, record := range records {
		if e == abi.ErrorSuccess {
			e = importSetting(t, record)
		}
	}
	if e == abi.ErrorSuccess {
		broadcast(t.Kernel(), notifyProfileSetting, 1<<a.user)
	}
	return finish(t, a.overlapped, e, 0)
}

func importSetting(t *kernel.Thread, record profileSetting) abi.Win32 {
	settings, value := xamOf(t.Kernel()).settings, profileValue{number: record.Value}
	if _, ok := settings[record.ID]; !ok && len(settings) == maxSettings {
		return abi.ErrorDiskFull
	}
	if room, size := record.ID.room(), uint32(record.Value>>32); room > 0 && size > room {
		return abi.ErrorInvalidParameter
	} else if room > 0 {
		value = profileValue{data: t.ReadBytes(abi.Ptr(record.Value), size)}
	}
	settings[record.ID] = value
	return abi.ErrorSuccess
}
