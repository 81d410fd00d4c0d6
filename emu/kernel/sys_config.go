package kernel

// The categories of configuration settings.
const (
	securedSettings = 2
	userSettings    = 3
	consoleSettings = 7
)

func init() {
	const note = "Has the secured, user and console settings that titles read."
	implement(
		partial("ExGetXConfigSetting", note, exGetXConfigSetting),
		partial("ExSetXConfigSetting", note, exSetXConfigSetting),
	)
}

type settingKey struct{ category, setting uint16 }

// defaultSetting describes a console in the United States, in English and on
// UTC. Where Xenia has a setting, the value is Xenia's.
func defaultSetting(key settingKey) any {
	switch key {
	case settingKey{securedSettings, 0x01}: // MAC address, from a locally administered range
		return [6]byte{0x02, 0, 0, 0, 0, 1}
	case settingKey{securedSettings, 0x02}: // AV region
		return uint32(0x1000)
	case settingKey{securedSettings, 0x03}: // game region
		return uint16(0x00FF)
	case settingKey{securedSettings, 0x04}: // DVD region
		return uint32(1)
	case settingKey{userSettings, 0x08}: // default profile
		return uint64(0)
	case settingKey{userSettings, 0x09}: // language
		return uint32(1)
	case settingKey{userSettings, 0x0A}: // video flags
		return uint32(0x40000)
	case settingKey{userSettings, 0x0E}: // country
		return uint8(103)
	case settingKey{userSettings, 0x0F}: // parental control flags
		return uint8(0)
	case settingKey{userSettings, 0x1F}: // music volume
		return float32(1)
	}
	switch n := key.setting; {
	case key.category == userSettings && (n >= 0x01 && n <= 0x0D || n >= 0x13 && n <= 0x1A || n >= 0x1E && n <= 0x29):
		return uint32(0) // the time zone; audio, retail and music flags; screen sizes; ratings
	case key.category == consoleSettings && (n == 0x01 || n == 0x02 || n == 0x06 || n == 0x07):
		return uint16(0) // screen saver, shut-off, auto-launch, keyboard layout
	}
	return nil
}

// xconfig returns a setting's bytes, or nil if there is no such setting.
func (k *Kernel) xconfig(category, setting uint16) []byte {
	key := settingKey{category, setting}
	if value, changed := k.executive.settings[key]; changed {
		return value
	}
	if value := defaultSetting(key); value != nil {
		return packed(value)
	}
	return nil
}

func noSuchSetting(category uint16) status {
	if category == securedSettings || category == userSettings || category == consoleSettings {
		return statusInvalidParameter2
	}
	return statusInvalidParameter1
}

func exGetXConfigSetting(t *Thread, a struct {
	category, setting uint16
	buffer            ptr
	size              uint16
	sizeOut           ptr
}) status {
	value := t.k.xconfig(a.category, a.setting)
	switch {
	case value == nil:
		return noSuchSetting(a.category)
	case a.buffer == 0 && a.size != 0:
		return statusInvalidParameter3
	}
	if a.sizeOut != 0 {
		t.write16(a.sizeOut, uint16(len(value)))
	}
	if a.buffer != 0 {
		if int(a.size) < len(value) {
			return statusBufferTooSmall
		}
		t.writeBytes(a.buffer, value)
	}
	return statusSuccess
}

// exSetXConfigSetting changes a setting for this run.
func exSetXConfigSetting(t *Thread, a struct {
	category, setting uint16
	buffer            ptr
	size              uint16
}) status {
	switch former := t.k.xconfig(a.category, a.setting); {
	case former == nil:
		return noSuchSetting(a.category)
	case a.category == securedSettings:
		return statusAccessDenied
	case int(a.size) != len(former):
		return statusInvalidParameter
	}
	x := &t.k.executive
	if x.settings == nil {
		x.settings = map[settingKey][]byte{}
	}
	x.settings[settingKey{a.category, a.setting}] = t.readBytes(a.buffer, uint32(a.size))
	return statusSuccess
}
