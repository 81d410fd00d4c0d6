package eventdiff

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
)

// defaultMemory is how much of a store is kept in memory.
const defaultMemory = 32 << 20

// store is an append-only run of bytes. Its newest part is in memory, and the
// rest in a temporary file that exists only if it is needed.
type store struct {
	memory int
	recent []byte
	base   int64 // the offset of recent, and the size of the file
	file   *os.File
	// err is the first failure of the file. After one, reads give nothing.
	err error
}

// grow appends n bytes and returns their offset, which is never 0. They may hold
// anything, and must be written before the store next grows.
func (s *store) grow(n int) (int64, []byte) {
	if len(s.recent)+n > cap(s.recent) {
		s.makeRoom(n)
	}
	at := len(s.recent)
	s.recent = s.recent[:at+n]
	return s.base + int64(at), s.recent[at:]
}

func (s *store) put(data []byte) int64 {
	offset, room := s.grow(len(data))
	copy(room, data)
	return offset
}

func (s *store) makeRoom(n int) {
	// Long strides spare large logs the copying, and small ones the memory.
	const firstSize, stride = 128 << 10, 16
	if s.recent == nil {
		s.recent = make([]byte, 1)
	}
	if len(s.recent)+n > s.memory {
		s.spill()
	}
	if need := len(s.recent) + n; need > cap(s.recent) {
		size := max(need, min(max(firstSize, stride*cap(s.recent)), s.memory))
		larger := make([]byte, 0, size)
		preferHugePages(larger[:size])
		s.recent = append(larger, s.recent...)
	}
}

func (s *store) spill() {
	if s.file == nil && s.err == nil {
		var err error
		if s.file, err = os.CreateTemp("", "xeparity-events-"); err == nil {
			// Where an open file can be removed, not even a kill leaves it behind.
			_ = os.Remove(s.file.Name())
		}
		s.check(err)
	}
	if s.err == nil {
		_, err := s.file.Write(s.recent)
		s.check(err)
	}
	s.base += int64(len(s.recent))
	s.recent = s.recent[:0]
}

func (s *store) check(err error) {
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("a log this large needs a temporary file (set TMPDIR to put it elsewhere): %w", err)
	}
}

// read returns n bytes that one call of grow made, or nil if the file fails.
// Those that come from the file are put in buffer if they fit.
func (s *store) read(offset int64, n int, buffer []byte) []byte {
	if offset >= s.base {
		return s.recent[offset-s.base:][:n]
	}
	buffer = slices.Grow(buffer[:0], n)[:n]
	if s.err == nil {
		_, err := s.file.ReadAt(buffer, offset)
		s.check(err)
	}
	if s.err != nil {
		return nil
	}
	return buffer
}

func (s *store) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed any more
		_ = os.Remove(s.file.Name())
	}
}

// stream is a sequence of records within a store, which many streams share. It
// is a chain of blocks, each of which starts with the extent of the one before,
// so a stream takes the same few bytes of memory however long it is.
type stream struct {
	last extent
	free int32 // in the last block
}

type extent struct {
	offset int64
	size   int32
}

const (
	linkSize = 12
	maxBlock = 32 << 10
)

// reserve returns the bytes of a new record, to be written before the store next grows.
func (t *stream) reserve(s *store, n int) []byte {
	record := t.room(s, n)[:n]
	t.use(n)
	return record
}

// room returns at least n bytes for a record whose size use will give.
func (t *stream) room(s *store, n int) []byte {
	if int(t.free) < n || t.last.offset < s.base {
		t.startBlock(s, n)
	}
	return s.recent[t.last.offset-s.base+int64(t.last.size):]
}

func (t *stream) use(n int) {
	t.last.size += int32(n)
	t.free -= int32(n)
}

func (t *stream) startBlock(s *store, n int) {
	size := linkSize + n + min(2*int(t.last.size), maxBlock)
	offset, block := s.grow(size)
	binary.LittleEndian.PutUint64(block, uint64(t.last.offset))
	binary.LittleEndian.PutUint32(block[8:], uint32(t.last.size))
	t.last, t.free = extent{offset, linkSize}, int32(size-linkSize)
}

// blocks reads a stream from its start.
type blocks struct {
	store   *store
	pending []extent // the last first
}

func (t *stream) open(s *store) blocks {
	b := blocks{store: s}
	buffer := make([]byte, linkSize)
	for e := t.last; e.offset != 0; {
		link := s.read(e.offset, linkSize, buffer)
		if link == nil {
			break
		}
		b.pending = append(b.pending, e)
		e = extent{int64(binary.LittleEndian.Uint64(link)), int32(binary.LittleEndian.Uint32(link[8:]))}
	}
	return b
}

// next returns some whole records, which stay valid, or nil at the end.
func (b *blocks) next() []byte {
	if len(b.pending) == 0 {
		return nil
	}
	e := b.pending[len(b.pending)-1]
	b.pending = b.pending[:len(b.pending)-1]
	return b.store.read(e.offset+linkSize, int(e.size)-linkSize, nil)
}
