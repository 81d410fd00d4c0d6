package image

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const (
	testBase = 0x90000000 // small pages keep the files small
	testText = testBase + HeadersSize
)

// layout uses every part of an Image. Its data has a page of zeros inside and one at the end.
func layout(base uint32) Image {
	page := PageSize(base)
	text, data := base+HeadersSize, base+3*page
	im := Image{
		Base: base, Entry: text + 8, Data: make([]byte, 5*page),
		Segments: []Segment{{data, 2 * page, true}},
		Sections: []Section{{".text", text, 0x100, true}, {".data", data, 0x20, false}},
		Symbols:  []Symbol{{"main", text + 8, 8}, {"counter", data, 0}},
		Lines:    []Line{{text + 8, 8, "main.s", 3}},
		Imports: []Import{
			{"xam.xex", 1, text + 0x80, text + 0x40}, {"xboxkrnl.exe", 0xAD, text + 0x84, 0}, {"xboxkrnl.exe", 3, text + 0x88, text + 0x50},
		},
		Exports:   []Export{{2, "zeta", text}, {3, "", text + 4}, {7, "alpha", data}},
		TLS:       TLS{64, data, 16, 8},
		Resources: []Section{{"4D5307E6", data + 16, 16, false}},
		Functions: Section{".pdata", text + 0x90, 8, false},
		IsDLL:     true, StackSize: 0x20000, WorkspaceSize: 0x40000, TitleID: 0x4D5307E6, SystemFlags: 0x21,
	}
	copy(im.Bytes(text+0x90, 8), words(text+0x20, 0x40000403))
	copy(im.Bytes(data, 32), "not a page of zeros")
	return im
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestBuildKeepsWhatItIsGiven(t *testing.T) {
	for _, base := range []uint32{0x82000000, testBase} {
		want, got := layout(base), must(Build(layout(base)))
		page := PageSize(base)
		want.Format, want.Data, want.Header, want.Packaging = XEX, got.Data, got.Header, got.Packaging
		want.Segments = []Segment{{base, 3 * page, false}, {base + 3*page, 2 * page, true}, {base + 5*page, page, false}}
		want.Sections = append(want.Sections, Section{".edata", base + 5*page, got.Sections[2].Size, false})
		if !reflect.DeepEqual(got, &want) {
			got.Data, got.Header, want.Data, want.Header = nil, nil, nil, nil
			t.Fatalf("got  %+v\nwant %+v", got, want)
		}
		if again := must(Parse(must(got.Encode()))); !reflect.DeepEqual(again, got) {
			t.Errorf("at %#x the file does not parse to the image that it was written from", base)
		}
	}
}

// repack stores a built image in another form, with the file format's sizes as plain numbers.
func repack(im *Image, compression uint32, master *masterKey) []byte {
	h := must(readHeader(bytes.Clone(im.Header)))
	var params, stored []byte
	switch compression {
	case compressNone:
		stored = bytes.Clone(im.Data)
	case compressBasic:
		params = h.optional[keyFileFormat][8:]
		stored, _, _ = bytes.Cut(must(im.Encode())[len(im.Header):], []byte(trailerMagic))
	case compressLZX:
		params, stored = storeLZX(im.Data)
	}
	security := slices.Concat(h.security, h.descriptors)
	if master != nil {
		key := []byte("the file's key..")
		newCipher(master.key[:]).Encrypt(security[0x150:], key)
		cipher.NewCBCEncrypter(newCipher(key), make([]byte, aes.BlockSize)).CryptBlocks(stored, stored)
		compression |= 1 << 16
	}
	optional := maps.Clone(h.optional)
	optional[keyFileFormat] = sized(append(words(0, compression), params...))
	h = must(readHeader(im.joinHeader(security, optional)))
	h.sign(im.Data)
	return slices.Concat(h.raw, stored)
}

// storeLZX wraps data in one stored LZX block, cut into a chain of blocks of two pieces each.
func storeLZX(data []byte) (params, stored []byte) {
	head := uint32(3<<28 | len(data)<<4)
	stream := slices.Concat(le.AppendUint32(nil, head<<16|head>>16), make([]byte, 12), data)
	link := make([]byte, 24)
	for _, part := range slices.Backward(slices.Collect(slices.Chunk(stream, 10000))) {
		block := link
		for piece := range slices.Chunk(part, 5001) {
			block = append(be.AppendUint16(block, uint16(len(piece))), piece...)
		}
		block = append(block, make([]byte, 18-(len(block)+2)%16)...)
		link, stored = append(words(uint32(len(block))), sha1Of(block)...), append(block, stored...)
	}
	return append(words(0x8000), link...), stored
}

// forms returns the test image under each key and compression, by their names.
func forms() (*Image, map[[2]string][]byte) {
	im, files := must(Build(layout(testBase))), map[[2]string][]byte{}
	for compression, name := range []string{"none", "basic", "lzx"} {
		files[[2]string{"none", name}] = repack(im, uint32(compression), nil)
		for _, master := range masterKeys {
			files[[2]string{master.name, name}] = repack(im, uint32(compression), &master)
		}
	}
	return im, files
}

func TestEveryKeyAndCompression(t *testing.T) {
	want, files := forms()
	for form, file := range files {
		got, err := Parse(file)
		if err != nil {
			t.Fatalf("%v: %v", form, err)
		}
		if p := got.Packaging; form != [2]string{p.Encryption, p.Compression} || !bytes.Equal(got.Data, want.Data) {
			t.Errorf("%v: read as %+v, or to other data", form, p)
		}
	}
}

// The payload is read in shares, and a basic block need not end where the cipher's does.
func TestAnyPartOfAPayloadDecrypts(t *testing.T) {
	plain := make([]byte, 3*shareSize)
	for i := range plain {
		plain[i] = byte(i + i>>8)
	}
	p, stored := payload{cipher: newCipher([]byte("the file's key.."))}, make([]byte, len(plain))
	cipher.NewCBCEncrypter(p.cipher, make([]byte, aes.BlockSize)).CryptBlocks(stored, plain)
	p.stored = io.NewSectionReader(bytes.NewReader(stored), 0, int64(len(stored)))
	for _, c := range [][2]int{{0, 5}, {5, 16}, {16, 7}, {23, 9}, {48, 32}, {0, len(plain)}, {7, len(plain) - 7}} {
		got := make([]byte, c[1])
		if err := p.readAll([]stretch{{got, int64(c[0])}}); err != nil || !bytes.Equal(got, plain[c[0]:][:c[1]]) {
			t.Errorf("%d bytes from %d differ: %v", c[1], c[0], err)
		}
	}
}

func TestDamageNeverPasses(t *testing.T) {
	want, files := forms()
	for form, file := range files {
		for at := len(xexMagic); at < len(file); at += 1 + at/16 {
			flipped := bytes.Clone(file)
			flipped[at] ^= 0x10
			for kind, bad := range map[string][]byte{"truncated": file[:at], "XEX": flipped} {
				im, err := Parse(bad)
				if err != nil && !strings.Contains(err.Error(), kind) && !strings.Contains(err.Error(), "limit") {
					t.Errorf("%v, at %#x: %q does not say %q", form, at, err, kind)
				}
				if err == nil && (!bytes.Equal(im.Data, want.Data) || im.Entry != want.Entry || im.Base != want.Base ||
					!slices.Equal(im.Imports, want.Imports) && !im.Packaging.HeaderEdited) {
					t.Errorf("%v, at %#x: damage changed the program, with no error", form, at)
				}
			}
		}
	}
}

// edited is the test image's file after a change, with hashes to match.
func edited(edit func(h *header, data []byte)) []byte {
	im := must(Build(layout(testBase)))
	file := repack(im, compressNone, nil)
	h := must(readHeader(file))
	edit(h, file[len(h.raw):])
	h.sign(file[len(h.raw):])
	return file
}

func TestAnEditedHeaderMustStillAgreeWithTheImage(t *testing.T) {
	for key, loads := range map[uint32]bool{keyStackSize: true, keyEntryPoint: false, keyImports: false} {
		file := must(must(Build(layout(testBase))).Encode())
		field := must(readHeader(file)).optional[key]
		field[len(field)-1] ^= 4
		if im, err := Parse(file); (err == nil) != loads || loads && !im.Packaging.HeaderEdited {
			t.Errorf("after a change to header %#x: %v", key, err)
		}
	}
}

func TestThePEHeadersBaseIsIgnored(t *testing.T) {
	im := must(Parse(edited(func(_ *header, data []byte) { le.PutUint32(optionalPEHeader(data)[0x1C:], 0x400000) })))
	if im.Base != testBase || im.Sections[0].Addr != testText || im.Functions.Addr != testText+0x90 {
		t.Errorf("base %#x, sections %+v, functions %+v", im.Base, im.Sections, im.Functions)
	}
}

func TestModuleNamesArePaddedToWords(t *testing.T) {
	l := layout(testBase)
	l.Imports = []Import{{"xboxkrnl.exe", 3, testText, 0}, {"xam.xex", 1, testText + 4, 0}}
	im := must(Parse(must(must(Build(l)).Encode())))
	if !bytes.Contains(im.Header, []byte("xboxkrnl.exe\x00\x00\x00\x00xam.xex\x00")) || !slices.Equal(im.Imports, l.Imports) {
		t.Errorf("the second name is not at offset 16, or was misread: %+v", im.Imports)
	}
}

func TestLyingHeadersAreRefused(t *testing.T) {
	put := func(key uint32, at int, v uint32) func(*header, []byte) {
		return func(h *header, _ []byte) { be.PutUint32(h.optional[key][at:], v) }
	}
	for want, edit := range map[string]func(h *header, data []byte){
		"title update":          func(h *header, _ []byte) { h.raw[7] |= 0x40 },
		"do not fit":            func(h *header, _ []byte) { be.PutUint32(h.raw[hdrCount:], 1<<30) },
		"not that of its":       func(h *header, _ []byte) { be.PutUint32(h.security[secImageSize:], 1<<31) },
		"end of the address":    put(keyBaseAddress, 0, 0xFFFFF000),
		"entry point":           put(keyEntryPoint, 0, 0x1000),
		"compression type 3":    put(keyFileFormat, 4, 3),
		"encryption type 2":     put(keyFileFormat, 4, 2<<16),
		"neither the retail":    put(keyFileFormat, 4, 1<<16),
		"thread storage":        put(keyTLS, 12, 17),
		"bytes of storage":      put(keyTLS, 0, 1<<30),
		`resource "4D5307E6"`:   put(keyResources, 16, 1<<31),
		"imported modules":      put(keyImports, 4, 1<<20),
		"names no module":       put(keyImports, 8, 1),
		"exported names":        put(keyExportsByName, 0, 1<<31),
		"export table":          func(h *header, _ []byte) { be.PutUint32(h.security[secExportTable:], 4) },
		"no import record":      func(_ *header, data []byte) { data[HeadersSize+0x80] = 9 },
		"no PE header":          func(_ *header, data []byte) { le.PutUint32(data[dosPEOffset:], 1<<32-4) },
		"not the Xbox 360":      func(_ *header, data []byte) { le.PutUint16(data[dosSize+peMachine:], 0x14C) },
		"section table":         func(_ *header, data []byte) { le.PutUint16(data[dosSize+peSectionCount:], 0xFFFF) },
		"over the limit of 256": func(h *header, _ []byte) { growTo(h, 2*MaxSize) },
	} {
		if _, err := Parse(edited(edit)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %q", err, want)
		}
	}
}

// growTo makes the header claim a larger image, in large pages, with the same descriptors.
func growTo(h *header, size uint32) {
	be.PutUint32(h.security[secImageSize:], size)
	others := uint32(len(h.descriptors)/descriptorSize - 1)
	be.PutUint32(h.descriptors, (size/largePage-others)<<pageKindBits|pageCode)
	h.descriptors = nil // there are no such pages to hash
}

func TestCanonicalizeHidesOnlyImportRecords(t *testing.T) {
	im := must(Build(layout(testBase)))
	patched := bytes.Repeat([]byte{0xFF}, len(im.Data))
	want := bytes.Clone(patched)
	clear(want[HeadersSize+0x40:][:2*16])
	clear(want[HeadersSize+0x80:][:3*4])
	if !bytes.Equal(im.Canonicalize(patched), want) || bytes.Contains(patched, []byte{0}) {
		t.Error("other bytes than those of two thunks and three slots changed")
	}
}

func FuzzParse(f *testing.F) {
	small := must(Build(Image{Base: testBase, Entry: testText, Data: make([]byte, 2*smallPage), Symbols: []Symbol{{"a", testText, 4}}}))
	f.Add(must(small.Encode()))
	f.Add(repack(small, compressLZX, nil))
	f.Add(repack(must(Build(layout(testBase))), compressBasic, &masterKeys[1]))
	f.Add(testELF())
	f.Fuzz(func(t *testing.T, file []byte) {
		if im, err := Parse(file); err == nil {
			checkSound(t, im)
		}
	})
}

// FuzzDescribe reaches the PE, import and export readers, which FuzzParse's
// changes seldom do: the page hashes stop them first.
func FuzzDescribe(f *testing.F) {
	im := must(Build(layout(testBase)))
	const exports = 5 * smallPage
	f.Add(bytes.TrimRight(im.Header, "\x00"), im.Data[:0x200], im.Data[HeadersSize:][:0x100], im.Data[exports:][:0x100])
	f.Fuzz(func(t *testing.T, header, pe, text, tables []byte) {
		h, err := readHeader(append(bytes.Clone(header), zeroPage[:]...))
		if err != nil || int(h.size) != len(im.Data) {
			return
		}
		data := make([]byte, h.size)
		copy(data, pe)
		copy(data[HeadersSize:], text)
		copy(data[exports:], tables)
		if im, err := describe(h, &payload{}, data); err == nil && im.checkHeader(h) == nil {
			checkSound(t, im)
		}
	})
}

// checkSound holds an image to what its users rely on.
func checkSound(t *testing.T, im *Image) {
	for _, s := range append(im.Sections, im.Resources...) {
		if s.Size != 0 && im.Bytes(s.Addr, s.Size) == nil {
			t.Errorf("%+v is outside the image", s)
		}
	}
	for _, s := range im.Segments {
		if im.Bytes(s.Addr, s.Size) == nil || (s.Addr|s.Size)%smallPage != 0 {
			t.Errorf("%+v is not whole pages of the image", s)
		}
	}
	for _, imp := range im.Imports {
		if imp.Slot != 0 && im.Bytes(imp.Slot, SlotSize) == nil || imp.Thunk != 0 && im.Bytes(imp.Thunk, ThunkSize) == nil {
			t.Errorf("%+v is outside the image", imp)
		}
	}
	if _, named := im.Names().At(im.Entry); im.Entry != 0 && !named {
		t.Errorf("the entry point %#x has no name", im.Entry)
	}
}
