package lzx

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu/image/internal/lzxtest"
	_ "github.com/xeparity/xeparity/emu/testflags"
)

type block = lzxtest.Block

// sample mixes skewed literals, which need long codes, x86 calls, and matches at every distance.
func sample(r *rand.Rand, size int) []byte {
	data := []byte{0}
	for len(data) < size {
		switch r.IntN(8) {
		case 0:
			from := len(data) - 1 - r.IntN(min(len(data), 1<<r.IntN(22)))
			for i := range r.IntN(1 << r.IntN(10)) {
				data = append(data, data[from+i])
			}
		case 1:
			sign := byte(-r.IntN(2))
			data = append(data, 0xE8, byte(r.Uint32()), byte(r.Uint32()), sign, sign)
		default:
			data = append(data, byte(r.ExpFloat64()*3))
		}
	}
	return data[:size]
}

func plan(r *rand.Rand, size int) (blocks []block) {
	for size > 0 {
		b := block{Kind: 1 + r.IntN(3), Size: min(size, 1+r.IntN(1<<(4+r.IntN(16))))}
		blocks, size = append(blocks, b), size-b.Size
	}
	return blocks
}

func roundTrip(t rapid.TB, data []byte, window int, blocks []block, translationSize int) {
	got := make([]byte, len(data))
	if err := Decode(got, lzxtest.Encode(nil, data, window, blocks, translationSize), uint32(window)); err != nil {
		t.Fatalf("window %#x: %v", window, err)
	}
	if !bytes.Equal(got, data) {
		t.Fatalf("window %#x: the output differs", window)
	}
}

func TestDecodeUndoesEncode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		size := 1 + r.IntN(1<<(8+r.IntN(10)))
		roundTrip(t, sample(r, size), minWindow<<r.IntN(7), plan(r, size), r.IntN(2)*r.IntN(2*size))
	})
}

// An update's stream is mostly matches into the bytes that it replaces.
func TestDecodeAfterHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		history := sample(r, 1+r.IntN(5000))
		data := append(append(make([]byte, r.IntN(9)), history[r.IntN(len(history)):]...), sample(r, 1+r.IntN(100))...)
		stream, got := lzxtest.Encode(history, data, minWindow, plan(r, len(data)), 0), bytes.Repeat([]byte{0xAA}, len(data))
		if err := DecodeAfter(history, got, stream, minWindow); err != nil || !bytes.Equal(got, data) {
			t.Fatalf("the output differs: %v", err)
		}
	})
}

// The main tree's size follows from the window's, so taking a window of 0x8000
// for anything but 15 bits garbles the first block. Each stream here also has a
// match from as far back as its window allows.
func TestEveryWindowSize(t *testing.T) {
	const marker = "a phrase that comes twice"
	for window := minWindow; window <= maxWindow; window *= 2 {
		data := make([]byte, window+frameSize)
		copy(data[100:], marker)
		copy(data[100+window-3:], marker)
		roundTrip(t, data, window, []block{{Kind: alignedBlock, Size: len(data)}}, 0)
	}
}

func TestBadStreamsAreRefused(t *testing.T) {
	data := sample(rand.New(rand.NewPCG(1, 2)), 3000)
	good := lzxtest.Encode(nil, data, minWindow, []block{{Kind: verbatimBlock, Size: 1000}, {Kind: storedBlock, Size: 1001}, {Kind: alignedBlock, Size: 999}}, 0)
	for n := range len(good) - 1 {
		if err := Decode(make([]byte, len(data)), good[:n], minWindow); err == nil || !strings.Contains(err.Error(), "ends early") {
			t.Fatalf("cut to %d of %d bytes: got %v", n, len(good), err)
		}
	}
	zeros := lzxtest.Encode(nil, make([]byte, 100), minWindow, []block{{Kind: storedBlock, Size: 2}, {Kind: verbatimBlock, Size: 98}}, 0)
	farOffset := bytes.Clone(zeros)
	farOffset[4] = 3 // the stored block's first recent offset
	for _, c := range []struct {
		stream []byte
		size   int
		window uint32
		want   string
	}{
		{good, 1, 15, "window size"},
		{good, 1, 0x9000, "window size"},
		{good, 1, 2 * maxWindow, "window size"},
		{make([]byte, 64), 1, minWindow, "block type 0"},
		{append([]byte{0x00, 0x10, 0x1F, 0x00}, make([]byte, 64)...), 1, minWindow, "do not form a code"},
		{farOffset, 100, minWindow, "3 bytes back"},
		{zeros, 50, minWindow, "runs past"},
	} {
		if err := Decode(make([]byte, c.size), c.stream, c.window); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error about %q", err, c.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for kind := verbatimBlock; kind <= storedBlock; kind++ {
		f.Add(lzxtest.Encode(nil, sample(r, 300), minWindow, []block{{Kind: kind, Size: 101}, {Kind: alignedBlock, Size: 199}}, 1000*(kind%2)), uint16(300), uint8(0))
	}
	f.Add(lzxtest.Encode(nil, make([]byte, 40000), maxWindow, []block{{Kind: verbatimBlock, Size: 40000}}, 0), uint16(40000), uint8(6))
	f.Fuzz(func(t *testing.T, stream []byte, size uint16, shift uint8) {
		// Whatever decodes must not depend on what the buffer held.
		clean, dirty := make([]byte, size), bytes.Repeat([]byte{0xAA}, int(size))
		window := uint32(minWindow) << (shift % 7)
		if Decode(clean, stream, window) == nil && (Decode(dirty, stream, window) != nil || !bytes.Equal(clean, dirty)) {
			t.Fatal("the output depends on the buffer")
		}
	})
}
