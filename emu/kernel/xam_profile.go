package kernel

const (
	maxSettingsPerCall = 32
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

func init() {
	const zeros = "A setting that the title has not written is zero or empty."
	implement(
		partial("XamUserReadProfileSettings", zeros, xamUserReadProfileSettings),
		partial("XamUserReadProfileSettingsEx", zeros, xamUserReadProfileSettingsEx),
		partial("XamUserWriteProfileSettings", "What is written lasts for the run.", xamUserWriteProfileSettings),
	)
}

type readSettingsArgs struct {
	title           flags
	user, xuidCount uint32
	xuids           ptr
	count           uint32
	ids             ptr
	size            sizePtr
	buffer          ptr
	overlapped      ptr
}

func xamUserReadProfileSettingsEx(t *Thread, a struct {
	title                 flags
	user, xuidCount       uint32
	xuids                 ptr
	count                 uint32
	ids                   ptr
	size                  sizePtr
	_, buffer, overlapped ptr
}) win32 {
	return xamUserReadProfileSettings(t, readSettingsArgs{a.title, a.user, a.xuidCount, a.xuids, a.count, a.ids, a.size, a.buffer, a.overlapped})
}

func xamUserReadProfileSettings(t *Thread, a readSettingsArgs) win32 {
	const headerSize, recordSize = 8, 40
	if a.count == 0 || a.count > maxSettingsPerCall || a.size == 0 {
		return errorInvalidParameter
	}
	ids := make([]settingID, a.count)
	t.readStruct(a.ids, ids)
	needed := headerSize + recordSize*a.count
	data := a.buffer + ptr(needed)
	for _, id := range ids {
		needed += id.room()
	}
	if a.buffer == 0 || t.read32(ptr(a.size)) < needed {
		t.write32(ptr(a.size), needed)
		return errorInsufficientBuffer
	}
	owner, e := uint64(0), checkUser(a.user)
	if a.xuidCount > 0 {
		if owner = t.read64(a.xuids); owner != userXUID {
			e = errorNoSuchUser
		}
	}
	if e != errorSuccess {
		return t.finish(a.overlapped, e, 0)
	}
	t.writeStruct(a.buffer, [2]uint32{a.count, uint32(a.buffer) + headerSize})
	for i, id := range ids {
		record := t.exportSetting(id, data)
		record.User = owner
		t.writeStruct(a.buffer+headerSize+ptr(recordSize*i), record)
		data += ptr(id.room())
	}
	return t.finish(a.overlapped, errorSuccess, 0)
}

// exportSetting makes a setting's record, and writes its string or blob at data.
func (t *Thread) exportSetting(id settingID, data ptr) profileSetting {
	value, written := t.k.io.xam.settings[id]
	record := profileSetting{Source: defaultValue, ID: id, Kind: id.kind(), Value: value.number}
	switch {
	case written:
		record.Source = titleValue
	case id.titleSpecific():
		record.Source = noValue
		return record
	}
	if id.room() > 0 {
		t.writeBytes(data, append(make([]byte, 0, id.room()), value.data...)[:id.room()])
		record.Value = uint64(len(value.data))<<32 | uint64(data)
	}
	return record
}

func xamUserWriteProfileSettings(t *Thread, a struct {
	title               flags
	user, count         uint32
	records, overlapped ptr
}) win32 {
	if a.count == 0 || a.count > maxSettingsPerCall || a.records == 0 {
		return errorInvalidParameter
	}
	records, e := make([]profileSetting, a.count), checkUser(a.user)
	t.readStruct(a.records, records)
	for _, record := range records {
		if e == errorSuccess {
			e = t.importSetting(record)
		}
	}
	return t.finish(a.overlapped, e, 0)
}

func (t *Thread) importSetting(record profileSetting) win32 {
	settings, value := t.k.io.xam.settings, profileValue{number: record.Value}
	if _, ok := settings[record.ID]; !ok && len(settings) == maxSettings {
		return errorDiskFull
	}
	if room, size := record.ID.room(), uint32(record.Value>>32); room > 0 && size > room {
		return errorInvalidParameter
	} else if room > 0 {
		value = profileValue{data: t.readBytes(ptr(record.Value), size)}
	}
	settings[record.ID] = value
	return errorSuccess
}
