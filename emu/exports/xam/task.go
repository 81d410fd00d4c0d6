package xam

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addTask(table *kernel.Table) {
	const once = "Each task runs once, at once, on a thread of its own."
	table.Add(
		row.Partial("XamTaskSchedule", once, xamTaskSchedule),
		row.Full("XamTaskWaitOnCompletion", row.Proc(func(t *kernel.Thread, a taskArgs) {
			if thread, s := kernel.ObjectByHandle[*kernel.Thread](t, a.task); !s.Failed() {
				t.WaitFor(thread)
			}
		})),
		row.Full("XamTaskCloseHandle", func(t *kernel.Thread, a taskArgs) uint32 { return t.Succeeded(t.CloseHandle(a.task)) }),
		row.Answers("XamTaskShouldExit", "No task is ever cancelled.", uint32(0)),
	)
}

// taskArgs names a task by its thread.
type taskArgs struct{ task abi.Handle }

func xamTaskSchedule(t *kernel.Thread, a struct {
	routine    abi.Ptr
	context    abi.Opaque
	_, taskOut abi.Ptr
}) abi.HResult {
	child, s := t.StartThread(kernel.ThreadRequest{Start: a.routine, Context: a.context})
	switch {
	case s.Failed():
	case a.taskOut == 0:
		t.Kernel().DropHandle(abi.Handle(child.Handle))
	default:
		t.Write32(a.taskOut, child.Handle)
	}
	return s.Win32().HResult()
}
