package kernel

import "github.com/xeparity/xeparity/emu/vfs"

// The hard disk is the one storage device.
const (
	anyDevice    = 0
	hardDisk     = 1
	hardDiskName = "Hard Drive"
)

func init() {
	const flawless = "The disc is taken to be flawless."
	implementAll(flawless, always(errorSuccess), "XamMediaVerificationCreate", "XamMediaVerificationClose")
	implement(
		partial("XamMediaVerificationVerify", flawless, func(t *Thread, a struct{ _, overlapped ptr }) win32 {
			return t.finish(a.overlapped, errorSuccess, 0)
		}),
		partial("XamMediaVerificationFailedBlocks", flawless, xamMediaVerificationFailedBlocks),

		full("XamContentCreateDeviceEnumerator", xamContentCreateDeviceEnumerator),
		full("XamContentGetDeviceData", xamContentGetDeviceData),
		full("XamContentGetDeviceName", xamContentGetDeviceName),
		full("XamContentGetDeviceState", func(t *Thread, a struct {
			device     uint32
			overlapped ptr
		}) win32 {
			return t.finish(a.overlapped, checkDevice(a.device), 0)
		}),
	)
}

func checkDevice(device uint32) win32 {
	if device != hardDisk {
		return errorDeviceNotConnected
	}
	return errorSuccess
}

// hardDiskData returns its XDEVICE_DATA.
func (k *Kernel) hardDiskData() []byte {
	const fixedDisk = 1
	data := struct {
		ID, Type    uint32
		Total, Free int64
		Name        [28]uint16
	}{ID: hardDisk, Type: fixedDisk, Total: vfs.OverlayLimit, Free: k.config.Files.Free()}
	copy(data.Name[:], toWide(hardDiskName))
	return packed(data)
}

func xamContentCreateDeviceEnumerator(t *Thread, a struct {
	contentType        uint32
	flags              flags
	perCall            uint32
	sizeOut, handleOut ptr
}) win32 {
	data := t.k.hardDiskData()
	return t.createEnumerator(enumeration{perCall: a.perCall, sizeOut: a.sizeOut, handleOut: a.handleOut}, uint32(len(data)), [][]byte{data})
}

func xamContentGetDeviceData(t *Thread, a struct {
	device  uint32
	dataOut ptr
}) win32 {
	e := checkDevice(a.device)
	if e == errorSuccess {
		t.writeBytes(a.dataOut, t.k.hardDiskData())
	}
	return e
}

func xamContentGetDeviceName(t *Thread, a struct {
	device   uint32
	nameOut  ptr
	capacity uint32
}) win32 {
	if e := checkDevice(a.device); e != errorSuccess {
		return e
	}
	if int(a.capacity) <= len(hardDiskName) {
		return errorInsufficientBuffer
	}
	t.writeTerminated(a.nameOut, wideChars, a.capacity, toWide(hardDiskName))
	return errorSuccess
}

// xamMediaVerificationFailedBlocks fills in an XSECURITY_FAILURE_INFORMATION, after its size.
func xamMediaVerificationFailedBlocks(t *Thread, a struct{ information ptr }) win32 {
	t.writeStruct(a.information+4, struct{ FailedReads, FailedHashes, Checked, Total, Complete uint32 }{Complete: 1})
	return errorSuccess
}
