package kernel

import "slices"

// socketFailed is SOCKET_ERROR and INVALID_SOCKET.
const socketFailed = -1

const (
	streamSocket   = 1
	datagramSocket = 2

	maxSocketSet = 64
)

func init() {
	const forgotten = "Options are accepted and forgotten."
	implement(
		partial("NetDll_socket", noLink, openSocket),
		full("NetDll_closesocket", onSocket(closeSocket)),
		partial("NetDll_bind", noLink, onSocket(bindSocket)),
		partial("NetDll_getsockname", noLink, onSocket(getSocketName)),
		partial("NetDll_ioctlsocket", noLink, onSocket(controlSocket)),
		partial("NetDll_select", noLink, selectSockets),
		full("NetDll___WSAFDIsSet", func(t *Thread, a struct {
			socket handle
			set    ptr
		}) uint32 {
			return truth(slices.Contains(t.readSocketSet(a.set), a.socket))
		}),
		partial("NetDll_setsockopt", forgotten, socketAnswers(errorSuccess)),
		partial("NetDll_getsockopt", forgotten, socketAnswers(wsaBadOption)),
		partial("NetDll_listen", noLink, socketAnswers(errorSuccess)),
		partial("NetDll_WSAEventSelect", noLink, socketAnswers(errorSuccess)),
		partial("NetDll_WSACancelOverlappedIO", noLink, socketAnswers(errorSuccess)),
		partial("NetDll_accept", noLink, onSocket(awaitPeer)),
		partial("NetDll_WSARecvFrom", "Fails at once.", socketAnswers(wsaWouldBlock)),
	)
	implementAll(noLink, socketAnswers(wsaNetUnreachable), "NetDll_connect", "NetDll_sendto", "NetDll_WSASendTo")
	implementAll(noLink, socketAnswers(wsaNotConnected), "NetDll_send", "NetDll_WSASend", "NetDll_shutdown", "NetDll_getpeername", "NetDll_WSARecv")
	implementAll(noLink, onSocket(receive), "NetDll_recv", "NetDll_recvfrom")
}

// socket never has a peer. It is signalled when it is closed. As on NT, it counts as a file.
type socket struct {
	Header
	kind        uint32
	nonBlocking bool
	address     [16]byte
}

func (s *socket) Details() map[string]any {
	return map[string]any{"socket_type": s.kind, "non_blocking": s.nonBlocking, "address": s.address[:]}
}

// socketArgs starts every call on a socket. What the last two mean depends on the call.
type socketArgs struct {
	_             uint32
	socket        handle
	first, second ptr
}

func (t *Thread) socketResult(e win32) int32 {
	if e == errorSuccess {
		return 0
	}
	t.setLastError(e)
	return socketFailed
}

func onSocket(call func(*Thread, *socket, socketArgs) win32) func(*Thread, socketArgs) int32 {
	return func(t *Thread, a socketArgs) int32 {
		s, status := lookup[*socket](t, a.socket)
		if status.failed() {
			return t.socketResult(wsaNotSocket)
		}
		return t.socketResult(call(t, s, a))
	}
}

func socketAnswers(e win32) func(*Thread, socketArgs) int32 {
	return onSocket(func(*Thread, *socket, socketArgs) win32 { return e })
}

func openSocket(t *Thread, a struct{ _, family, kind, protocol uint32 }) int32 {
	const internet = 2
	switch {
	case a.family != internet:
		return t.socketResult(wsaBadFamily)
	case a.kind != streamSocket && a.kind != datagramSocket:
		return t.socketResult(wsaBadSocketType)
	}
	h, s := t.k.create(&socket{kind: a.kind}, FileType, "", dispatcherSize)
	if s.failed() {
		return t.socketResult(wsaNoBuffers)
	}
	return int32(h)
}

func closeSocket(t *Thread, s *socket, a socketArgs) win32 {
	s.signal(1)
	t.closeHandle(a.socket)
	return errorSuccess
}

func bindSocket(t *Thread, s *socket, a socketArgs) win32 {
	if int(a.second) < len(s.address) {
		return wsaFault
	}
	t.readStruct(a.first, &s.address)
	return errorSuccess
}

func getSocketName(t *Thread, s *socket, a socketArgs) win32 {
	if int(t.read32(a.second)) < len(s.address) {
		return wsaFault
	}
	t.writeStruct(a.first, s.address)
	t.write32(a.second, uint32(len(s.address)))
	return errorSuccess
}

func controlSocket(t *Thread, s *socket, a socketArgs) win32 {
	const setNonBlocking, bytesWaiting = 0x8004667E, 0x4004667F
	switch a.first {
	case setNonBlocking:
		s.nonBlocking = t.read32(a.second) != 0
	case bytesWaiting:
		t.write32(a.second, 0)
	default:
		return wsaInvalid
	}
	return errorSuccess
}

// awaitPeer blocks until another thread closes the socket.
func awaitPeer(t *Thread, s *socket, _ socketArgs) win32 {
	if s.nonBlocking {
		return wsaWouldBlock
	}
	t.waitFor(s)
	return wsaInterruptedCall
}

func receive(t *Thread, s *socket, a socketArgs) win32 {
	if s.kind == streamSocket {
		return wsaNotConnected
	}
	return awaitPeer(t, s, a)
}

// readSocketSet reads an fd_set, which may be null.
func (t *Thread) readSocketSet(set ptr) []handle {
	if set == 0 {
		return nil
	}
	sockets := make([]handle, min(t.read32(set), maxSocketSet))
	t.readStruct(set+4, sockets)
	return sockets
}

// selectSockets finds no socket ready, when its time is up.
func selectSockets(t *Thread, a struct {
	_, _                               uint32
	readable, writable, failed, within ptr
}) int32 {
	var timeout Timeout
	if a.within != 0 {
		microseconds := int64(t.read32(a.within))*1e6 + int64(t.read32(a.within+4))
		timeout = Timeout{Set: true, Ticks: -microseconds * (microsecond / ntTick)}
	}
	t.sleep(&Wait{Timeout: timeout})
	for _, set := range [...]ptr{a.readable, a.writable, a.failed} {
		t.writeOptional(set, 0)
	}
	return 0
}
