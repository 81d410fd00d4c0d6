package debugger

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/explain"
	"github.com/xeparity/xeparity/harness/internal/gdb"
)

// Session is a run to be served.
type Session struct {
	// Machine has run nothing, or is paused in the thread that the debugger is to start from.
	Machine *emu.Machine
	// Turns is its policy.
	Turns *Turns
	// Run runs it, with whatever records it.
	Run   func(ctx context.Context, limit uint64) (kernel.Stop, error)
	Limit uint64
	// Config is called for each replay, and gives the same run with no output.
	Config func() emu.Config
	// Executable is an ELF from which the debugger takes names.
	Executable []byte
}

// server is one conversation with a debugger.
type server struct {
	timeline
	ctx        context.Context
	stream     net.Conn
	conn       *gdb.Conn
	executable []byte

	last halt
	// general is the thread whose registers are meant, and stepping the one that steps, if not that.
	general, stepping uint32

	done, killed bool
	err          error
}

// Serve talks to one debugger, until it leaves or the guest ends, and closes
// stream. It reports whether the debugger has ended the run, or lets it go on.
func Serve(ctx context.Context, stream net.Conn, session Session) (killed bool, err error) {
	defer stream.Close()
	defer context.AfterFunc(ctx, func() { stream.Close() })()
	s := &server{ctx: ctx, stream: stream, conn: gdb.NewConn(stream), executable: session.Executable}
	defer s.dropPast()
	if err := s.start(session); err != nil {
		return false, err
	}
	for !s.done && s.err == nil {
		s.serveOne()
	}
	if s.err == nil && !s.killed {
		s.awaitLastWord()
	}
	if errors.Is(s.err, io.EOF) || errors.As(s.err, new(*net.OpError)) {
		return !s.done, ctx.Err() // the debugger has gone
	}
	return s.killed, s.err
}

func (s *server) start(session Session) (err error) {
	session.Turns.machine = session.Machine
	s.live, s.limit = &run{Machine: session.Machine, turns: session.Turns, advance: session.Run}, session.Limit
	s.replay = func() (*run, error) {
		config := session.Config()
		turns := NoteTurns(config.Policy)
		config.Policy = turns
		m, err := session.Machine.Guest.Boot(config)
		turns.machine = m
		return &run{Machine: m, turns: turns, advance: m.Run}, err
	}
	// A thread that is paused inside the kernel is shown at the instruction that took it there.
	var before uint64
	if t := s.live.Kernel.Current(); t != nil {
		before = s.live.turns.lastRetired(t.ID)
	}
	s.last, _, err = s.scan(s.ctx, s.live, s.live.count(), isPoint)
	if err == nil && before > 0 {
		s.last, err = s.seek(s.ctx, before-1)
	}
	s.last.Kind, s.general = kernel.Paused, s.last.thread
	return err
}

func (s *server) serveOne() {
	packet, err := s.conn.Receive()
	s.err = err
	if err != nil {
		return
	}
	reply := s.answer(packet)
	if s.err == nil && packet != "k" {
		s.err = s.conn.Send(reply)
	}
	if packet == noAckMode {
		s.conn.NoAck = true
	}
}

// awaitLastWord gives the debugger a moment to acknowledge the last reply and
// hang up, since closing on unread data may lose that reply.
func (s *server) awaitLastWord() {
	if s.stream.SetReadDeadline(time.Now().Add(time.Second/4)) == nil {
		_, _ = s.conn.Receive() // whatever it is, the conversation is over
	}
}

const (
	ok          = "OK"
	failed      = "E01"
	unsupported = ""

	noAckMode = "QStartNoAckMode"
)

func (s *server) answer(packet string) string {
	if packet == "" {
		return unsupported
	}
	switch rest := packet[1:]; packet[0] {
	case '?':
		return s.stopReply()
	case 'g', 'G', 'p', 'P':
		return s.accessRegisters(packet[0], rest)
	case 'm', 'M':
		return s.accessMemory(packet[0], rest)
	case 'z', 'Z':
		return s.changePoint(packet[0] == 'Z', rest)
	case 'H', 'T':
		return s.selectThread(packet)
	case 'c', 'C', 's', 'S', 'b':
		return s.plainMove(packet)
	case 'D':
		s.done = true
		return ok
	case 'k':
		s.done, s.killed = true, true
		return ok
	}
	return s.query(packet)
}

// steppingThread returns the thread that a packet which names none is to step.
func (s *server) steppingThread() uint32 {
	for _, id := range []uint32{s.stepping, s.general} {
		if s.thread(id) != nil {
			return id
		}
	}
	return s.last.thread
}

func (s *server) plainMove(packet string) string {
	thread := s.steppingThread()
	switch {
	case packet == "bs":
		return s.move(func(ctx context.Context) (halt, error) { return s.stepBack(ctx, thread) })
	case packet == "bc":
		return s.move(s.resumeBack)
	case packet[0] == 'b':
		return unsupported
	case len(packet) > 1 && (packet[0] == 'c' || packet[0] == 's'), strings.Contains(packet, ";"):
		return failed // resuming at an address, which GDB does by writing pc
	}
	return s.moveOn(packet[:1])
}

// moveOn carries out the actions of a vCont packet.
func (s *server) moveOn(actions string) string {
	if s.last.Final() {
		s.done = true
		return fmt.Sprintf("X%02x", signal(s.last))
	}
	all := strings.Split(strings.ToLower(actions), ";")
	i := slices.IndexFunc(all, func(a string) bool { return strings.HasPrefix(a, "s") })
	if i >= 0 {
		thread := cmp.Or(threadIn(all[i]), s.steppingThread())
		if s.thread(thread) == nil && thread != s.last.thread {
			return failed
		}
		return s.move(func(ctx context.Context) (halt, error) { return s.step(ctx, thread, len(all) == 1) })
	}
	var threads []uint32
	for _, action := range all {
		switch thread := threadIn(action); {
		case thread == 0:
			return s.move(s.resume)
		case s.thread(thread) == nil:
			return failed
		default:
			threads = append(threads, thread)
		}
	}
	return s.move(func(ctx context.Context) (halt, error) { return s.resumeOnly(ctx, threads) })
}

// threadIn returns the thread that an action is for, or 0 if it is for all.
func threadIn(action string) uint32 {
	if _, id, named := strings.Cut(action, ":"); named && id != "-1" {
		return parseNumber(id)
	}
	return 0
}

// interrupted is the kind of the halt after Ctrl-C in the debugger.
const interrupted kernel.StopKind = "interrupted"

// move runs the guest, in either direction, while listening for Ctrl-C.
func (s *server) move(run func(context.Context) (halt, error)) string {
	s.err = s.conn.Flush()
	if s.err != nil {
		return failed
	}
	ctx, cancel := context.WithCancel(s.ctx)
	heard := make(chan error, 1)
	go func() {
		heard <- s.conn.AwaitInterrupt()
		cancel()
	}()
	h, err := run(ctx)
	_ = s.stream.SetReadDeadline(time.Unix(1, 0)) // this fails only on a closed stream, which ends the wait too
	s.err = <-heard
	if errors.Is(s.err, os.ErrDeadlineExceeded) || s.err == nil {
		s.err = s.stream.SetReadDeadline(time.Time{})
	}
	if errors.Is(err, context.Canceled) && !h.Final() {
		h, err = halt{Stop: kernel.Stop{Kind: interrupted}, thread: firstID(s.now().Kernel.Current(), s.now().Kernel.Main())}, nil
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		s.err = err
	}
	if s.err != nil {
		return failed
	}
	if threads := s.now().Kernel.Threads(); s.thread(h.thread) == nil && len(threads) > 0 {
		h.thread = firstID(s.now().Kernel.Current(), threads[0])
	}
	s.last, s.general, s.done = h, h.thread, h.Kind == kernel.Exit
	if x := explain.New(s.now().Machine); h.Kind == kernel.Budget || h.Final() && !s.done {
		s.print("stopped: " + x.Stop(h.Stop) + "\n" + x.Failure(h.Stop))
	}
	if h.Kind == othersTurn {
		s.print(fmt.Sprintf("stopped: thread %d runs next, and the schedule cannot change; set scheduler-locking off to go on\n", s.now().Kernel.Current().ID))
	}
	return s.stopReply()
}

// print shows text in the debugger.
func (s *server) print(text string) {
	const most = 256
	for part := range slices.Chunk([]byte(text), most) {
		if s.err == nil {
			s.err = s.conn.Send("O" + hex.EncodeToString(part))
		}
	}
}

func (s *server) stopReply() string {
	h := s.last
	reply := fmt.Sprintf("T%02xthread:%x;", signal(h), h.thread)
	switch h.Kind {
	case kernel.Exit:
		return fmt.Sprintf("W%02x", uint8(h.ExitCode))
	case kernel.Watchpoint:
		return fmt.Sprintf("%s%s:%x;", reply, watchNames[h.Watch.Access], h.Watch.Addr)
	case beginning:
		return reply + "replaylog:begin;"
	}
	return reply
}

// signal never gives SIGTRAP for the end of a run, which a debugger would take for a step.
func signal(h halt) int {
	switch {
	case h.Kind == interrupted:
		return gdb.SignalInterrupt
	case h.Kind == kernel.Budget, h.Kind == kernel.Deadlock, h.Kind == othersTurn:
		return gdb.SignalStop
	case h.Kind == kernel.Unimplemented:
		return gdb.SignalSystem
	case h.Kind != kernel.Fault:
		return gdb.SignalTrap
	case strings.HasPrefix(h.Reason, "illegal"), strings.HasPrefix(h.Reason, "trap"):
		return gdb.SignalIllegal
	}
	return gdb.SignalSegment
}
