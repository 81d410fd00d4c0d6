package vfs

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// MaxFragments is the most data files that an SVOD package may have. A full disc needs 52.
const MaxFragments = 256

// The volume descriptor, from packageVolume.
const (
	svodFeatures   = 0x18
	svodFirstBlock = 0x1C // the blocks of the disc before it are left out

	// svodEnhanced puts the disc's volume descriptor in a block of its own, before the first.
	svodEnhanced = 0x40
)

// A fragment is a block of hashes, then groups. A group is a block of hashes, then the blocks that it covers.
const (
	groupBlocks    = 204
	groupSize      = (1 + groupBlocks) * packageBlock
	fragmentGroups = 203
	fragmentData   = fragmentGroups * groupBlocks * packageBlock

	// svodRun is how many blocks are read at once. It divides a group.
	svodRun = 12
	// svodHeaderSize is what comes before the data when a package is one file.
	svodHeaderSize = 0xB000
)

// openFragments opens the files in the folder NAME.data, in order.
func (m *Medium) openFragments(header *io.SectionReader, count uint32) ([]*io.SectionReader, error) {
	if count > MaxFragments {
		return nil, fmt.Errorf("its %d data files are over the limit of %d", count, MaxFragments)
	}
	dir := m.path + ".data"
	listing, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) && count <= 1 && header.Size() > svodHeaderSize {
		return []*io.SectionReader{header}, nil
	} else if err != nil {
		return nil, fmt.Errorf("a Games on Demand package needs its data folder: %w", err)
	}
	listing = slices.DeleteFunc(listing, func(item fs.DirEntry) bool { return !strings.HasPrefix(Fold(item.Name()), "DATA") })
	if len(listing) != int(count) || count == 0 {
		return nil, fmt.Errorf("the package has %d data files, but %s holds %d", count, dir, len(listing))
	}
	fragments := make([]*io.SectionReader, count)
	for i, item := range listing {
		fragments[i], err = m.openFile(filepath.Join(dir, item.Name()))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", item.Name(), err)
		}
		if size := fragments[i].Size(); i < len(listing)-1 && dataSize(size) < fragmentData {
			return nil, fmt.Errorf("the image is truncated: %s has only %d bytes", item.Name(), size)
		}
	}
	return fragments, nil
}

// dataSize is what a fragment holds besides hashes.
func dataSize(fragmentSize int64) int64 {
	groups := max(fragmentSize-packageBlock, 0)
	return min(groups/groupSize*groupBlocks*packageBlock+max(groups%groupSize-packageBlock, 0), fragmentData)
}

// svod is the fragments of a disc's game partition, with hashes between its blocks.
type svod []*io.SectionReader

func readSVOD(fragments svod, header []byte) (*entry, error) {
	if isPackage(fragments[0]) {
		fragments[0] = io.NewSectionReader(fragments[0], svodHeaderSize, max(fragments[0].Size()-svodHeaderSize, 0))
	}
	last := len(fragments) - 1
	size := int64(last)*fragmentData + dataSize(fragments[last].Size())
	data := &blockReader{blockSize: svodRun * packageBlock, load: fragments.load}

	volume := header[packageVolume:]
	partition := -uint24(volume[svodFirstBlock:]) * packageBlock
	// Converters keep the sectors before the volume descriptor, and the store's packages do not.
	places := []int64{volumeSector * sectorSize, 0}
	if volume[svodFeatures]&svodEnhanced != 0 {
		partition, places = partition+packageBlock, places[1:]
	}
	for _, at := range places {
		root, err := readVolume(data, size, partition, at)
		if root != nil || err != nil {
			return root, err
		}
	}
	return nil, errors.New("the package's data holds no XDVDFS volume")
}

func (s svod) load(run int64, data []byte) error {
	first := run * svodRun
	group, inGroup := first/groupBlocks, first%groupBlocks
	fragment := s[group/fragmentGroups]
	table := packageBlock + group%fragmentGroups*groupSize
	hashes, err := readPart(fragment, "a hash table", table+inGroup*sha1.Size, svodRun*sha1.Size)
	if err != nil {
		return err
	}
	offset := table + (1+inGroup)*packageBlock
	stored := int(min(int64(len(data)), fragment.Size()-offset))
	if _, err := fragment.ReadAt(data[:stored], offset); err != nil {
		return err
	}
	for at := 0; at < stored; at, hashes = at+packageBlock, hashes[sha1.Size:] {
		if !checkBlock(data[at:at+packageBlock], min(stored-at, packageBlock), hashes[:sha1.Size]) {
			return fmt.Errorf("the block at %#x of the package's data file %d does not match its hash", offset+int64(at), group/fragmentGroups)
		}
	}
	return nil
}
