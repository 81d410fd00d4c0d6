package xam

import (
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

const (
	notifyUI             = 0x09
	notifySignIn         = 0x0A
	notifyProfileSetting = 0x0E
	notifyDashContext    = 0x8000000C
	notifyConnection     = 0x02000001
	notifyLink           = 0x02000003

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
		row.Answers("XNotifyQueueUI", noPopups, abi.ErrorSuccess),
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

// tell queues a notification, if l has asked for its area and knows its version.
func (l *listener) tell(id, parameter uint32) {
	if area, version := id>>25&0x3F, id>>16&0x1FF; l.areas>>area&1 == 0 || version > l.maxVersion {
		return
	}
	if len(l.queue) == maxNotifications {
		l.queue = l.queue[1:]
	}
	l.queue = append(l.queue, notification{id, parameter})
	l.Signal(1)
}

func broadcast(k *kernel.Kernel, id, parameter uint32) {
	for _, l := range xamOf(k).listeners {
		l.tell(id, parameter)
	}
}

// showUI is a system screen that opens and closes at once. Word of its closing
// comes late, as in Xenia: some titles start to listen only once they have its result.
func showUI(k *kernel.Kernel) {
	s := xamOf(k)
	closed := func() { broadcast(k, notifyUI, 0) }
	if k.Cancel(s.closing) {
		closed()
	}
	broadcast(k, notifyUI, 1)
	s.closing = k.At(k.Now()+100*kernel.Millisecond, closed)
}

func xamNotifyCreateListener(t *kernel.Thread, a listenerArgs) abi.Handle {
	const systemArea, onlineArea = 1, 2
	k, l := t.Kernel(), &listener{listenerArgs: a}
	h, s := k.CreateObject(l, kernel.ListenerType, "", abi.DispatcherSize)
	if t.Succeeded(s) == 0 {
		return 0
	}
	x := xamOf(k)
	x.listeners = append(x.listeners, l)
	// Some titles wait for these before they look for a user, or give up on the network.
	if !x.greeted && a.areas&systemArea != 0 {
		x.greeted = true
		l.tell(notifyUI, 0)
		l.tell(notifySignIn, 1)
	}
	if !x.greetedOnline && a.areas&onlineArea != 0 {
		x.greetedOnline = true
		l.tell(notifyConnection, uint32(resultDisconnected))
		l.tell(notifyLink, 0)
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
	l, s := kernel.ObjectByHandle[*listener](t, a.listener)
	if !s.Failed() && a.idOut != 0 {
		i = slices.IndexFunc(l.queue, func(n notification) bool { return a.filter == 0 || n.ID == uint32(a.filter) })
	}
	if i >= 0 {
		next = l.queue[i]
		l.queue = slices.Delete(l.queue, i, i+1)
		l.SetSignalState(int32(abi.Bit(len(l.queue) > 0)))
	}
	t.WriteOptional(a.idOut, next.ID)
	t.WriteOptional(a.parameterOut, next.Parameter)
	return abi.Bit(i >= 0)
}
