package kernel

import (
	"encoding/binary"
	"net/netip"
)

// The console has no cable in it. Nothing here reaches the host's network.
// The first argument of most calls says whether a title or the system calls.

const noLink = "There is no link."

// Winsock's errors.
const (
	wsaFault           win32 = 10014
	wsaInvalid         win32 = 10022
	wsaWouldBlock      win32 = 10035
	wsaNotSocket       win32 = 10038
	wsaBadOption       win32 = 10042
	wsaBadSocketType   win32 = 10044
	wsaBadFamily       win32 = 10047
	wsaNetUnreachable  win32 = 10051
	wsaNoBuffers       win32 = 10055
	wsaNotConnected    win32 = 10057
	wsaHostNotFound    win32 = 11001
	wsaInterruptedCall win32 = 10004
)

func init() {
	const connectionLost = uint32(3)
	implementAll(noLink, always(errorSuccess), "NetDll_XNetStartup", "NetDll_XNetStartupEx", "NetDll_XNetCleanup",
		"NetDll_XNetSetSystemLinkPort", "NetDll_XNetRegisterKey", "NetDll_XNetUnregisterKey", "NetDll_XNetReplaceKey")
	implementAll(noLink, always(wsaInvalid), "NetDll_XNetXnAddrToInAddr", "NetDll_XNetInAddrToXnAddr", "NetDll_XNetXnAddrToMachineId",
		"NetDll_XNetInAddrToServer", "NetDll_XNetUnregisterInAddr", "NetDll_XNetQosRelease", "NetDll_XNetQosGetListenStats")
	implementAll(noLink, always(wsaNetUnreachable), "NetDll_XNetServerToInAddr", "NetDll_XNetTsAddrToInAddr", "NetDll_XNetConnect",
		"NetDll_XNetQosListen", "NetDll_XNetQosLookup", "NetDll_XNetQosServiceLookup")
	implementAll("There are no options.", always(wsaInvalid), "NetDll_XNetGetOpt", "NetDll_XNetSetOpt")
	implement(
		answers("NetDll_XNetGetConnectStatus", noLink, connectionLost),
		answers("NetDll_XNetGetBroadcastVersionStatus", noLink, uint32(0)),
		answers("NetDll_XHttpStartup", noLink, uint32(1)),
		ignored("NetDll_XHttpShutdown", noLink),
		partial("NetDll_XHttpOpen", "Fails: there is no link.", func(t *Thread, _ none) handle {
			t.setLastError(wsaNetUnreachable)
			return 0
		}),
		answers("NetDll_XNetGetEthernetLinkStatus", noLink, uint32(0)),
		partial("NetDll_XNetCreateKey", sameBytes, func(t *Thread, a struct{ _, idOut, keyOut ptr }) win32 {
			t.writeRandom(a.idOut, 8)
			t.writeRandom(a.keyOut, 16)
			return errorSuccess
		}),
		partial("NetDll_XNetGetTitleXnAddr", noLink, xNetGetAddress),
		partial("NetDll_XNetGetDebugXnAddr", noLink, xNetGetAddress),
		partial("NetDll_XNetDnsLookup", "No name is found.", xNetDNSLookup),
		full("NetDll_XNetDnsRelease", func(t *Thread, a struct{ _, answer ptr }) win32 {
			if !t.k.deallocate(a.answer) {
				return wsaInvalid
			}
			return errorSuccess
		}),
		partial("NetDll_XNetRandom", sameBytes, xNetRandom),
		full("NetDll_XNetInAddrToString", xNetInAddrToString),
		partial("NetDll_inet_addr", "Only four decimal parts.", inetAddr),

		partial("NetDll_WSAStartup", noLink, wsaStartup),
		partial("NetDll_WSAStartupEx", noLink, wsaStartup),
		answers("NetDll_WSACleanup", "Sockets stay open.", errorSuccess),
		full("NetDll_WSAGetLastError", getLastError),
		full("NetDll_WSASetLastError", proc(setLastError)),
		full("NetDll_WSACreateEvent", wsaCreateEvent),
		full("NetDll_WSACloseEvent", closeWin32Handle),
		full("NetDll_WSASetEvent", changeWin32Event((*event).set)),
		full("NetDll_WSAResetEvent", changeWin32Event((*event).reset)),
		full("NetDll_WSAWaitForMultipleEvents", waitForMultipleObjects),
	)
}

func xNetGetAddress(t *Thread, a struct{ _, addressOut ptr }) uint32 {
	const addressSize, noAddress = 36, 1
	t.writeStruct(a.addressOut, [addressSize]byte{})
	return noAddress
}

func xNetDNSLookup(t *Thread, a struct {
	_         uint32
	host      stringPtr
	event     handle
	answerOut ptr
}) win32 {
	const answerSize = 40
	answer := t.k.allocate(answerSize)
	if answer == 0 {
		return wsaNoBuffers
	}
	t.write32(answer, uint32(wsaHostNotFound))
	t.write32(a.answerOut, uint32(answer))
	t.setEventIfAny(a.event)
	return errorSuccess
}

func xNetRandom(t *Thread, a struct {
	_, bytesOut ptr
	size        uint32
}) win32 {
	t.writeRandom(a.bytesOut, a.size)
	return errorSuccess
}

func xNetInAddrToString(t *Thread, a struct {
	_        uint32
	address  flags
	textOut  ptr
	capacity uint32
}) win32 {
	t.writeTerminated(a.textOut, narrowChars, a.capacity, toWide(netip.AddrFrom4([4]byte(packed(a.address))).String()))
	return errorSuccess
}

func inetAddr(t *Thread, a struct{ text stringPtr }) uint32 {
	const invalid = 0xFFFFFFFF
	address, err := netip.ParseAddr(t.readString(a.text))
	if err != nil || !address.Is4() {
		return invalid
	}
	return binary.BigEndian.Uint32(address.AsSlice())
}

func wsaStartup(t *Thread, a struct {
	_       uint32
	version uint16
	dataOut ptr
}) win32 {
	const highest = 0x0202
	if a.dataOut != 0 {
		t.writeStruct(a.dataOut, struct {
			Version, Highest uint16
			_                [257 + 129 + 4]byte // two descriptions and two obsolete limits
		}{Version: a.version, Highest: highest})
	}
	return errorSuccess
}

func wsaCreateEvent(t *Thread, _ none) handle {
	h, s := t.k.create(&event{}, EventType, "", dispatcherSize) // a zeroed header is a manual event that is not set
	t.succeeded(s)
	return h
}
