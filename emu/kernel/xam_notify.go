package kernel

import "slices"

const (
	notifyUI           = 0x09
	notifySignIn       = 0x0A
	notifyInputDevices = 0x12

	// maxNotifications bounds a listener that nobody reads. The oldest are lost.
	maxNotifications = 256
)

func init() {
	const noPopups = "No pop-up is shown."
	implement(
		full("XamNotifyCreateListener", xamNotifyCreateListener),
		full("XamNotifyCreateListenerInternal", func(t *Thread, a struct {
			areas         uint64
			_, maxVersion uint32
		}) handle {
			return xamNotifyCreateListener(t, listenerArgs{a.areas, a.maxVersion})
		}),
		full("XNotifyGetNext", xNotifyGetNext),
		full("XNotifyBroadcast", func(t *Thread, a struct {
			id        flags
			parameter opaque
		}) win32 {
			t.k.broadcast(uint32(a.id), uint32(a.parameter))
			return errorSuccess
		}),
		ignored("XNotifyPositionUI", noPopups),
		answers("XNotifyDelayUI", noPopups, errorSuccess),
		ignored("XNotifyUISetOptions", noPopups),
		partial("XNotifyQueueUI", noPopups, proc(func(*Thread, struct {
			kind, user uint32
			areas      uint64
			text       widePtr
		}) {
		})),
	)
}

// listener queues notifications, and is signalled while it has any.
type listener struct {
	Header
	listenerArgs
	queue []notification
}

type notification struct{ ID, Parameter uint32 }

type listenerArgs struct {
	areas      uint64
	maxVersion uint32
}

func (l *listener) Details() map[string]any {
	var queued []Address
	for _, n := range l.queue {
		queued = append(queued, Address(n.ID), Address(n.Parameter))
	}
	return map[string]any{"areas": l.areas, "max_version": l.maxVersion, "queued": queued}
}

func (l *listener) destroy() {
	s := &l.k.io.xam
	s.listeners = without(s.listeners, l)
}

// broadcast tells every listener that has asked for the id's area and knows its version.
func (k *Kernel) broadcast(id, parameter uint32) {
	area, version := id>>25&0x3F, id>>16&0x1FF
	for _, l := range k.io.xam.listeners {
		if l.areas>>area&1 != 0 && version <= l.maxVersion {
			if len(l.queue) == maxNotifications {
				l.queue = l.queue[1:]
			}
			l.queue = append(l.queue, notification{id, parameter})
			l.signal(1)
		}
	}
}

// showUI is a system screen that opens and closes at once.
func (k *Kernel) showUI() {
	k.broadcast(notifyUI, 1)
	k.broadcast(notifyUI, 0)
}

func xamNotifyCreateListener(t *Thread, a listenerArgs) handle {
	const systemArea = 1
	k, l := t.k, &listener{listenerArgs: a}
	h, s := k.create(l, ListenerType, "", dispatcherSize)
	if t.succeeded(s) == 0 {
		return 0
	}
	k.io.xam.listeners = append(k.io.xam.listeners, l)
	// Some titles wait for these before they look for a user or a gamepad.
	if !k.io.xam.greeted && a.areas&systemArea != 0 {
		k.io.xam.greeted = true
		k.showUI()
		k.broadcast(notifySignIn, 1)
		k.broadcast(notifyInputDevices, 0)
	}
	return h
}

func xNotifyGetNext(t *Thread, a struct {
	listener            handle
	filter              flags
	idOut, parameterOut ptr
}) uint32 {
	var next notification
	i := -1
	if l, s := lookup[*listener](t, a.listener); !s.failed() {
		if i = slices.IndexFunc(l.queue, func(n notification) bool { return a.filter == 0 || n.ID == uint32(a.filter) }); i >= 0 {
			next = l.queue[i]
			l.queue = slices.Delete(l.queue, i, i+1)
			l.setState(int32(truth(len(l.queue) > 0)))
		}
	}
	t.writeOptional(a.idOut, next.ID)
	t.writeOptional(a.parameterOut, next.Parameter)
	return truth(i >= 0)
}
