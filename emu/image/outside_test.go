package image

import (
	"crypto/sha256"
	"fmt"
	"os"
	"testing"

	"github.com/xeparity/xeparity/emu/testflags"
)

// The hashes come from an independent decoder.
var titles = []struct {
	file, compression string
	entry, size       uint32
	sha256            string
}{
	{"dolphin.xex", "basic", 0x82087D28, 0x290000, "5f07a9b5da95df6acfae83c0bad86e72382381cf00c053f9153b46f4f6260682"},
	{"Default.xex", "lzx", 0x8208D2F0, 0x300000, "c86bb56c3bfed393fec07b995adfdd88c977c3eab5f78db703d396733ab38d4e"},
	{"hiddriver.xex", "lzx", 0x90B04860, 0xD000, "fbf6481d5e5778f6cf4dcbac9a0dcf75d10e23e83ed83ad1cce03f228c46df72"},
	{"Original Xbox Dashboard.xex", "basic", 0x82013168, 0x60000, "2df46b179646987cff2c7d18c3c190400306cc45c37cb6f8dfa3fa660e836e7e"},
}

func TestOutsideTitlesDecode(t *testing.T) {
	for _, want := range titles {
		im, err := Parse(must(os.ReadFile(testflags.Title(t, want.file))))
		if err != nil {
			t.Fatalf("%s: %v", want.file, err)
		}
		if im.Packaging.HeaderEdited {
			t.Errorf("%s: the header does not match its hash", want.file)
		}
		got := want
		got.compression, got.entry, got.size = im.Packaging.Compression, im.Entry, uint32(len(im.Data))
		got.sha256 = fmt.Sprintf("%x", sha256.Sum256(im.Data))
		if got != want {
			t.Errorf("got %x\nwant %x", got, want)
		}
	}
}

func BenchmarkOutsideParse(b *testing.B) {
	for _, title := range titles {
		b.Run(title.file, func(b *testing.B) {
			file := must(os.ReadFile(testflags.Title(b, title.file)))
			b.SetBytes(int64(title.size))
			for b.Loop() {
				if _, err := Parse(file); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
