package vfs

import (
	"bytes"
	"crypto/sha1"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu/vfs/vfstest"
)

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// openBytes reads an image that is one file.
func openBytes(image []byte) (*Medium, error) {
	m := &Medium{path: "absent/image"}
	return m, m.readImage(section(image))
}

func oneFileSVOD(layout vfstest.Layout) func([]vfstest.Node) []byte {
	return func(root []vfstest.Node) []byte {
		header, fragments := vfstest.SVOD(vfstest.Header{Magic: "LIVE"}, layout, root)
		return append(header, fragments[0]...)
	}
}

var writers = map[string]func([]vfstest.Node) []byte{
	"disc":      vfstest.Disc,
	"zar":       vfstest.ZArchive,
	"live":      func(root []vfstest.Node) []byte { return vfstest.STFS(vfstest.Header{Magic: "LIVE"}, root) },
	"con":       func(root []vfstest.Node) []byte { return vfstest.STFS(vfstest.Header{Magic: "CON "}, root) },
	"converted": oneFileSVOD(vfstest.Converted),
	"enhanced":  oneFileSVOD(vfstest.Enhanced),
	"trimmed":   oneFileSVOD(vfstest.Trimmed),
}

func noise(seed uint64, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data[:size-size/3]) // the rest compresses
	return data
}

func randomTree(r *rand.Rand, depth int) (nodes []vfstest.Node) {
	for i := range r.IntN(40 >> (2 * depth)) {
		n := vfstest.Node{Name: fmt.Sprintf("%02d%s", i, strings.Repeat("n", r.IntN(39)))}
		if depth < 2 && r.IntN(4) == 0 {
			n.Children = randomTree(r, depth+1)
		} else {
			n.Data = noise(r.Uint64(), r.IntN(1<<r.IntN(16)))
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// checkHolds compares a directory with what was written, reading each file in two pieces.
func checkHolds(t rapid.TB, dir *Node, want []vfstest.Node) {
	children, err := dir.Children()
	if err != nil || len(children) != len(want) {
		t.Fatalf("%s: %d entries, want %d: %v", dir.Path(), len(children), len(want), err)
	}
	for i, n := range children {
		got := make([]byte, n.Size())
		cut := len(got) / 3
		_, late := n.ReadAt(got[cut:], int64(cut))
		_, early := n.ReadAt(got[:cut], 0)
		if early != nil || late != nil || n.Name() != want[i].Name || n.IsDir() != (want[i].Data == nil) || !bytes.Equal(got, want[i].Data) {
			t.Fatalf("%s differs from %s: %v, %v", n.Path(), want[i].Name, early, late)
		}
		checkHolds(t, n, want[i].Children)
	}
}

func checkRoundTrip(t rapid.TB, form string, root []vfstest.Node) {
	m, err := openBytes(writers[form](root))
	if err != nil {
		t.Fatalf("%s: %v", form, err)
	}
	checkHolds(t, m.Root(), root)
}

func TestEveryFormHoldsWhatWasWritten(t *testing.T) {
	forms := []string{"disc", "zar", "live", "con", "converted", "enhanced", "trimmed"}
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		checkRoundTrip(t, forms[r.IntN(len(forms))], randomTree(r, 0))
	})
}

// With its file table, each of these fills, or passes, what one hash table covers.
func TestFilesThatCrossHashTables(t *testing.T) {
	for _, blocks := range []int{169, 170, 171, 600} {
		root := []vfstest.Node{{Name: "large", Data: noise(1, blocks*packageBlock)}}
		for form := range writers {
			checkRoundTrip(t, form, root)
		}
	}
	checkRoundTrip(t, "zar", []vfstest.Node{{Name: strings.Repeat("n", 200), Data: []byte("a name of two length bytes")}})
}

// sparse is zeros, but for a few pieces that no read leaves.
type sparse map[int64][]byte

func (s sparse) ReadAt(p []byte, off int64) (int, error) {
	clear(p)
	for at, piece := range s {
		if from, to := max(at, off), min(at+int64(len(piece)), off+int64(len(p))); from < to {
			copy(p[from-off:], piece[from-at:to-at])
		}
	}
	return len(p), nil
}

func TestAFileThatCrossesFragments(t *testing.T) {
	const fragmentSize, sectorsInEach, firstData = 0xA290000, 0x14388, 0x2000
	disc := sampleDisc()
	putRecord(disc, subSector, 0, 0, 0, sectorsInEach-1, sectorSize+3, 0x20, "a.bin")
	root, err := readSVOD(svod{
		io.NewSectionReader(sparse{firstData: disc, fragmentSize - 3: []byte("end")}, 0, fragmentSize),
		section(append(make([]byte, firstData), "new"...)),
	}, make([]byte, packageFixedSize))
	if err != nil {
		t.Fatal(err)
	}
	if data, err := readFile(&Medium{root: root}, "media/a.bin"); !bytes.HasSuffix(data, []byte("\x00endnew")) {
		t.Errorf("got %q, %v", bytes.Trim(data, "\x00"), err)
	}
}

var smallTree = []vfstest.Node{
	{Name: "dir", Children: []vfstest.Node{{Name: "two", Data: noise(2, packageBlock+1)}}},
	{Name: "one", Data: []byte("1")},
}

func TestBadPackages(t *testing.T) {
	// The blocks are those of "two", that of "one", and the file table.
	const hashes, table = 0xB000, 0xF000
	patched := func(form string, at int, patch string) []byte {
		image := writers[form](smallTree)
		if form == "live" {
			clear(image[hashes+3*hashEntrySize:][:20]) // so that the file table may change
		}
		copy(image[(at+len(image))%len(image):], patch)
		return image
	}
	var deep []vfstest.Node
	for range MaxDepth {
		deep = []vfstest.Node{{Name: "d", Children: deep}}
	}
	const zarTree = -footerSize - 4*archiveEntrySize
	for _, c := range []struct {
		image []byte
		want  string
	}{
		{[]byte("LIVE"), "do not hold a package's header"},
		{patched("live", packageVolumeType, "\x00\x00\x00\x02"), "unknown volume type 2"},
		{patched("live", packageVolume+stfsTableBlocks, "\xFF\xFF"), "more than 1048576 entries"},
		{patched("live", hashes+21, "\x00\x00\x00"), "`\\dir\\two` loop"},
		{patched("live", hashes+21, "\xFF\xFF\xFF"), "`\\dir\\two` end 1 bytes early"},
		{patched("live", hashes+21, "\x00\x01\x00"), "truncated: `\\dir\\two`"},
		{patched("live", table+fileParent, "\x00\x00"), "cannot be reached"},
		{patched("live", table, "../"), `"../" is not a file name`},
		{writers["live"](deep), "nest more than 128 deep"},
		{patched("con", 0xB000, "!"), "does not match its hash"}, // in the current copy of the hash table
		{patched("converted", packageFragments, "\x00\x01\x00\x00"), "over the limit of 256"},
		{patched("converted", packageVolume+svodFeatures, "\x40"), "holds no XDVDFS volume"},
		{patched("enhanced", packageVolume+svodFirstBlock, "\xFF"), "starts before the image"},
		{writers["zar"](deep), "nest more than 128 deep"},
		{append([]byte{0}, writers["zar"](smallTree)...), "but its footer says"},
		{patched("zar", -footerSize+archiveNames*sectionSize, "\xFF"), "lies outside it"},
		{patched("zar", zarTree, "\xFF"), "no root directory"},
		{patched("zar", zarTree+archiveEntrySize+7, "\x01"), "`\\dir\\`: it loops"},
		{patched("zar", zarTree+archiveEntrySize+11, "\x09"), "`\\dir\\`: it is truncated"},
		{patched("zar", zarTree+2*archiveEntrySize+1, "\x01"), `"" is not a file name`},
		{patched("zar", zarTree+2*archiveEntrySize+12, "\x01"), "truncated: `\\one`"},
	} {
		m, err := openBytes(c.image)
		if err == nil {
			_, err = readFile(m, "dir/two")
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

// Every block that is read is checked against the hash that the package's writer gave it.
func TestOutsidePackagesRead(t *testing.T) {
	dir := os.Getenv("XEPARITY_PACKAGES")
	if dir == "" {
		t.Skip("set XEPARITY_PACKAGES to a folder of real packages")
	}
	listing, err := os.ReadDir(dir)
	if err != nil || len(listing) == 0 {
		t.Fatalf("no package in %s: %v", dir, err)
	}
	for _, item := range listing {
		if item.IsDir() {
			continue
		}
		m := mustOpen(t, Open, filepath.Join(dir, item.Name()))
		files, err := m.Files()
		if err == nil {
			err = Extract(t.Context(), t.TempDir(), files, nil)
		}
		if err != nil || len(files) == 0 {
			t.Errorf("%s: %d files: %v", item.Name(), len(files), err)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	root := []vfstest.Node{{Name: "large", Data: noise(1, 32<<20)}}
	for _, form := range []string{"disc", "live", "enhanced", "zar"} {
		m, err := openBytes(writers[form](root))
		b.Run(form, func(b *testing.B) {
			b.SetBytes(int64(len(root[0].Data)))
			for err == nil && b.Loop() {
				_, err = readFile(m, "large")
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}

// FuzzImage overwrites a part of an image of each form. What still opens must
// list, and read or fail, without a panic, and name nothing outside itself.
func FuzzImage(f *testing.F) {
	var images [][]byte
	for i, form := range []string{"live", "con", "enhanced", "trimmed", "zar"} {
		image := writers[form](smallTree)
		if form != "zar" {
			unhash(image)
		}
		images = append(images, image)
		for _, at := range []int{packageHeaderSize, packageVolume, 0xB000, 0xD000, len(image) - packageBlock, len(image) - sectorSize, len(image) - 200} {
			f.Add(uint8(i), uint32(at), []byte{1}, uint16(0))
		}
	}
	f.Fuzz(func(t *testing.T, form uint8, at uint32, patch []byte, cut uint16) {
		image := bytes.Clone(images[int(form)%len(images)])
		copy(image[int(at)%len(image):], patch)
		m, err := openBytes(image[:len(image)-int(cut)%len(image)])
		if err != nil {
			return
		}
		files, _ := m.Files()
		for _, file := range files {
			if strings.Contains("/"+file.Path+"/", "/../") || strings.Contains(file.Path, `\`) {
				t.Errorf("it names %q", file.Path)
			}
			if file.Data != nil {
				_, _ = io.Copy(io.Discard, io.NewSectionReader(file.Data, 0, file.Size))
			}
		}
	})
}

// unhash blanks a package's hashes, or they would stop most changes from reaching the parsers.
func unhash(image []byte) {
	for at := svodHeaderSize; at+packageBlock <= len(image); at += packageBlock {
		sum := sha1.Sum(image[at:][:packageBlock])
		for i := bytes.Index(image, sum[:]); i >= 0; i = bytes.Index(image, sum[:]) {
			clear(image[i:][:sha1.Size])
		}
	}
}
