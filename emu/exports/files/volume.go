package files

import (
	"slices"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports/internal/row"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/emu/vfs"
)

const (
	diskSector  = 512
	diskCluster = 16 << 10
)

// The classes of information about a volume.
const (
	volumeLabelInformation     = 1
	volumeSizeInformation      = 3
	volumeDeviceInformation    = 4
	volumeAttributeInformation = 5
)

// The control codes with which a title sizes the cache partition before it formats it.
const (
	controlDriveGeometry = 0x70000
	controlPartitionInfo = 0x74004
)

func addVolume(table *kernel.Table) {
	const (
		stays   = "Volumes stay mounted."
		mounted = "Does nothing: the cache drives are mounted from the start."
		noCache = "There is no file cache."
	)
	table.Add(
		row.Partial("NtQueryVolumeInformationFile", "Every volume has the overlay's size, and no label or serial number.", ntQueryVolumeInformationFile),
		row.Partial("NtDeviceIoControlFile", "Only the geometry and size of the hard disk's partitions.", ntDeviceIoControlFile),
		row.Partial("IoCreateDevice", "The device has no name and gets no requests.", ioCreateDevice),
		row.Partial("IoDeleteDevice", "The driver is not told.", row.Proc(ioDeleteDevice)),
		row.Answers("IoDismountVolume", stays, abi.StatusSuccess),
		row.Answers("IoDismountVolumeByFileHandle", stays, abi.StatusSuccess),
		row.Answers("IoDismountVolumeByName", stays, abi.StatusSuccess),
		row.Answers("StfsCreateDevice", mounted, abi.StatusSuccess),
		row.Answers("StfsControlDevice", mounted, abi.StatusSuccess),
		row.Answers("FscGetCacheElementCount", noCache, uint32(0)),
		row.Answers("FscSetCacheElementCount", noCache, abi.StatusSuccess),
	)
}

func ntQueryVolumeInformationFile(t *kernel.Thread, a informationArgs) abi.Status {
	return queryFile(t, a, (*file).describeVolume)
}

func (f *file) describeVolume(_ *kernel.Thread, class uint32) (r reply, s abi.Status) {
	const cdROM, disk = 2, 7
	device, format := uint32(disk), "FATX"
	if f.node.Root().Path() == vfs.DiscDevice {
		device, format = cdROM, "GDFX"
	}
	switch class {
	case volumeLabelInformation:
		r.fixed = [17]byte{}
	case volumeSizeInformation:
		r.fixed = struct {
			Clusters, Free            int64
			SectorsInEach, SectorSize uint32
		}{vfs.OverlayLimit / diskCluster, f.Kernel().Files().Free() / diskCluster, diskCluster / diskSector, diskSector}
	case volumeDeviceInformation:
		r.fixed = [2]uint32{device}
	case volumeAttributeInformation:
		r = reply{[3]uint32{0, vfs.MaxName, uint32(len(format))}, format}
	default:
		s = abi.StatusInvalidInfoClass
	}
	return r, s
}

func ntDeviceIoControlFile(t *kernel.Thread, a struct {
	file, event  abi.Handle
	routine      abi.Ptr
	context      abi.Opaque
	statusOut    abi.Ptr
	code         abi.Flags
	_            abi.Ptr // the input
	inputLength  uint32
	output       abi.Ptr
	outputLength uint32
}) abi.Status {
	return perform(t, request{a.file, a.event, a.routine, a.context, a.statusOut}, func(f *file) (abi.Status, uint32) {
		var data []byte
		switch size := f.node.Size(); {
		case f.node.IsPartition() && a.code == controlDriveGeometry:
			data = abi.Pack([2]uint32{uint32(size / diskSector), diskSector})
		case f.node.IsPartition() && a.code == controlPartitionInfo:
			data = abi.Pack([2]int64{0, size})
		default:
			return abi.StatusInvalidDeviceRequest, 0
		}
		if a.outputLength < uint32(len(data)) {
			return abi.StatusBufferTooSmall, 0
		}
		t.WriteBytes(a.output, data)
		return abi.StatusSuccess, uint32(len(data))
	})
}

// storageTypes are the devices on which a volume is still to be mounted.
var storageTypes = []uint8{2, 7, 36, 45, 58, 60, 61, 62, 64, 65, 66, 67, 68, 69, 70, 72, 73}

func ioCreateDevice(t *kernel.Thread, a struct {
	driver        abi.Ptr
	extensionSize uint16
	name          abi.ANSIPtr
	deviceType    uint8
	_             abi.Flags
	deviceOut     abi.Ptr
}) abi.Status {
	const objectType, named, initializing = 3, 0x08, 0x10
	size := abi.DeviceSize + uint32(a.extensionSize)
	device := t.Kernel().Allocate(size)
	if device == 0 {
		return abi.StatusInsufficientResources
	}
	t.Write32(device, objectType<<24|size&0xFFFF)
	t.Write32(device+abi.DeviceDriver, uint32(a.driver))
	if !slices.Contains(storageTypes, a.deviceType) {
		t.Write32(device+abi.DeviceMounted, uint32(device))
	}
	t.Write32(device+abi.DeviceFlags, initializing|named*abi.Bit(a.name != 0))
	if a.extensionSize != 0 {
		t.Write32(device+abi.DeviceExtension, uint32(device+abi.DeviceSize))
	}
	t.Write8(device+abi.DeviceKind, a.deviceType)
	t.Write8(device+abi.DeviceStackSize, 1)
	t.Write32(a.deviceOut, uint32(device))
	return abi.StatusSuccess
}

func ioDeleteDevice(t *kernel.Thread, a struct{ device abi.Ptr }) { t.Kernel().Free(a.device) }
