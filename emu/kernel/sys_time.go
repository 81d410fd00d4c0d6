package kernel

import (
	"time"

	"github.com/xeparity/xeparity/emu/ppc"
)

const (
	ticksPerSecond      = ppc.ClockHz / ntTick
	ticksPerMillisecond = ticksPerSecond / 1000
	microsecond         = millisecond / 1000
	timeBaseHz          = ppc.ClockHz / ppc.ClocksPerTimeBase

	// unixEpoch is in seconds since 1601.
	unixEpoch = 11_644_473_600
)

func init() {
	implement(
		full("KeQueryPerformanceFrequency", always(uint64(timeBaseHz))),
		full("KeQuerySystemTime", proc(keQuerySystemTime)),
		full("KeQueryInterruptTime", keQueryInterruptTime),
		full("KeStallExecutionProcessor", proc(keStallExecutionProcessor)),
		full("RtlTimeToTimeFields", proc(rtlTimeToTimeFields)),
		full("RtlTimeFieldsToTime", rtlTimeFieldsToTime),
	)
}

func keQuerySystemTime(t *Thread, a struct{ timeOut ptr }) { t.write64(a.timeOut, t.k.systemTime()) }

func keQueryInterruptTime(t *Thread, _ none) uint64 { return t.k.clock / ntTick }

func keStallExecutionProcessor(t *Thread, a struct{ microseconds uint32 }) {
	t.stall(uint64(a.microseconds) * microsecond)
	t.k.preempt() // the other processors have had that time too
}

// stall lets time pass while t keeps its processor.
func (t *Thread) stall(slots uint64) {
	t.k.clock = min(t.k.clock+slots, never-1)
	t.k.fireTimers()
}

// timeFields is TIME_FIELDS.
type timeFields struct{ Year, Month, Day, Hour, Minute, Second, Millisecond, Weekday int16 }

func fieldsOf(ticks int64) timeFields {
	d := time.Unix(ticks/ticksPerSecond-unixEpoch, 0).UTC()
	return timeFields{
		int16(d.Year()), int16(d.Month()), int16(d.Day()), int16(d.Hour()), int16(d.Minute()), int16(d.Second()),
		int16(ticks % ticksPerSecond / ticksPerMillisecond), int16(d.Weekday()),
	}
}

func rtlTimeToTimeFields(t *Thread, a struct{ time, fieldsOut ptr }) {
	t.writeStruct(a.fieldsOut, fieldsOf(int64(t.read64(a.time))))
}

// rtlTimeFieldsToTime refuses fields that would not come back the same, such as 30 February.
func rtlTimeFieldsToTime(t *Thread, a struct{ fields, timeOut ptr }) uint32 {
	var f timeFields
	t.readStruct(a.fields, &f)
	d := time.Date(int(f.Year), time.Month(f.Month), int(f.Day), int(f.Hour), int(f.Minute), int(f.Second), 0, time.UTC)
	ticks := (d.Unix()+unixEpoch)*ticksPerSecond + int64(f.Millisecond)*ticksPerMillisecond
	if f.Weekday = int16(d.Weekday()); ticks < 0 || fieldsOf(ticks) != f {
		return 0
	}
	t.write64(a.timeOut, uint64(ticks))
	return 1
}
