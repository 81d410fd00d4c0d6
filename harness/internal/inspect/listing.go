package inspect

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/functions"
	"github.com/xeparity/xeparity/harness/internal/term"
)

const wordSize = 4

// Listing disassembles parts of an image.
type Listing struct {
	im      *image.Image
	names   *image.Names
	imports map[uint32]image.Import // by thunk
}

// NewListing takes the image's names as they are now.
func NewListing(im *image.Image) *Listing {
	l := &Listing{im, functions.Names(im), map[uint32]image.Import{}}
	for _, imp := range im.Imports {
		if imp.Thunk != 0 {
			l.imports[imp.Thunk] = imp
		}
	}
	return l
}

// From returns what follows a name or a hex address, up to the end of its symbol,
// or up to the next if none covers it, or to the end of the image if whole is set.
func (l *Listing) From(where string, whole bool) (image.Section, error) {
	addr, err := l.names.Resolve(where)
	if err != nil {
		return image.Section{}, err
	}
	if addr%wordSize != 0 || l.im.Bytes(addr, wordSize) == nil {
		return image.Section{}, fmt.Errorf("0x%08X is not the address of a word in the image", addr)
	}
	end := l.im.Base + uint32(len(l.im.Data))
	if s, ok := l.names.At(addr); ok && !whole {
		end = addr + min(end-addr, s.Size-(addr-s.Addr))
	} else if i := slices.IndexFunc(l.names.All(), func(s image.Symbol) bool { return s.Addr > addr }); i >= 0 && !whole {
		end = l.names.All()[i].Addr
	}
	return image.Section{Addr: addr, Size: end - addr}, nil
}

// Write lists the ranges, and stops after limit words unless that is 0.
func (l *Listing) Write(ctx context.Context, w io.Writer, ranges []image.Section, limit uint64) error {
	out := bufio.NewWriterSize(w, 1<<16)
	var written uint64
	for _, r := range ranges {
		code := l.im.Bytes(r.Addr, r.Size)
		for addr := r.Addr; len(code) >= wordSize && (limit == 0 || written < limit); addr += wordSize {
			if err := ctx.Err(); err != nil {
				return err
			}
			if s, ok := l.names.At(addr); ok && (s.Addr == addr || addr == r.Addr) {
				if written > 0 {
					fmt.Fprintln(out)
				}
				fmt.Fprintf(out, "%s:\n", l.name(addr))
			}
			word := binary.BigEndian.Uint32(code)
			fmt.Fprintf(out, "  %08X  %08X  %s\n", addr, word, l.text(ppc.Word(word), addr))
			code, written = code[wordSize:], written+1
		}
	}
	return out.Flush()
}

func (l *Listing) text(word ppc.Word, addr uint32) string {
	// Until the loader patches a thunk, its first two words are not instructions.
	for _, thunk := range []uint32{addr, addr - wordSize} {
		if imp, ok := l.imports[thunk]; ok {
			return fmt.Sprintf(".long 0x%08X # %s, ordinal %d", uint32(word), term.Plain(imp.Module), imp.Ordinal)
		}
	}
	return ppc.DisassembleNamed(word, addr, l.name)
}

func (l *Listing) name(addr uint32) string { return term.Plain(l.names.Describe(addr)) }
