// Package store keeps streams of records, in memory up to a budget and in a
// temporary file beyond it.
package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
)

// Store is an append-only run of bytes. Its oldest and newest parts are in memory,
// and what lies between in a temporary file that exists only if it is needed.
type Store struct {
	memory                 int
	oldest, recent         []byte
	releaseOldest, release func() // free them
	base                   int64  // the offset of recent
	file                   *os.File
	// chains has the blocks of long streams, by their last, so that their links are read once.
	chains map[extent][]extent
}

// New returns a store that keeps so many bytes in memory.
func New(memory int) Store {
	return Store{memory: memory, releaseOldest: func() {}, release: func() {}, chains: map[extent][]extent{}}
}

// Grow appends n bytes and returns their offset, which is never 0. They may hold
// anything, and must be written before the store next grows.
func (s *Store) Grow(n int) (int64, []byte) {
	if len(s.recent)+n > cap(s.recent) {
		s.makeRoom(n)
	}
	at := len(s.recent)
	s.recent = s.recent[:at+n]
	return s.base + int64(at), s.recent[at:]
}

// Put appends data and returns its offset.
func (s *Store) Put(data []byte) int64 {
	offset, room := s.Grow(len(data))
	copy(room, data)
	return offset
}

func (s *Store) makeRoom(n int) {
	size := s.memory / 4
	switch {
	case s.recent == nil:
		size = s.memory - size
	case s.oldest == nil:
		s.oldest, s.releaseOldest, s.base = s.recent, s.release, int64(len(s.recent))
		s.recent, s.release = nil, func() {}
	default:
		s.spill()
	}
	if n >= cap(s.recent) {
		s.release()
		s.recent, s.release = allocate(max(size, n+1))
	}
	if s.base == 0 {
		s.recent = s.recent[:1] // so that no offset is 0
	}
}

func (s *Store) spill() {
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

// Guarded runs code that uses a store, and returns a fileFailure as an error.
func Guarded(run func() error) (err error) {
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

// Rethrow passes on, to a Guarded further out, the error of one on another goroutine.
func Rethrow(err error) { check(errors.Unwrap(err)) }

// Read returns n bytes that one call of Grow made.
// Those that come from the file are put in buffer, which grows to hold them.
func (s *Store) Read(offset int64, n int, buffer *[]byte) []byte {
	if offset >= s.base {
		return s.recent[offset-s.base:][:n]
	}
	if offset < int64(len(s.oldest)) {
		return s.oldest[offset:][:n]
	}
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	_, err := s.file.ReadAt(*buffer, offset-int64(len(s.oldest)))
	check(err)
	return *buffer
}

// Close frees the store.
func (s *Store) Close() {
	s.releaseOldest()
	s.release()
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed any more
		_ = os.Remove(s.file.Name())
	}
}

// Stream is a sequence of records within a store, which many streams share. It
// is a chain of blocks, each of which starts with the extent of the one before,
// so a stream takes the same few bytes of memory however long it is.
type Stream struct {
	last extent
	free int32 // in the last block
}

type extent struct {
	offset int64
	size   int32
}

const (
	linkSize  = 12
	maxBlock  = 32 << 10
	longChain = 32
)

// Reserve returns the bytes of a new record, to be written before the store next grows.
func (t *Stream) Reserve(s *Store, n int) []byte {
	record := t.Room(s, n)[:n]
	t.Use(n)
	return record
}

// Room returns at least n bytes for a record whose size Use will give.
func (t *Stream) Room(s *Store, n int) []byte {
	if int(t.free) < n || t.last.offset < s.base {
		t.startBlock(s, n)
	}
	return s.recent[t.last.offset-s.base+int64(t.last.size):]
}

// Use says how much of the last Room has been filled.
func (t *Stream) Use(n int) {
	t.last.size += int32(n)
	t.free -= int32(n)
}

func (t *Stream) startBlock(s *Store, n int) {
	size := linkSize + n + min(2*int(t.last.size), maxBlock)
	offset, block := s.Grow(size)
	binary.LittleEndian.PutUint64(block, uint64(t.last.offset))
	binary.LittleEndian.PutUint32(block[8:], uint32(t.last.size))
	t.last, t.free = extent{offset, linkSize}, int32(size-linkSize)
}

// Blocks reads a stream from its start.
type Blocks struct {
	store   *Store
	pending []extent // the last first
	buffer  []byte
}

// Open starts b on a stream, and keeps its buffers.
func (b *Blocks) Open(s *Store, t *Stream) {
	b.store, b.pending = s, append(b.pending[:0], s.chains[t.last]...)
	if len(b.pending) > 0 {
		return
	}
	for e := t.last; e.offset != 0; {
		link := s.Read(e.offset, linkSize, &b.buffer)
		b.pending = append(b.pending, e)
		e = extent{int64(binary.LittleEndian.Uint64(link)), int32(binary.LittleEndian.Uint32(link[8:]))}
	}
	if len(b.pending) >= longChain {
		s.chains[t.last] = slices.Clone(b.pending)
	}
}

// Next returns some whole records, valid until it is called again, and their
// offset. At the end it returns nil.
func (b *Blocks) Next() ([]byte, int64) {
	if len(b.pending) == 0 {
		return nil, 0
	}
	e := b.pending[len(b.pending)-1]
	b.pending = b.pending[:len(b.pending)-1]
	return b.store.Read(e.offset+linkSize, int(e.size)-linkSize, &b.buffer), e.offset + linkSize
}

// Left returns how many blocks are still to be read.
func (b *Blocks) Left() int { return len(b.pending) }

// Follow moves b to where other was when it had so many blocks left. b keeps its
// own buffer, and is valid until other is opened again.
func (b *Blocks) Follow(other *Blocks, left int) {
	b.store, b.pending = other.store, other.pending[:left]
}

// Reread returns bytes that Next has returned, valid until b is used again.
func (b *Blocks) Reread(offset int64, n int) []byte { return b.store.Read(offset, n, &b.buffer) }

// Entries reads a stream whose records all have one size.
func (s *Store) Entries(t *Stream, size int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var blocks Blocks
		blocks.Open(s, t)
		for b, _ := blocks.Next(); b != nil; b, _ = blocks.Next() {
			for entry := range slices.Chunk(b, size) {
				if !yield(entry) {
					return
				}
			}
		}
	}
}
