package command

import (
	"errors"
	"fmt"
	"sync"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/harness/internal/event/xenialog"
	"github.com/xeparity/xeparity/harness/internal/functions"
	"github.com/xeparity/xeparity/harness/internal/record"
)

// loggedTitleFlags say which title some logs are of.
type loggedTitleFlags struct {
	XEX string `name:"xex" type:"input" placeholder:"GUEST" help:"The title. It names call sites, and Xenia's own log must have its Module Hash."`
	mapFlags
	updateFlags
}

// openLogged returns nil if no title is given.
func (f *loggedTitleFlags) openLogged(env *Env) (*emu.Guest, error) {
	if f.XEX == "" {
		if f.Map != "" || f.TitleUpdate != "" {
			return nil, errors.New("--map and --title-update need --xex, the title that they are for")
		}
		return nil, nil
	}
	guest, err := f.openUpdated(env, f.XEX)
	if err != nil {
		return nil, err
	}
	if err := f.addSymbols(guest.Image); err != nil {
		guest.Close()
		return nil, err
	}
	return guest, nil
}

// symbolsOf returns what names a guest's addresses, or nil for no guest. It looks for them at its first call.
func symbolsOf(guest *emu.Guest) func(addr uint32) string {
	if guest == nil {
		return nil
	}
	names := sync.OnceValue(func() *image.Names { return functions.Names(guest.Image) })
	return func(addr uint32) string { return names().Describe(addr) }
}

// checkModuleHashes holds the headers of logs against the title, if that is given.
// It returns a reason to STOP, or notes where it cannot tell.
func checkModuleHashes(env *Env, guest *emu.Guest, logs []string, headers []map[string]any) (stop string, notes []string, err error) {
	for i, header := range headers {
		logged, ok := header[xenialog.HashKey].(string)
		if !ok {
			continue
		}
		if guest == nil {
			return "", []string{"That Xenia ran the same program was not checked: --xex gives the title."}, nil
		}
		hash, certain, err := record.ModuleHash(guest)
		switch own, log := xenialog.HashText(hash), env.Name(logs[i]); {
		case err != nil:
			return "", nil, err
		case own == logged:
		case certain:
			return fmt.Sprintf("%s has the Module Hash %s, and the title %s. Xenia applies installed title updates by itself.", log, logged, own), nil, nil
		default:
			notes = append(notes, "The Module Hash of "+log+" was not checked: the title's code pages hold addresses that each engine chooses.")
		}
	}
	return "", notes, nil
}
