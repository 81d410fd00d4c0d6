package network

import (
	"encoding/binary"
	"net/netip"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/exports/win32"
	"github.com/xeparity/xeparity/emu/kernel"
)

// The console has no cable in it. Nothing here reaches the host's network.
// The first argument of most calls says whether a title or the system calls.

const noLink = "There is no link."

func addNet(table *kernel.Table) {
	const connectionLost = uint32(3)
	table.Add(row.Alike(noLink, row.Always(abi.ErrorSuccess), "NetDll_XNetStartup", "NetDll_XNetStartupEx", "NetDll_XNetCleanup",
		"NetDll_XNetSetSystemLinkPort", "NetDll_XNetRegisterKey", "NetDll_XNetUnregisterKey", "NetDll_XNetReplaceKey")...)
	table.Add(row.Alike(noLink, row.Always(abi.WSAInvalid), "NetDll_XNetXnAddrToInAddr", "NetDll_XNetInAddrToXnAddr", "NetDll_XNetXnAddrToMachineId",
		"NetDll_XNetInAddrToServer", "NetDll_XNetUnregisterInAddr", "NetDll_XNetQosRelease", "NetDll_XNetQosGetListenStats")...)
	table.Add(row.Alike(noLink, row.Always(abi.WSANetUnreachable), "NetDll_XNetServerToInAddr", "NetDll_XNetTsAddrToInAddr", "NetDll_XNetConnect",
		"NetDll_XNetQosListen", "NetDll_XNetQosLookup", "NetDll_XNetQosServiceLookup")...)
	table.Add(row.Alike("There are no options.", row.Always(abi.WSAInvalid), "NetDll_XNetGetOpt", "NetDll_XNetSetOpt")...)
	table.Add(
		row.Answers("NetDll_XNetGetConnectStatus", noLink, connectionLost),
		row.Answers("NetDll_XNetGetBroadcastVersionStatus", noLink, uint32(0)),
		row.Answers("NetDll_XHttpStartup", noLink, uint32(1)),
		row.Ignored("NetDll_XHttpShutdown", noLink),
		row.Partial("NetDll_XHttpOpen", "Fails: there is no link.", func(t *kernel.Thread, _ row.None) abi.Handle {
			t.SetLastError(abi.WSANetUnreachable)
			return 0
		}),
		row.Answers("NetDll_XNetGetEthernetLinkStatus", noLink, uint32(0)),
		row.Partial("NetDll_XNetCreateKey", row.SameBytes, func(t *kernel.Thread, a struct{ _, idOut, keyOut abi.Ptr }) abi.Win32 {
			t.WriteRandom(a.idOut, 8)
			t.WriteRandom(a.keyOut, 16)
			return abi.ErrorSuccess
		}),
		row.Partial("NetDll_XNetGetTitleXnAddr", noLink, xNetGetAddress),
		row.Partial("NetDll_XNetGetDebugXnAddr", noLink, xNetGetAddress),
		row.Partial("NetDll_XNetDnsLookup", "No name is found.", xNetDNSLookup),
		row.Full("NetDll_XNetDnsRelease", func(t *kernel.Thread, a struct{ _, answer abi.Ptr }) abi.Win32 {
			if !t.Kernel().Free(a.answer) {
				return abi.WSAInvalid
			}
			return abi.ErrorSuccess
		}),
		row.Partial("NetDll_XNetRandom", row.SameBytes, xNetRandom),
		row.Full("NetDll_XNetInAddrToString", xNetInAddrToString),
		row.Partial("NetDll_inet_addr", "Only four decimal parts.", inetAddr),

		row.Partial("NetDll_WSAStartup", noLink, wsaStartup),
		row.Partial("NetDll_WSAStartupEx", noLink, wsaStartup),
		row.Answers("NetDll_WSACleanup", "Sockets stay open.", abi.ErrorSuccess),
		row.Full("NetDll_WSAGetLastError", win32.GetLastError),
		row.Full("NetDll_WSASetLastError", row.Proc(win32.SetLastError)),
		row.Full("NetDll_WSACreateEvent", wsaCreateEvent),
		row.Full("NetDll_WSACloseEvent", win32.CloseHandle),
		row.Full("NetDll_WSASetEvent", win32.ChangeEvent((*kernel.Event).Set)),
		row.Full("NetDll_WSAResetEvent", win32.ChangeEvent((*kernel.Event).Reset)),
		row.Full("NetDll_WSAWaitForMultipleEvents", win32.WaitForMultipleObjects),
	)
}

func xNetGetAddress(t *kernel.Thread, a struct{ _, addressOut abi.Ptr }) uint32 {
	const addressSize, noAddress = 36, 1
	t.WriteStruct(a.addressOut, [addressSize]byte{})
	return noAddress
}

func xNetDNSLookup(t *kernel.Thread, a struct {
	_         uint32
	host      abi.StringPtr
	event     abi.Handle
	answerOut abi.Ptr
}) abi.Win32 {
	const answerSize = 40
	answer := t.Kernel().Allocate(answerSize)
	if answer == 0 {
		return abi.WSANoBuffers
	}
	t.Write32(answer, uint32(abi.WSAHostNotFound))
	t.Write32(a.answerOut, uint32(answer))
	t.SetEventIfAny(a.event)
	return abi.ErrorSuccess
}

func xNetRandom(t *kernel.Thread, a struct {
	_, bytesOut abi.Ptr
	size        uint32
}) abi.Win32 {
	t.WriteRandom(a.bytesOut, a.size)
	return abi.ErrorSuccess
}

func xNetInAddrToString(t *kernel.Thread, a struct {
	_        uint32
	address  abi.Flags
	textOut  abi.Ptr
	capacity uint32
}) abi.Win32 {
	t.WriteTerminated(a.textOut, abi.NarrowChars, a.capacity, abi.Wide(netip.AddrFrom4([4]byte(abi.Pack(a.address))).String()))
	return abi.ErrorSuccess
}

func inetAddr(t *kernel.Thread, a struct{ text abi.StringPtr }) uint32 {
	const invalid = 0xFFFFFFFF
	address, err := netip.ParseAddr(t.ReadString(a.text))
	if err != nil || !address.Is4() {
		return invalid
	}
	return binary.BigEndian.Uint32(address.AsSlice())
}

func wsaStartup(t *kernel.Thread, a struct {
	_       uint32
	version uint16
	dataOut abi.Ptr
}) abi.Win32 {
	const highest = 0x0202
	if a.dataOut != 0 {
		t.WriteStruct(a.dataOut, struct {
			Version, Highest uint16
			_                [257 + 129 + 4]byte // two descriptions and two obsolete limits
		}{Version: a.version, Highest: highest})
	}
	return abi.ErrorSuccess
}

func wsaCreateEvent(t *kernel.Thread, _ row.None) abi.Handle {
	h, s := t.Kernel().CreateObject(&kernel.Event{}, kernel.EventType, "", abi.DispatcherSize) // a zeroed header is a manual event that is not set
	t.Succeeded(s)
	return h
}
