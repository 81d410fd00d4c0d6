package system

import (
	"fmt"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// The categories of configuration settings.
const (
	securedSettings = 2
	userSettings    = 3
	consoleSettings = 7
)

func addConfig(table *kernel.Table) {
	const note = "Has the secured, user and console settings that titles read."
	table.Add(
		row.Partial("ExGetXConfigSetting", note, exGetXConfigSetting),
		row.Partial("ExSetXConfigSetting", note, exSetXConfigSetting),
	)
}

type settingKey struct{ category, setting uint16 }

// changedSettings are those that the guest has set.
type changedSettings map[settingKey][]byte

// NewService returns one machine's configuration settings.
func NewService() kernel.Service { return changedSettings{} }

func (changedSettings) Start(*kernel.Kernel) {}

func (s changedSettings) Describe(d map[string]any) {
	for key, value := range s {
		d[fmt.Sprintf("setting_%d_%d", key.category, key.setting)] = value
	}
}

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
func xconfig(k *kernel.Kernel, category, setting uint16) []byte {
	key := settingKey{category, setting}
	if value, changed := kernel.ServiceOf[changedSettings](k)[key]; changed {
		return value
	}
	if value := defaultSetting(key); value != nil {
		return abi.Pack(value)
	}
	return nil
}

func noSuchSetting(category uint16) abi.Status {
	if category == securedSettings || category == userSettings || category == consoleSettings {
		return abi.StatusInvalidParameter2
	}
	return abi.StatusInvalidParameter1
}

func exGetXConfigSetting(t *kernel.Thread, a struct {
	category, setting uint16
	buffer            abi.Ptr
	size              uint16
	sizeOut           abi.Ptr
}) abi.Status {
	value := xconfig(t.Kernel(), a.category, a.setting)
	switch {
	case value == nil:
		return noSuchSetting(a.category)
	case a.buffer == 0 && a.size != 0:
		return abi.StatusInvalidParameter3
	}
	if a.sizeOut != 0 {
		t.Write16(a.sizeOut, uint16(len(value)))
	}
	if a.buffer != 0 {
		if int(a.size) < len(value) {
			return abi.StatusBufferTooSmall
		}
		t.WriteBytes(a.buffer, value)
	}
	return abi.StatusSuccess
}

// exSetXConfigSetting changes a setting for this run.
func exSetXConfigSetting(t *kernel.Thread, a struct {
	category, setting uint16
	buffer            abi.Ptr
	size              uint16
}) abi.Status {
	switch former := xconfig(t.Kernel(), a.category, a.setting); {
	case former == nil:
		return noSuchSetting(a.category)
	case a.category == securedSettings:
		return abi.StatusAccessDenied
	case int(a.size) != len(former):
		return abi.StatusInvalidParameter
	}
	kernel.ServiceOf[changedSettings](t.Kernel())[settingKey{a.category, a.setting}] = t.ReadBytes(a.buffer, uint32(a.size))
	return abi.StatusSuccess
}
