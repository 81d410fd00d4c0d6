package kernel

import "github.com/xeparity/xeparity/emu/vfs"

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

// DEVICE_OBJECT.
const (
	deviceDriver    = 0x08
	deviceMounted   = 0x0C
	deviceFlags     = 0x14
	deviceExtension = 0x18
	deviceKind      = 0x1C
	deviceStackSize = 0x1E
	deviceSize      = 0x50
)

func init() {
	const (
		stays   = "Volumes stay mounted."
		mounted = "Does nothing: the cache drives are mounted from the start."
		noCache = "There is no file cache."
	)
	implement(
		partial("NtQueryVolumeInformationFile", "Every volume has the overlay's size, and no label or serial number.", ntQueryVolumeInformationFile),
		partial("NtDeviceIoControlFile", "Only the geometry and size of the hard disk's partitions.", ntDeviceIoControlFile),
		partial("IoCreateDevice", "The device has no name and gets no requests.", ioCreateDevice),
		partial("IoDeleteDevice", "The driver is not told.", proc(ioDeleteDevice)),
		answers("IoDismountVolume", stays, statusSuccess),
		answers("IoDismountVolumeByFileHandle", stays, statusSuccess),
		answers("IoDismountVolumeByName", stays, statusSuccess),
		answers("StfsCreateDevice", mounted, statusSuccess),
		answers("StfsControlDevice", mounted, statusSuccess),
		answers("FscGetCacheElementCount", noCache, uint32(0)),
		answers("FscSetCacheElementCount", noCache, statusSuccess),
	)
}

func ntQueryVolumeInformationFile(t *Thread, a informationArgs) status {
	return t.queryFile(a, (*file).describeVolume)
}

func (f *file) describeVolume(class uint32) (r reply, s status) {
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
		}{vfs.OverlayLimit / diskCluster, f.k.config.Files.Free() / diskCluster, diskCluster / diskSector, diskSector}
	case volumeDeviceInformation:
		r.fixed = [2]uint32{device}
	case volumeAttributeInformation:
		r = reply{[3]uint32{0, vfs.MaxName, uint32(len(format))}, format}
	default:
		s = statusInvalidInfoClass
	}
	return r, s
}

func ntDeviceIoControlFile(t *Thread, a struct {
	file, event  handle
	routine      ptr
	context      opaque
	statusOut    ptr
	code         flags
	_            ptr // the input
	inputLength  uint32
	output       ptr
	outputLength uint32
}) status {
	return t.perform(request{a.file, a.event, a.routine, a.context, a.statusOut}, func(f *file) (status, uint32) {
		var data []byte
		switch size := f.node.Size(); {
		case f.node.IsPartition() && a.code == controlDriveGeometry:
			data = packed([2]uint32{uint32(size / diskSector), diskSector})
		case f.node.IsPartition() && a.code == controlPartitionInfo:
			data = packed([2]int64{0, size})
		default:
			return statusInvalidDeviceRequest, 0
		}
		if a.outputLength < uint32(len(data)) {
			return statusBufferTooSmall, 0
		}
		t.writeBytes(a.output, data)
		return statusSuccess, uint32(len(data))
	})
}

func ioCreateDevice(t *Thread, a struct {
	driver        ptr
	extensionSize uint16
	name          ansiPtr
	deviceType    uint8
	_             flags
	deviceOut     ptr
}) status {
	const objectType, initializing = 3, 0x10
	size := deviceSize + uint32(a.extensionSize)
	device := t.k.allocate(size)
	if device == 0 {
		return statusInsufficientResources
	}
	t.write32(device, objectType<<24|size&0xFFFF)
	t.write32(device+deviceDriver, uint32(a.driver))
	t.write32(device+deviceMounted, uint32(device))
	t.write32(device+deviceFlags, initializing)
	if a.extensionSize != 0 {
		t.write32(device+deviceExtension, uint32(device+deviceSize))
	}
	t.write8(device+deviceKind, a.deviceType)
	t.write8(device+deviceStackSize, 1)
	t.write32(a.deviceOut, uint32(device))
	return statusSuccess
}

func ioDeleteDevice(t *Thread, a struct{ device ptr }) { t.k.deallocate(a.device) }
