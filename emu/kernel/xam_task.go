package kernel

func init() {
	const once = "Each task runs once, at once, on a thread of its own."
	implement(
		partial("XamTaskSchedule", once, xamTaskSchedule),
		full("XamTaskWaitOnCompletion", proc(func(t *Thread, a taskArgs) {
			if thread, s := lookup[*Thread](t, a.task); !s.failed() {
				t.waitFor(thread)
			}
		})),
		full("XamTaskCloseHandle", proc(func(t *Thread, a taskArgs) { t.closeHandle(a.task) })),
		answers("XamTaskShouldExit", "No task is ever cancelled.", uint32(0)),
	)
}

// taskArgs names a task by its thread.
type taskArgs struct{ task handle }

func xamTaskSchedule(t *Thread, a struct {
	routine    ptr
	context    opaque
	_, taskOut ptr
}) hresult {
	return win32(dosError(exCreateThread(t, createThreadArgs{handleOut: a.taskOut, start: a.routine, context: a.context}))).hresult()
}
