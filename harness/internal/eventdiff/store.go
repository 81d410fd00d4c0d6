package eventdiff

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
)

// defaultMemory is how much of a store is kept in memory.
const defaultMemory = 48 << 20

// store is an append-only run of bytes. Its newest part is in memory, and the
// rest in a temporary file that exists only if it is needed.
type store struct {
	memory  int
	recent  []byte
	release func() // frees recent
	base    int64  // the offset of recent, and the size of the file
	file    *os.File
}

func newStore(memory int) store { return store{memory: memory, release: func() {}} }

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
	if s.recent != nil {
		s.spill()
	}
	if n >= cap(s.recent) {
		s.release()
		s.recent, s.release = allocate(max(s.memory, n+1))
	}
	if s.base == 0 {
		s.recent = s.recent[:1] // so that no offset is 0
	}
}

func (s *store) spill() {
	var err error
	if s.file == nil {
		s.file, err = os.CreateTemp("", "xeparity-events-")
		check(err)
		// Where an open file can be removed, not even a kill leaves it behind.
		_ = os.Remove(s.file.Name())
	}
	_, err = s.file.Write(s.recent)
	check(err)
	s.base += int64(len(s.recent))
	s.recent = s.recent[:0]
}

// fileFailure is what a store panics with if its file fails. Nothing can be done
// after that, and an error result would have to pass through every hot loop.
type fileFailure struct{ err error }

func check(err error) {
	if err != nil {
		panic(fileFailure{err})
	}
}

// guarded runs code that uses a store, and returns a fileFailure as an error.
func guarded(run func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fileFailure:
			err = fmt.Errorf("a log this large needs a temporary file (set TMPDIR to put it elsewhere): %w", cause.err)
		default:
			panic(cause)
		}
	}()
	return run()
}

// read returns n bytes that one call of grow made.
// Those that come from the file are put in buffer, which grows to hold them.
func (s *store) read(offset int64, n int, buffer *[]byte) []byte {
	if offset >= s.base {
		return s.recent[offset-s.base:][:n]
	}
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	_, err := s.file.ReadAt(*buffer, offset)
	check(err)
	return *buffer
}

func (s *store) close() {
	s.release()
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
	buffer  []byte
}

// open starts b on a stream, and keeps its buffers.
func (b *blocks) open(s *store, t *stream) {
	b.store, b.pending = s, b.pending[:0]
	for e := t.last; e.offset != 0; {
		link := s.read(e.offset, linkSize, &b.buffer)
		b.pending = append(b.pending, e)
		e = extent{int64(binary.LittleEndian.Uint64(link)), int32(binary.LittleEndian.Uint32(link[8:]))}
	}
}

// next returns some whole records, valid until it is called again, and their
// offset. At the end it returns nil.
func (b *blocks) next() ([]byte, int64) {
	if len(b.pending) == 0 {
		return nil, 0
	}
	e := b.pending[len(b.pending)-1]
	b.pending = b.pending[:len(b.pending)-1]
	return b.store.read(e.offset+linkSize, int(e.size)-linkSize, &b.buffer), e.offset + linkSize
}
