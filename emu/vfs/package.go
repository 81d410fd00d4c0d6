package vfs

import (
	"bytes"
	"crypto/sha1"
	"fmt"
	"io"
	"slices"
)

// Package is what the header of an STFS or SVOD package says of its content.
type Package struct {
	Type, TitleID uint32
	// Licence has a bit for each licence that the package grants.
	Licence uint32
	// DisplayName is in UTF-16, in the first language that has one.
	DisplayName [128]uint16
	Thumbnail   []byte
}

// The package header.
const (
	packageLicences      = 0x22C
	packageHeaderSize    = 0x340
	packageType          = 0x344
	packageTitleID       = 0x360
	packageVolume        = 0x379
	packageFragments     = 0x39D
	packageVolumeType    = 0x3A9
	packageDisplayNames  = 0x411
	packageThumbnailSize = 0x1712
	packageThumbnail     = 0x171A
	packageFixedSize     = 0x971A

	licences     = 16
	licenceSize  = 16 // whose it is, its bits, and flags that are 0 if it is unused
	languages    = 9
	maxThumbnail = 0x4000

	// packageBlock is the unit that both kinds of volume hash.
	packageBlock = 0x1000
)

func isPackage(file *io.SectionReader) bool {
	magic, _ := readPart(file, "", 0, 4)
	return slices.Contains([]string{"CON ", "LIVE", "PIRS"}, string(magic))
}

func (m *Medium) readPackage(file *io.SectionReader) error {
	header, err := readPart(file, "a package's header", 0, packageFixedSize)
	if err != nil {
		return err
	}
	m.Package = describePackage(header)
	const stfsVolume, svodVolume = 0, 1
	switch kind := be.Uint32(header[packageVolumeType:]); kind {
	case stfsVolume:
		m.Format = STFS
		m.root, err = readSTFS(file, header)
	case svodVolume:
		var fragments []*io.SectionReader
		m.Format = SVOD
		fragments, err = m.openFragments(file, be.Uint32(header[packageFragments:]))
		if err == nil {
			m.root, err = readSVOD(fragments, header)
		}
	default:
		err = fmt.Errorf("the package has the unknown volume type %d", kind)
	}
	return err
}

func describePackage(header []byte) *Package {
	p := &Package{Type: be.Uint32(header[packageType:]), TitleID: be.Uint32(header[packageTitleID:])}
	for licence := range slices.Chunk(header[packageLicences:][:licences*licenceSize], licenceSize) {
		if be.Uint32(licence[12:]) != 0 {
			p.Licence |= be.Uint32(licence[8:])
		}
	}
	for language := 0; language < languages && p.DisplayName[0] == 0; language++ {
		for i := range p.DisplayName {
			p.DisplayName[i] = be.Uint16(header[packageDisplayNames+2*(language*len(p.DisplayName)+i):])
		}
	}
	p.Thumbnail = bytes.Clone(header[packageThumbnail:][:min(be.Uint32(header[packageThumbnailSize:]), maxThumbnail)])
	return p
}

// checkBlock compares a block with its hash, unless the writer left that blank.
// Only the first stored bytes are in the file, and a writer may have hashed either length.
func checkBlock(block []byte, stored int, hash []byte) bool {
	want := [sha1.Size]byte(hash)
	return want == [sha1.Size]byte{} || want == sha1.Sum(block) || want == sha1.Sum(block[:stored])
}

func uint24(b []byte) int64 { return int64(b[0]) | int64(b[1])<<8 | int64(b[2])<<16 }
