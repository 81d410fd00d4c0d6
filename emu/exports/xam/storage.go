package xam

import (
	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/vfs"
)

// The hard disk is the one storage device.
const (
	anyDevice    = 0
	hardDisk     = 1
	discDrive    = 2 // which holds no content
	hardDiskName = "Hard Drive"
)

func addStorage(table *kernel.Table) {
	const flawless = "The disc is taken to be flawless."
	table.Add(row.Alike(flawless, row.Always(abi.ErrorSuccess), "XamMediaVerificationCreate", "XamMediaVerificationClose")...)
	table.Add(
		row.Answers("XamMediaVerificationInject", flawless, abi.ResultOK),
		row.Partial("XamMediaVerificationVerify", flawless, func(t *kernel.Thread, a struct{ _, overlapped, callback abi.Ptr }) abi.Win32 {
			if a.callback != 0 {
				t.QueueUserAPC(kernel.APC{Run: func(t *kernel.Thread) { t.Call(uint32(a.callback)&^1, 0, 0, 0) }})
			}
			return finish(t, a.overlapped, abi.ErrorSuccess, 0)
		}),
		row.Partial("XamMediaVerificationFailedBlocks", flawless, xamMediaVerificationFailedBlocks),

		row.Full("XamContentCreateDeviceEnumerator", xamContentCreateDeviceEnumerator),
		row.Full("XamContentGetDeviceData", xamContentGetDeviceData),
		row.Full("XamContentGetDeviceVolumePath", func(t *kernel.Thread, a struct {
			device   uint32
			pathOut  abi.Ptr
			capacity uint32
		}) abi.Win32 {
			if a.device != hardDisk {
				return abi.ErrorFunctionFailed
			}
			t.WriteTerminated(a.pathOut, abi.NarrowChars, a.capacity, abi.Wide(`hdd0\`))
			return abi.ErrorSuccess
		}),
		row.Full("XamContentGetDeviceName", xamContentGetDeviceName),
		row.Full("XamContentGetDeviceState", func(t *kernel.Thread, a struct {
			device     uint32
			overlapped abi.Ptr
		}) abi.Win32 {
			return finish(t, a.overlapped, checkDevice(a.device), 0)
		}),
	)
}

func checkDevice(device uint32) abi.Win32 {
	if device != hardDisk {
		return abi.ErrorDeviceNotConnected
	}
	return abi.ErrorSuccess
}

// hardDiskData returns its XDEVICE_DATA.
func hardDiskData(k *kernel.Kernel) []byte {
	const fixedDisk = 1
	data := struct {
		ID, Type    uint32
		Total, Free int64
		Name        [28]uint16
	}{ID: hardDisk, Type: fixedDisk, Total: vfs.OverlayLimit, Free: k.Files().Free()}
	copy(data.Name[:], abi.Wide(hardDiskName))
	return abi.Pack(data)
}

func xamContentCreateDeviceEnumerator(t *kernel.Thread, a struct {
	contentType        uint32
	flags              abi.Flags
	perCall            uint32
	sizeOut, handleOut abi.Ptr
}) abi.Win32 {
	data := hardDiskData(t.Kernel())
	return createEnumerator(t, enumeration{perCall: a.perCall, sizeOut: a.sizeOut, handleOut: a.handleOut}, uint32(len(data)), [][]byte{data})
}

func xamContentGetDeviceData(t *kernel.Thread, a struct {
	device  uint32
	dataOut abi.Ptr
}) abi.Win32 {
	e := checkDevice(a.device)
	if e == abi.ErrorSuccess {
		t.WriteBytes(a.dataOut, hardDiskData(t.Kernel()))
	}
	return e
}

func xamContentGetDeviceName(t *kernel.Thread, a struct {
	device   uint32
	nameOut  abi.Ptr
	capacity uint32
}) abi.Win32 {
	if e := checkDevice(a.device); e != abi.ErrorSuccess {
		return e
	}
	if int(a.capacity) <= len(hardDiskName) {
		return abi.ErrorInsufficientBuffer
	}
	t.WriteTerminated(a.nameOut, abi.WideChars, a.capacity, abi.Wide(hardDiskName))
	return abi.ErrorSuccess
}

// xamMediaVerificationFailedBlocks fills in an XSECURITY_FAILURE_INFORMATION, after its size.
func xamMediaVerificationFailedBlocks(t *kernel.Thread, a struct{ information abi.Ptr }) abi.Win32 {
	const size = 24
	switch {
	case a.information == 0:
		return abi.ErrorSuccess
	case t.Read32(a.information) != size:
		return abi.ErrorNotEnoughMemory
	}
	t.WriteStruct(a.information+4, struct{ FailedReads, FailedHashes, Checked, Total, Complete uint32 }{Complete: 1})
	return abi.ErrorSuccess
}
