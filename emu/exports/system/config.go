package system

import (
	"encoding/binary"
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
		row.Partial("ExReadModifyWriteXConfigSettingUlong", note, exReadModifyWriteXConfigSettingUlong),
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
	if value := defaultSettings[key]; value != nil {
		return value
	}
	switch n := key.setting; {
	case key.category == userSettings && (n >= 0x01 && n <= 0x0D || n >= 0x13 && n <= 0x1A || n >= 0x1E && n <= 0x29):
		return uint32(0) // the time zone; music flags; ratings
	case key.category == consoleSettings && (n == 0x02 || n == 0x06 || n == 0x07):
		return uint16(0) // shut-off, auto-launch, keyboard layout
	}
	return nil
}

const (
	unrestricted = uint32(0xFF)
	screenSize   = uint32(1280<<16 | 720)
)

var defaultSettings = map[settingKey]any{
	{securedSettings, 0x01}: []byte(abi.MACAddress),
	{securedSettings, 0x02}: uint32(0x00400100), // AV region: NTSC-M
	{securedSettings, 0x03}: uint16(0x00FF),     // game region
	{securedSettings, 0x04}: uint32(1),          // DVD region

	{userSettings, 0x08}: uint64(0),          // default profile
	{userSettings, 0x09}: uint32(1),          // language
	{userSettings, 0x0A}: uint32(0x00040000), // video flags
	{userSettings, 0x0B}: uint32(0x00010001), // audio flags
	{userSettings, 0x0C}: uint32(0x40),       // retail flags: the dashboard is set up
	{userSettings, 0x0E}: uint8(103),         // country
	{userSettings, 0x14}: screenSize,         // through component cables
	{userSettings, 0x15}: screenSize,         // through VGA
	{userSettings, 0x1F}: float32(1),         // music volume
	{userSettings, 0x29}: uint32(0x300),      // black level

	// Parental controls: what is allowed online, the hint and its answer, their version, and the ratings.
	{userSettings, 0x0F}: uint8(3),
	{userSettings, 0x1B}: [0x40]byte{},
	{userSettings, 0x1C}: [0x20]byte{},
	{userSettings, 0x22}: uint32(1),
	{userSettings, 0x16}: unrestricted,
	{userSettings, 0x18}: unrestricted,
	{userSettings, 0x23}: unrestricted,
	{userSettings, 0x25}: unrestricted,
	{userSettings, 0x27}: unrestricted,

	{consoleSettings, 0x01}: uint16(0x1000), // screen saver: off
	{consoleSettings, 0x04}: uint32(1),      // camera: automatic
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

// changeSetting replaces a setting of so many bytes, for this run.
func changeSetting(k *kernel.Kernel, key settingKey, size int, change func(former []byte) []byte) abi.Status {
	former := xconfig(k, key.category, key.setting)
	switch {
	case former == nil:
		return noSuchSetting(key.category)
	case key.category == securedSettings:
		return abi.StatusAccessDenied
	case size != len(former):
		return abi.StatusInvalidParameter
	}
	kernel.ServiceOf[changedSettings](k)[key] = change(former)
	return abi.StatusSuccess
}

func exSetXConfigSetting(t *kernel.Thread, a struct {
	category, setting uint16
	buffer            abi.Ptr
	size              uint16
}) abi.Status {
	return changeSetting(t.Kernel(), settingKey{a.category, a.setting}, int(a.size), func([]byte) []byte {
		return t.ReadBytes(a.buffer, uint32(a.size))
	})
}

func exReadModifyWriteXConfigSettingUlong(t *kernel.Thread, a struct {
	category, setting uint16
	keep, set         abi.Flags
}) abi.Status {
	return changeSetting(t.Kernel(), settingKey{a.category, a.setting}, 4, func(former []byte) []byte {
		return abi.Pack(abi.Flags(binary.BigEndian.Uint32(former))&a.keep | a.set)
	})
}
