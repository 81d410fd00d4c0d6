package image

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// readAt fills plain from an offset of the payload, which is one CBC stream and must hold that much.
func (p *payload) readAt(plain []byte, offset int64) error {
	_, err := io.ReadFull(io.NewSectionReader(p.stored, offset, int64(len(plain))), plain)
	if err != nil || p.cipher == nil || len(plain) == 0 {
		return err
	}
	// A block's plain form needs only itself and the block before.
	var iv [aes.BlockSize]byte
	skew, end := offset%aes.BlockSize, offset+int64(len(plain))
	blocks := plain
	if skew != 0 || end%aes.BlockSize != 0 {
		blocks = make([]byte, alignUp(int(skew)+len(plain), aes.BlockSize))
		_, _ = p.stored.ReadAt(blocks, offset-skew) // a last block that is cut short fails its hash
	}
	if offset >= aes.BlockSize {
		_, err = p.stored.ReadAt(iv[:], offset-skew-aes.BlockSize)
	}
	cipher.NewCBCDecrypter(p.cipher, iv[:]).CryptBlocks(blocks, blocks)
	if len(blocks) != len(plain) {
		copy(plain, blocks[skew:])
	}
	return err
}

// readFrom returns the rest of the payload from an offset.
func (p *payload) readFrom(offset int64) ([]byte, error) {
	plain := make([]byte, p.stored.Size()-offset)
	return plain, p.readAll([]stretch{{plain, offset}})
}

// stretch is a part of the payload, and where it goes.
type stretch struct {
	plain  []byte
	offset int64
}

// readAll fills the stretches, in shares for the host's processors.
func (p *payload) readAll(stretches []stretch) error {
	var shares []stretch
	var size int
	for _, s := range stretches {
		for share := range slices.Chunk(s.plain, shareSize) {
			shares, s.offset, size = append(shares, stretch{share, s.offset}), s.offset+int64(len(share)), size+len(share)
		}
	}
	return inParallel(shares, size, func(s stretch) error { return p.readAt(s.plain, s.offset) })
}

// shareSize is how many bytes are worth another processor's while.
const shareSize = 256 << 10

// inParallel does jobs that cover size bytes in all, and returns the error of the first that fails.
func inParallel[Job any](jobs []Job, size int, do func(Job) error) error {
	errs := make([]error, len(jobs))
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < len(jobs); i = int(next.Add(1)) - 1 {
			errs[i] = do(jobs[i])
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), size/shareSize) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	return cmp.Or(errs...)
}
