package network

import (
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

// socketFailed is SOCKET_ERROR and INVALID_SOCKET.
const socketFailed = -1

const (
	streamSocket   = 1
	datagramSocket = 2

	maxSocketSet = 64
)

func addSocket(table *kernel.Table) {
	const forgotten = "Options are accepted and forgotten."
	table.Add(
		row.Partial("NetDll_socket", noLink, openSocket),
		row.Full("NetDll_closesocket", onSocket(closeSocket)),
		row.Partial("NetDll_bind", noLink, onSocket(bindSocket)),
		row.Partial("NetDll_getsockname", noLink, onSocket(getSocketName)),
		row.Partial("NetDll_ioctlsocket", noLink, onSocket(controlSocket)),
		row.Partial("NetDll_select", noLink, selectSockets),
		row.Full("NetDll___WSAFDIsSet", func(t *kernel.Thread, a struct {
			socket abi.Handle
			set    abi.Ptr
		}) uint32 {
			return abi.Bit(slices.Contains(readSocketSet(t, a.set), a.socket))
		}),
		row.Partial("NetDll_setsockopt", forgotten, socketAnswers(abi.ErrorSuccess)),
		row.Partial("NetDll_getsockopt", forgotten, socketAnswers(abi.WSABadOption)),
		row.Partial("NetDll_listen", noLink, socketAnswers(abi.ErrorSuccess)),
		row.Partial("NetDll_WSAEventSelect", noLink, socketAnswers(abi.ErrorSuccess)),
		row.Partial("NetDll_WSACancelOverlappedIO", noLink, socketAnswers(abi.ErrorSuccess)),
		row.Partial("NetDll_accept", noLink, onSocket(awaitPeer)),
		row.Partial("NetDll_WSARecvFrom", "Fails at once.", socketAnswers(abi.WSAWouldBlock)),
	)
	table.Add(row.Alike(noLink, socketAnswers(abi.WSANetUnreachable), "NetDll_connect", "NetDll_sendto", "NetDll_WSASendTo")...)
	table.Add(row.Alike(noLink, socketAnswers(abi.WSANotConnected), "NetDll_send", "NetDll_WSASend", "NetDll_shutdown", "NetDll_getpeername", "NetDll_WSARecv")...)
	table.Add(row.Alike(noLink, onSocket(receive), "NetDll_recv", "NetDll_recvfrom")...)
}

// socket never has a peer. It is signalled when it is closed. As on NT, it counts as a file.
type socket struct {
	kernel.Header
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
	socket        abi.Handle
	first, second abi.Ptr
}

func socketResult(t *kernel.Thread, e abi.Win32) int32 {
	if e == abi.ErrorSuccess {
		return 0
	}
	t.SetLastError(e)
	return socketFailed
}

func onSocket(call func(*kernel.Thread, *socket, socketArgs) abi.Win32) func(*kernel.Thread, socketArgs) int32 {
	return func(t *kernel.Thread, a socketArgs) int32 {
		s, status := kernel.ObjectByHandle[*socket](t, a.socket)
		if status.Failed() {
			return socketResult(t, abi.WSANotSocket)
		}
		return socketResult(t, call(t, s, a))
	}
}

func socketAnswers(e abi.Win32) func(*kernel.Thread, socketArgs) int32 {
	return onSocket(func(*kernel.Thread, *socket, socketArgs) abi.Win32 { return e })
}

func openSocket(t *kernel.Thread, a struct{ _, family, kind, protocol uint32 }) int32 {
	const internet = 2
	switch {
	case a.family != internet:
		return socketResult(t, abi.WSABadFamily)
	case a.kind != streamSocket && a.kind != datagramSocket:
		return socketResult(t, abi.WSABadSocketType)
	}
	h, s := t.Kernel().CreateObject(&socket{kind: a.kind}, kernel.FileType, "", abi.DispatcherSize)
	if s.Failed() {
		return socketResult(t, abi.WSANoBuffers)
	}
	return int32(h)
}

func closeSocket(t *kernel.Thread, s *socket, a socketArgs) abi.Win32 {
	s.Signal(1)
	t.CloseHandle(a.socket)
	return abi.ErrorSuccess
}

func bindSocket(t *kernel.Thread, s *socket, a socketArgs) abi.Win32 {
	if int(a.second) < len(s.address) {
		return abi.WSAFault
	}
	t.ReadStruct(a.first, &s.address)
	return abi.ErrorSuccess
}

func getSocketName(t *kernel.Thread, s *socket, a socketArgs) abi.Win32 {
	if int(t.Read32(a.second)) < len(s.address) {
		return abi.WSAFault
	}
	t.WriteStruct(a.first, s.address)
	t.Write32(a.second, uint32(len(s.address)))
	return abi.ErrorSuccess
}

func controlSocket(t *kernel.Thread, s *socket, a socketArgs) abi.Win32 {
	const setNonBlocking, bytesWaiting = 0x8004667E, 0x4004667F
	switch a.first {
	case setNonBlocking:
		s.nonBlocking = t.Read32(a.second) != 0
	case bytesWaiting:
		t.Write32(a.second, 0)
	default:
		return abi.WSAInvalid
	}
	return abi.ErrorSuccess
}

// awaitPeer blocks until another thread closes the socket.
func awaitPeer(t *kernel.Thread, s *socket, _ socketArgs) abi.Win32 {
	if s.nonBlocking {
		return abi.WSAWouldBlock
	}
	t.WaitFor(s)
	return abi.WSAInterruptedCall
}

func receive(t *kernel.Thread, s *socket, a socketArgs) abi.Win32 {
	if s.kind == streamSocket {
		return abi.WSANotConnected
	}
	return awaitPeer(t, s, a)
}

// readSocketSet reads an fd_set, which may be null.
func readSocketSet(t *kernel.Thread, set abi.Ptr) []abi.Handle {
	if set == 0 {
		return nil
	}
	sockets := make([]abi.Handle, min(t.Read32(set), maxSocketSet))
	t.ReadStruct(set+4, sockets)
	return sockets
}

// selectSockets finds no socket ready, when its time is up.
func selectSockets(t *kernel.Thread, a struct {
	_, _                               uint32
	readable, writable, failed, within abi.Ptr
}) int32 {
	var timeout kernel.Timeout
	if a.within != 0 {
		microseconds := int64(t.Read32(a.within))*1e6 + int64(t.Read32(a.within+4))
		timeout = kernel.Timeout{Set: true, Ticks: -microseconds * (kernel.Microsecond / kernel.NTTick)}
	}
	t.Sleep(&kernel.Wait{Timeout: timeout})
	for _, set := range [...]abi.Ptr{a.readable, a.writable, a.failed} {
		t.WriteOptional(set, 0)
	}
	return 0
}
