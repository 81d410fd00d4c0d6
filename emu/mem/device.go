package mem

// Device answers aligned 32-bit loads and stores in a range outside every
// heap. Any other access there faults.
type Device interface {
	ReadRegister(addr uint32) uint32
	WriteRegister(addr, value uint32)
}

type device struct {
	base, size uint32
	Device
}

// MapDevice puts a device's registers at base.
func (s *Space) MapDevice(base, size uint32, d Device) {
	s.devices = append(s.devices, device{base, size, d})
}

// deviceAt returns the device that answers an access now, or nil.
func (s *Space) deviceAt(addr, size uint32) Device {
	if size != 4 || addr%4 != 0 {
		return nil
	}
	for _, d := range s.devices {
		if addr-d.base >= d.size {
			continue
		}
		if s.armed {
			s.held = true
			return nil
		}
		return d.Device
	}
	return nil
}
