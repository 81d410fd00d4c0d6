package mem

import (
	"encoding/binary"
	"unsafe"
)

// ForRead is the interpreter's fast path, small enough to inline. It returns
// an array whose first size bytes are those at addr, or nil when the access
// must go through Load or Read.
func (s *Space) ForRead(addr, size uint32) *[16]byte { return s.direct(addr, size, Read) }

// ForWrite is ForRead for stores.
func (s *Space) ForWrite(addr, size uint32) *[16]byte { return s.direct(addr, size, Write) }

func (s *Space) direct(addr, size uint32, access Access) *[16]byte {
	entry := s.fast[addr>>pageShift]
	if entry&uint32(access) == 0 || addr&pageMask > PageSize-size {
		return nil
	}
	return (*[16]byte)(unsafe.Add(unsafe.Pointer(s.bytes), addr+entry&^pageMask))
}

// admitted is direct for any size.
func (s *Space) admitted(addr uint32, size int, access Access) []byte {
	if size > PageSize {
		return nil
	}
	if p := s.direct(addr, uint32(size), access); p != nil {
		return unsafe.Slice(&p[0], size)
	}
	return nil
}

// Load reads a big-endian value of 1, 2, 4 or 8 bytes as the guest would.
func (s *Space) Load(addr, size uint32) (uint64, bool) {
	if p := s.ForRead(addr, size); p != nil && addr&pageMask <= PageSize-8 {
		return binary.BigEndian.Uint64(p[:]) >> (64 - 8*size), true
	}
	if d := s.deviceAt(addr, size); d != nil {
		return uint64(d.ReadRegister(addr)), true
	}
	var buf [8]byte
	ok := s.Read(addr, buf[8-size:])
	return binary.BigEndian.Uint64(buf[:]), ok
}

// Store writes a big-endian value of 1, 2, 4 or 8 bytes as the guest would.
func (s *Space) Store(addr, size uint32, value uint64) bool {
	if p := s.ForWrite(addr, size); p != nil {
		switch size {
		case 1:
			p[0] = uint8(value)
		case 2:
			binary.BigEndian.PutUint16(p[:], uint16(value))
		case 4:
			binary.BigEndian.PutUint32(p[:], uint32(value))
		default:
			binary.BigEndian.PutUint64(p[:], value)
		}
		return true
	}
	if d := s.deviceAt(addr, size); d != nil {
		d.WriteRegister(addr, uint32(value))
		return true
	}
	var buf [8]byte
	binary.BigEndian.PutUint64(buf[:], value)
	return s.Write(addr, buf[8-size:])
}

// Read fills buf as the guest would: wholly, or not at all.
func (s *Space) Read(addr uint32, buf []byte) bool {
	return s.Allows(addr, len(buf), Read) && !s.trips(addr, len(buf), Read) && s.Peek(addr, buf)
}

// Write stores data as the guest would: wholly, or not at all.
func (s *Space) Write(addr uint32, data []byte) bool {
	return s.Allows(addr, len(data), Write) && !s.trips(addr, len(data), Write) && s.Poke(addr, data)
}

// Peek reads committed memory whatever its protection, as a debugger or a device does.
func (s *Space) Peek(addr uint32, buf []byte) bool {
	if p := s.admitted(addr, len(buf), Read); p != nil {
		copy(buf, p)
		return true
	}
	if !s.Allows(addr, len(buf), 0) {
		return false
	}
	for len(buf) > 0 {
		home, _ := homeOf(addr)
		n := PageSize
		if len(buf) >= n && home&pageMask == 0 && s.page(home).flags&touched == 0 {
			clear(buf[:n]) // reading it would make the host back it
		} else {
			n = copy(buf, s.touch(home))
			s.admit(addr, home)
		}
		addr, buf = addr+uint32(n), buf[n:]
	}
	return true
}

// Poke writes committed memory whatever its protection.
func (s *Space) Poke(addr uint32, data []byte) bool {
	if p := s.admitted(addr, len(data), Write); p != nil {
		copy(p, data)
		return true
	}
	if !s.Allows(addr, len(data), 0) {
		return false
	}
	for len(data) > 0 {
		home, _ := homeOf(addr)
		s.overwriting(home, data)
		n := copy(s.touch(home), data)
		s.wrote(home, uint32(n))
		s.admit(addr, home)
		addr, data = addr+uint32(n), data[n:]
	}
	return true
}

// Allows reports whether a whole range is committed and permits access.
func (s *Space) Allows(addr uint32, size int, access Access) bool {
	if entry := Access(s.fast[addr>>pageShift]); entry != 0 && entry&access == access && int(addr&pageMask)+size <= PageSize {
		return true
	}
	for at, end := uint64(addr), uint64(addr)+uint64(size); at < end; at = at&^pageMask + PageSize {
		// The last page is in no heap, so at never passes 32 bits.
		home, ok := homeOf(uint32(at))
		if !ok {
			return false
		}
		if p := s.page(home); p.flags&committed == 0 || p.protection.Access()&access != access {
			return false
		}
	}
	return true
}

// admit opens the fast path to a touched page.
func (s *Space) admit(addr, home uint32) {
	s.fast[addr>>pageShift] = (home - addr) | uint32(s.unchecked(home))
}
