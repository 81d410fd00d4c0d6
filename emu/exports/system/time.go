package system

import (
	"time"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
)

func addTime(table *kernel.Table) {
	table.Add(
		row.Full("KeQueryPerformanceFrequency", row.Always(uint64(kernel.TimeBaseHz))),
		row.Full("KeQuerySystemTime", row.Proc(keQuerySystemTime)),
		row.Full("KeQueryInterruptTime", keQueryInterruptTime),
		row.Full("KeStallExecutionProcessor", row.Proc(keStallExecutionProcessor)),
		row.Full("RtlTimeToTimeFields", row.Proc(rtlTimeToTimeFields)),
		row.Full("RtlTimeFieldsToTime", rtlTimeFieldsToTime),
	)
}

func keQuerySystemTime(t *kernel.Thread, a struct{ timeOut abi.Ptr }) {
	t.Write64(a.timeOut, t.Kernel().SystemTime())
}

func keQueryInterruptTime(t *kernel.Thread, _ row.None) uint64 {
	return t.Kernel().Now() / kernel.NTTick
}

func keStallExecutionProcessor(t *kernel.Thread, a struct{ microseconds uint32 }) {
	t.Stall(uint64(a.microseconds) * kernel.Microsecond)
	t.Kernel().Preempt() // the other processors have had that time too
}

// timeFields is TIME_FIELDS.
type timeFields struct{ Year, Month, Day, Hour, Minute, Second, Millisecond, Weekday int16 }

func fieldsOf(ticks int64) timeFields {
	d := time.Unix(ticks/abi.TicksPerSecond-abi.UnixEpoch, 0).UTC()
	return timeFields{
		int16(d.Year()), int16(d.Month()), int16(d.Day()), int16(d.Hour()), int16(d.Minute()), int16(d.Second()),
		int16(ticks % abi.TicksPerSecond / abi.TicksPerMillisecond), int16(d.Weekday()),
	}
}

func rtlTimeToTimeFields(t *kernel.Thread, a struct{ time, fieldsOut abi.Ptr }) {
	t.WriteStruct(a.fieldsOut, fieldsOf(int64(t.Read64(a.time))))
}

// rtlTimeFieldsToTime refuses fields that would not come back the same, such as 30 February.
func rtlTimeFieldsToTime(t *kernel.Thread, a struct{ fields, timeOut abi.Ptr }) uint32 {
	var f timeFields
	t.ReadStruct(a.fields, &f)
	d := time.Date(int(f.Year), time.Month(f.Month), int(f.Day), int(f.Hour), int(f.Minute), int(f.Second), 0, time.UTC)
	ticks := (d.Unix()+abi.UnixEpoch)*abi.TicksPerSecond + int64(f.Millisecond)*abi.TicksPerMillisecond
	f.Weekday = int16(d.Weekday())
	if ticks < 0 || fieldsOf(ticks) != f {
		return 0
	}
	t.Write64(a.timeOut, uint64(ticks))
	return 1
}
