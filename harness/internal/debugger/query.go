package debugger

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/explain"
)

const (
	features = "QStartNoAckMode+;qXfer:features:read+;qXfer:exec-file:read+;ReverseStep+;ReverseContinue+;vContSupported+"

	// executablePath is the one file that the debugger can open, which is on no disk.
	executablePath = "/guest"
)

// query answers the packets that have names.
func (s *server) query(packet string) string {
	name, rest := packet, ""
	if i := strings.IndexAny(packet, ":;,"); i >= 0 {
		name, rest = packet[:i], packet[i+1:]
	}
	switch name {
	case "qSupported":
		return fmt.Sprintf("PacketSize=%x;%s", packetSize, features)
	case noAckMode, "qSymbol":
		return ok
	case "qAttached":
		return "0"
	case "qC":
		return fmt.Sprintf("QC%x", s.last.thread)
	case "qfThreadInfo":
		var ids []string
		for _, t := range s.now().Kernel.Threads() {
			ids = append(ids, fmt.Sprintf("%x", t.ID))
		}
		return "m" + strings.Join(ids, ",")
	case "qsThreadInfo":
		return "l"
	case "qThreadExtraInfo":
		if t := s.thread(parseNumber(rest)); t != nil {
			return hex.EncodeToString(fmt.Appendf(nil, "%s, %s", explain.New(s.now().Machine).Thread(t), t.Activity()))
		}
		return failed
	case "qXfer":
		return transfer(rest)
	case "qRcmd":
		return s.monitor(rest)
	case "vCont?":
		return "vCont;c;C;s;S"
	case "vCont":
		return s.moveOn(rest)
	case "vKill":
		return s.answer("k")
	case "vFile":
		return s.hostFile(rest)
	}
	return unsupported
}

func transfer(request string) string {
	var document string
	switch {
	case strings.HasPrefix(request, "features:read:target.xml:"):
		document = target().xml
	case strings.HasPrefix(request, "exec-file:read:"):
		document = executablePath
	default:
		return unsupported
	}
	n, valid := parseNumbers(request[strings.LastIndexByte(request, ':')+1:], 2)
	if !valid {
		return failed
	}
	part := slice([]byte(document), n[0], n[1])
	if int(n[0])+len(part) < len(document) {
		return "m" + string(part)
	}
	return "l" + string(part)
}

// slice returns as much of a range as there is, and as fits in a packet even if all of it is escaped.
func slice(data []byte, offset, size uint32) []byte {
	data = data[min(uint64(offset), uint64(len(data))):]
	return data[:min(uint64(size), uint64(len(data)), packetSize/2-32)]
}

// hostFile serves the executable, and nothing of the host's.
func (s *server) hostFile(request string) string {
	const descriptor, success, noSuchFile = "F1", "F0", "F-1,2"
	switch verb, rest, _ := strings.Cut(request, ":"); verb {
	case "setfs", "close":
		return success
	case "open":
		if strings.HasPrefix(rest, hex.EncodeToString([]byte(executablePath))+",0,") {
			return descriptor
		}
		return noSuchFile
	case "pread":
		if n, valid := parseNumbers(rest, 3); valid {
			part := slice(s.executable, n[2], n[1])
			return fmt.Sprintf("F%x;%s", len(part), part)
		}
		return noSuchFile
	case "fstat":
		const modeAt, sizeAt, readOnlyFile = 8, 28, 0o100444
		var stat [64]byte
		binary.BigEndian.PutUint32(stat[modeAt:], readOnlyFile)
		binary.BigEndian.PutUint64(stat[sizeAt:], uint64(len(s.executable)))
		return fmt.Sprintf("F%x;%s", len(stat), stat[:])
	}
	return unsupported
}

func (s *server) monitor(digits string) string {
	command, _ := hex.DecodeString(digits) // nonsense gets the help
	switch strings.TrimSpace(string(command)) {
	case "count":
		s.print(fmt.Sprintf("%d instructions\n", s.now().count()))
	case "threads":
		s.print(explain.New(s.now().Machine).Threads())
	default:
		s.print("monitor count    how many instructions have retired\nmonitor threads  each thread's call stack, and what it waits for\n")
	}
	return ok
}
