package system

import (
	"cmp"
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

		// XAM's. The console is on UTC.
		row.Full("GetSystemTime", row.Proc(getSystemTime)),
		row.Full("GetLocalTime", row.Proc(getSystemTime)),
		row.Full("FileTimeToSystemTime", fileTimeToSystemTime),
		row.Full("SystemTimeToFileTime", systemTimeToFileTime),
		row.Full("FileTimeToLocalFileTime", func(t *kernel.Thread, a struct{ time, localOut abi.Ptr }) uint32 {
			t.Write64(a.localOut, t.Read64(a.time))
			return 1
		}),
		row.Full("CompareFileTime", func(t *kernel.Thread, a struct{ first, second abi.Ptr }) int32 {
			return int32(cmp.Compare(t.Read64(a.first), t.Read64(a.second)))
		}),
		row.Full("GetTimeZoneInformation", func(t *kernel.Thread, a struct{ zoneOut abi.Ptr }) uint32 {
			const size, noDaylightTime = 172, 0
			t.WriteBytes(a.zoneOut, make([]byte, size))
			return noDaylightTime
		}),
	)
}

func keQuerySystemTime(t *kernel.Thread, a struct{ timeOut abi.Ptr }) {
	if a.timeOut != 0 {
		t.Write64(a.timeOut, t.Kernel().SystemTime())
	}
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

func rtlTimeFieldsToTime(t *kernel.Thread, a struct{ fields, timeOut abi.Ptr }) uint32 {
	var f timeFields
	t.ReadStruct(a.fields, &f)
	return f.writeTime(t, a.timeOut)
}

// writeTime refuses fields that would not come back the same, such as 30 February.
func (f timeFields) writeTime(t *kernel.Thread, out abi.Ptr) uint32 {
	d := time.Date(int(f.Year), time.Month(f.Month), int(f.Day), int(f.Hour), int(f.Minute), int(f.Second), 0, time.UTC)
	ticks := (d.Unix()+abi.UnixEpoch)*abi.TicksPerSecond + int64(f.Millisecond)*abi.TicksPerMillisecond
	f.Weekday = int16(d.Weekday())
	if ticks < 0 || fieldsOf(ticks) != f {
		return 0
	}
	t.Write64(out, uint64(ticks))
	return 1
}

// systemTime is SYSTEMTIME.
type systemTime struct{ Year, Month, Weekday, Day, Hour, Minute, Second, Millisecond int16 }

func systemTimeOf(ticks int64) systemTime {
	f := fieldsOf(ticks)
	return systemTime{f.Year, f.Month, f.Weekday, f.Day, f.Hour, f.Minute, f.Second, f.Millisecond}
}

func getSystemTime(t *kernel.Thread, a struct{ timeOut abi.Ptr }) {
	t.WriteStruct(a.timeOut, systemTimeOf(int64(t.Kernel().SystemTime())))
}

func fileTimeToSystemTime(t *kernel.Thread, a struct{ time, fieldsOut abi.Ptr }) uint32 {
	ticks := int64(t.Read64(a.time))
	if ticks < 0 {
		return t.Succeeded(abi.StatusInvalidParameter)
	}
	t.WriteStruct(a.fieldsOut, systemTimeOf(ticks))
	return 1
}

func systemTimeToFileTime(t *kernel.Thread, a struct{ fields, timeOut abi.Ptr }) uint32 {
	var s systemTime
	t.ReadStruct(a.fields, &s)
	if (timeFields{s.Year, s.Month, s.Day, s.Hour, s.Minute, s.Second, s.Millisecond, 0}).writeTime(t, a.timeOut) == 0 {
		return t.Succeeded(abi.StatusInvalidParameter)
	}
	return 1
}
