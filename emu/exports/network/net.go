package network

import (
	"encoding/binary"
	"net/netip"
	"strconv"
	"strings"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/exports/win32"
	"github.com/xeparity/xeparity/emu/kernel"
)

// The console has no cable in it. Nothing here reaches the host's network.
// The first argument of most calls says whether a title or the system calls.

const noLink = "There is no link."

func addNet(table *kernel.Table) {
	const (
		nobodyAnswers  = "The answer has no entries."
		qosWords       = 8
		connectionLost = uint32(3)
	)
	table.Add(row.Alike(noLink, row.Always(abi.ErrorSuccess), "NetDll_XNetCleanup",
		"NetDll_XNetSetSystemLinkPort", "NetDll_XNetRegisterKey", "NetDll_XNetUnregisterKey", "NetDll_XNetReplaceKey")...)
	table.Add(row.Alike(noLink, row.Always(abi.WSAInvalid), "NetDll_XNetXnAddrToInAddr", "NetDll_XNetInAddrToXnAddr", "NetDll_XNetXnAddrToMachineId",
		"NetDll_XNetInAddrToServer", "NetDll_XNetUnregisterInAddr", "NetDll_XNetQosGetListenStats")...)
	table.Add(row.Alike(noLink, row.Always(abi.WSANetUnreachable), "NetDll_XNetServerToInAddr", "NetDll_XNetTsAddrToInAddr", "NetDll_XNetConnect",
		"NetDll_XNetQosListen")...)
	table.Add(row.Alike(noLink, xNetStartup, "NetDll_XNetStartup", "NetDll_XNetStartupEx")...)
	table.Add(
		row.Partial("NetDll_XNetGetOpt", "Has only the start-up parameters.", xNetGetOpt),
		row.Answers("NetDll_XNetSetOpt", "No option can be set.", abi.WSAInvalid),
		row.Partial("NetDll_XNetQosServiceLookup", nobodyAnswers, func(t *kernel.Thread, a struct {
			_, flags  abi.Flags
			event     abi.Handle
			answerOut abi.Ptr
		}) abi.Win32 {
			return answerLookup(t, [qosWords]uint32{}, a.event, a.answerOut)
		}),
		row.Partial("NetDll_XNetQosLookup", nobodyAnswers, func(t *kernel.Thread, a struct {
			_, _, _, _, _, _, _, _, _, _, _ uint32 // whom to probe, and how
			event                           abi.Handle
			answerOut                       abi.Ptr
		}) abi.Win32 {
			return answerLookup(t, [qosWords]uint32{}, a.event, a.answerOut)
		}),
		row.Full("NetDll_XNetQosRelease", releaseAnswer),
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
		row.Partial("NetDll_XNetGetTitleXnAddr", "The address is the loopback one, as in Xenia.", xNetGetTitleAddress),
		row.Partial("NetDll_XNetGetDebugXnAddr", noLink, xNetGetDebugAddress),
		row.Partial("NetDll_XNetDnsLookup", "No name is found.", xNetDNSLookup),
		row.Full("NetDll_XNetDnsRelease", releaseAnswer),
		row.Partial("NetDll_XNetRandom", row.SameBytes, xNetRandom),
		row.Full("NetDll_XNetInAddrToString", xNetInAddrToString),
		row.Full("NetDll_inet_addr", inetAddr),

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

func xNetGetDebugAddress(t *kernel.Thread, a struct{ _, addressOut abi.Ptr }) uint32 {
	const addressSize, noAddress = 36, 1
	t.WriteStruct(a.addressOut, [addressSize]byte{})
	return noAddress
}

// xNetGetTitleAddress gives a hardware address, without which a retail title's network library fails to start.
func xNetGetTitleAddress(t *kernel.Thread, a struct{ _, addressOut abi.Ptr }) uint32 {
	const loopback, static = 0x7F000001, 4
	t.WriteStruct(a.addressOut, struct {
		Local    uint32
		_        [6]byte // the online address and port
		Hardware [6]byte
		_        [20]byte
	}{Local: loopback, Hardware: [6]byte([]byte(abi.MACAddress))})
	return static
}

// service keeps XNetStartup's parameters. The digest leaves them out: they were
// in guest memory, and count only once XNetGetOpt has put them back.
type service struct{ parameters [13]byte }

// NewService returns one machine's network stack.
func NewService() kernel.Service { return &service{} }

func (*service) Start(*kernel.Kernel)    {}
func (*service) Describe(map[string]any) {}

func xNetStartup(t *kernel.Thread, a struct{ _, parameters abi.Ptr }) abi.Win32 {
	if a.parameters != 0 {
		t.Kernel().Space().Peek(uint32(a.parameters), kernel.ServiceOf[*service](t.Kernel()).parameters[:])
	}
	return abi.ErrorSuccess
}

func xNetGetOpt(t *kernel.Thread, a struct {
	_, option uint32
	valueOut  abi.Ptr
	size      abi.SizePtr
}) abi.Win32 {
	const startupParameters = 1
	value := kernel.ServiceOf[*service](t.Kernel()).parameters[:]
	switch {
	case a.option != startupParameters:
		return abi.WSAInvalid
	case t.Read32(abi.Ptr(a.size)) < uint32(len(value)):
		t.Write32(abi.Ptr(a.size), uint32(len(value)))
		return abi.WSAMessageSize
	}
	t.WriteBytes(a.valueOut, value)
	return abi.ErrorSuccess
}

func xNetDNSLookup(t *kernel.Thread, a struct {
	_         uint32
	host      abi.StringPtr
	event     abi.Handle
	answerOut abi.Ptr
}) abi.Win32 {
	return answerLookup(t, [10]abi.Win32{abi.WSAHostNotFound}, a.event, a.answerOut)
}

// answerLookup ends a lookup at once. Titles read the answer whatever the result.
func answerLookup(t *kernel.Thread, answer any, event abi.Handle, out abi.Ptr) abi.Win32 {
	if k := t.Kernel(); out != 0 {
		t.ProbeOptional(out)
		block := k.Allocate(uint32(binary.Size(answer)))
		if block == 0 {
			return abi.WSANoBuffers
		}
		t.Write32(out, k.Place(block, answer))
	}
	t.SetEventIfAny(event)
	return abi.ErrorSuccess
}

func releaseAnswer(t *kernel.Thread, a struct{ _, answer abi.Ptr }) abi.Win32 {
	if !t.Kernel().Free(a.answer) {
		return abi.WSAInvalid
	}
	return abi.ErrorSuccess
}

func xNetRandom(t *kernel.Thread, a struct {
	_, bytesOut abi.Ptr
	size        uint32
}) abi.Win32 {
	if a.bytesOut != 0 {
		t.WriteRandom(a.bytesOut, a.size)
	}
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

// inetAddr is the old Berkeley routine. It takes up to four numbers in C's
// notation, of which the last fills the bytes left, and stops at white space.
// No digits count as 0.
func inetAddr(t *kernel.Thread, a struct{ text abi.StringPtr }) uint32 {
	const invalid = 0xFFFFFFFF
	if a.text == 0 {
		return invalid
	}
	text := t.ReadString(a.text) + " "
	parts := strings.Split(text[:strings.IndexAny(text, " \t\n\v\f\r")], ".")
	if len(parts) > 4 {
		return invalid
	}
	var address uint64
	for i, part := range parts {
		width := 8
		if i == len(parts)-1 {
			width = 32 - 8*i
		}
		base := 10
		if digits, hex := strings.CutPrefix(strings.ToLower(part), "0x"); hex {
			base, part = 16, digits
		} else if strings.HasPrefix(part, "0") {
			base = 8
		}
		n, err := strconv.ParseUint("0"+part, base, width)
		if err != nil {
			return invalid
		}
		address = address<<width | n
	}
	return uint32(address)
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
