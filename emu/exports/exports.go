// Package exports is the table of what the system modules export, with a
// package of handlers for each subject below it.
//
// To add an export, give it a row in its subject's file, a function, a
// signature in emu/abi and a scenario.
package exports

import (
	"sync"

	"github.com/xeparity/xeparity/emu/exports/audio"
	"github.com/xeparity/xeparity/emu/exports/console"
	"github.com/xeparity/xeparity/emu/exports/crypt"
	"github.com/xeparity/xeparity/emu/exports/files"
	"github.com/xeparity/xeparity/emu/exports/memory"
	"github.com/xeparity/xeparity/emu/exports/modules"
	"github.com/xeparity/xeparity/emu/exports/network"
	"github.com/xeparity/xeparity/emu/exports/objects"
	"github.com/xeparity/xeparity/emu/exports/rtl"
	"github.com/xeparity/xeparity/emu/exports/system"
	"github.com/xeparity/xeparity/emu/exports/threads"
	"github.com/xeparity/xeparity/emu/exports/video"
	"github.com/xeparity/xeparity/emu/exports/waits"
	"github.com/xeparity/xeparity/emu/exports/win32"
	"github.com/xeparity/xeparity/emu/exports/xam"
	"github.com/xeparity/xeparity/emu/exports/xbdm"
	"github.com/xeparity/xeparity/emu/kernel"
)

// Table returns the export table, which all machines share.
func Table() *kernel.Table { return table() }

var table = sync.OnceValue(func() *kernel.Table {
	table := kernel.NewTable()
	for _, add := range []func(*kernel.Table){
		audio.Add, crypt.Add, files.Add, memory.Add, modules.Add, network.Add, objects.Add,
		rtl.Add, system.Add, threads.Add, video.Add, waits.Add, win32.Add, xam.Add, xbdm.Add,
	} {
		add(table)
	}
	return table
})

// NewServices returns the state that the handlers keep in one machine.
func NewServices(settings console.Settings, installed xam.Config) []kernel.Service {
	return []kernel.Service{
		files.NewService(), threads.NewService(), system.NewService(), video.NewService(), audio.NewService(),
		xam.NewService(installed), network.NewService(), rtl.NewService(), &settings,
	}
}
