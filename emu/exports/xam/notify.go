package xam

import (
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

const (
	notifyUI           = 0x09
	notifySignIn       = 0x0A
	notifyInputDevices = 0x12

	// maxNotifications bounds a listener that nobody reads. The oldest are lost.
	maxNotifications = 256
)

func addNotify(table *kernel.Table) {
	const noPopups = "No pop-up is shown."
	table.Add(
		row.Full("XamNotifyCreateListener", xamNotifyCreateListener),
		row.Full("XamNotifyCreateListenerInternal", func(t *kernel.Thread, a struct {
			areas         uint64
			_, maxVersion uint32
		}) abi.Handle {
			return xamNotifyCreateListener(t, listenerArgs{a.areas, a.maxVersion})
		}),
		row.Full("XNotifyGetNext", xNotifyGetNext),
		row.Full("XNotifyBroadcast", func(t *kernel.Thread, a struct {
			id        abi.Flags
			parameter abi.Opaque
		}) abi.Win32 {
			broadcast(t.Kernel(), uint32(a.id), uint32(a.parameter))
			return abi.ErrorSuccess
		}),
		row.Ignored("XNotifyPositionUI", noPopups),
		row.Answers("XNotifyDelayUI", noPopups, abi.ErrorSuccess),
		row.Ignored("XNotifyUISetOptions", noPopups),
		row.Partial("XNotifyQueueUI", noPopups, row.Proc(func(*kernel.Thread, struct {
			kind, user uint32
			areas      uint64
			text       abi.WidePtr
		}) {
		})),
	)
}

// listener queues notifications, and is signalled while it has any.
type listener struct {
	kernel.Header
	listenerArgs
	queue []notification
}

type notification struct{ ID, Parameter uint32 }

type listenerArgs struct {
	areas      uint64
	maxVersion uint32
}

func (l *listener) Details() map[string]any {
	var queued []kernel.Address
	for _, n := range l.queue {
		queued = append(queued, kernel.Address(n.ID), kernel.Address(n.Parameter))
	}
	return map[string]any{"areas": l.areas, "max_version": l.maxVersion, "queued": queued}
}

func (l *listener) Destroy() {
	s := xamOf(l.Kernel())
	s.listeners = slices.DeleteFunc(s.listeners, func(o *listener) bool { return o == l })
}

// broadcast tells every listener that has asked for the id's area and knows its version.
func broadcast(k *kernel.Kernel, id, parameter uint32) {
	area, version := id>>25&0x3F, id>>16&0x1FF
	for _, l := range xamOf(k).listeners {
		if l.areas>>area&1 != 0 && version <= l.maxVersion {
			if len(l.queue) == maxNotifications {
				l.queue = l.queue[1:]
			}
			l.queue = append(l.queue, notification{id, parameter})
			l.Signal(1)
		}
	}
}

// showUI is a system screen that opens and closes at once.
func showUI(k *kernel.Kernel) {
	broadcast(k, notifyUI, 1)
	broadcast(k, notifyUI, 0)
}

func xamNotifyCreateListener(t *kernel.Thread, a listenerArgs) abi.Handle {
	const systemArea = 1
	k, l := t.Kernel(), &listener{listenerArgs: a}
	h, s := k.CreateObject(l, kernel.ListenerType, "", abi.DispatcherSize)
	if t.Succeeded(s) == 0 {
		return 0
	}
	xamOf(k).listeners = append(xamOf(k).listeners, l)
	// Some titles wait for these before they look for a user or a gamepad.
	if !xamOf(k).greeted && a.areas&systemArea != 0 {
		xamOf(k).greeted = true
		showUI(k)
		broadcast(k, notifySignIn, 1)
		broadcast(k, notifyInputDevices, 0)
	}
	return h
}

func xNotifyGetNext(t *kernel.Thread, a struct {
	listener            abi.Handle
	filter              abi.Flags
	idOut, parameterOut abi.Ptr
}) uint32 {
	var next notification
	i := -1
	if l, s := kernel.ObjectByHandle[*listener](t, a.listener); !s.Failed() {
		if i = slices.IndexFunc(l.queue, func(n notification) bool { return a.filter == 0 || n.ID == uint32(a.filter) }); i >= 0 {
			next = l.queue[i]
			l.queue = slices.Delete(l.queue, i, i+1)
			l.SetSignalState(int32(abi.Bit(len(l.queue) > 0)))
		}
	}
	t.WriteOptional(a.idOut, next.ID)
	t.WriteOptional(a.parameterOut, next.Parameter)
	return abi.Bit(i >= 0)
}
