package image_test

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/image/imagetest"
	"github.com/xeparity/xeparity/emu/testflags"
)

const page = 0x1000

// build makes an image whose pages are zeros, or one of a few texts.
func build(t rapid.TB, r *rand.Rand) *image.Image {
	data := make([]byte, (2+r.IntN(8))*page)
	for at := page; at < len(data); at += page {
		copy(data[at:], strings.Repeat("some code ", 100*r.IntN(4)))
	}
	base := uint32(0x90000000 + r.IntN(2)<<20)
	im, err := image.Build(image.Image{Base: base, Entry: base + page, Data: data, TitleID: uint32(r.IntN(2))})
	if err != nil {
		t.Fatal(err)
	}
	return im
}

func checkUpdates(t rapid.TB, base, target *image.Image) {
	before := bytes.Clone(base.Data)
	got, err := base.Update(imagetest.Update(base, target))
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got.Data, target.Data) || !bytes.Equal(got.Header, target.Header) || got.Base != target.Base || !bytes.Equal(base.Data, before) {
		t.Fatal("the result is not the target, or the base changed")
	}
}

func TestAnUpdateGivesItsTarget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		checkUpdates(t, build(t, r), build(t, r))
	})
}

// The two differ in size, header and key, and in nearly every byte.
func TestOutsideUpdateBetweenTitles(t *testing.T) {
	var images [2]*image.Image
	for i, name := range []string{"dolphin.xex", "Default.xex"} {
		file, err := os.ReadFile(testflags.Title(t, name))
		if err == nil {
			images[i], err = image.Parse(file)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	checkUpdates(t, images[0], images[1])
	checkUpdates(t, images[1], images[0])
}

// FuzzUpdate changes an update's header, and gives it any edits under a hash that
// fits. Whatever is accepted must be a sound executable.
func FuzzUpdate(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 1))
	base := build(f, r)
	xexp := imagetest.Update(base, base)
	header := xexp[:binary.BigEndian.Uint32(xexp[8:])]
	format := binary.BigEndian.Uint32(header[0x1C:])
	for _, edit := range []string{"\x00\x00\x11\x00\x00\x00\x10\x00\xFF\xFF\x00\x01", "\x00\x00\x00\x00\x00\x00\x10\x00\x00\x10\x00\x04abcd"} {
		f.Add(uint16(format+36+0x30), []byte{0, 0, 0x10, 0}, []byte(edit))
	}
	f.Fuzz(func(t *testing.T, at uint16, patch, edits []byte) {
		file, block := bytes.Clone(header), append(make([]byte, 24), edits...)
		sum := sha1.Sum(block)
		clear(file[format+4:][:2]) // not encrypted
		copy(file[format+12:], append(binary.BigEndian.AppendUint32(nil, uint32(len(block))), sum[:]...))
		copy(file[int(at)%len(file):], patch)
		updated, err := base.Update(append(file, block...))
		if err != nil {
			return
		}
		file, err = updated.Plain()
		if err == nil {
			_, err = image.Parse(file)
		}
		if err != nil {
			t.Error(err)
		}
	})
}
