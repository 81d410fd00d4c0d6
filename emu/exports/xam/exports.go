// Package xam has the exports for users, input, content, dialogs and the rest of XAM.
package xam

import "github.com/xeparity/xeparity/emu/kernel"

// Add puts this package's exports in a table.
func Add(table *kernel.Table) {
	addAccount(table)
	addAvatar(table)
	addConsole(table)
	addDashboard(table)
	addLocale(table)
	addSensor(table)
	addTile(table)
	addContent(table)
	addEnumerate(table)
	addInput(table)
	addLocator(table)
	addMessage(table)
	addNotify(table)
	addOnline(table)
	addProfile(table)
	addStorage(table)
	addTask(table)
	addUI(table)
	addUser(table)
}
