package mem_test

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/xeparity/xeparity/emu/mem"
	_ "github.com/xeparity/xeparity/emu/testflags"
)

func newSpace(t interface {
	Fatal(...any)
	Cleanup(func())
}) *mem.Space {
	s, err := mem.New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func mustMap(t *testing.T, s *mem.Space, addr, size uint32) {
	t.Helper()
	if err := s.Map(addr, size, mem.ReadWrite); err != nil {
		t.Fatal(err)
	}
}

func TestMirrorsShareBytesAndProtection(t *testing.T) {
	for _, addrs := range [][]uint32{
		{0x82000000, 0x92000000},
		{0xA0005000, 0xC0005000, 0xE0004000, 0x7F005000},
	} {
		s := newSpace(t)
		mustMap(t, s, addrs[0], mem.PageSize)
		for _, from := range addrs {
			s.Store(from+8, 4, uint64(from))
			for _, to := range addrs {
				if got, ok := s.Load(to+8, 4); !ok || got != uint64(from) {
					t.Errorf("stored at %#x, read %#x, %t at %#x", from, got, ok, to)
				}
			}
		}
		if _, err := s.Protect(addrs[1], 1, mem.ReadOnly); err != nil {
			t.Fatal(err)
		}
		for _, addr := range addrs {
			if s.ForWrite(addr, 1) != nil || s.Store(addr, 1, 0) {
				t.Errorf("%#x can still be written", addr)
			}
		}
	}
}

func TestPhysicalAlignmentIsOfThePhysicalAddress(t *testing.T) {
	addr, err := newSpace(t).Alloc(mem.Request{Heap: mem.Physical4K, Size: 1, Align: 1 << 20, TopDown: true})
	if physical, _ := mem.ToPhysical(addr); err != nil || physical != 0x1FD00000 || addr != 0xFFCFF000 {
		t.Errorf("got %#x, physical %#x, %v", addr, physical, err)
	}
}

func TestEnginesHearOnlyOfCodeThatChanges(t *testing.T) {
	s := newSpace(t)
	mustMap(t, s, 0x82000000, mem.PageSize)
	var forgotten []uint32
	s.OnCodeChange(func(page uint32) { forgotten = append(forgotten, page) })
	for name, change := range map[string]func(){
		"a store through a mirror": func() { s.Store(0x9200000D, 4, 1) },
		"a breakpoint":             func() { s.SetBreakpoint(0x82000010, true); s.SetBreakpoint(0x82000010, false) },
		"losing access": func() {
			_, _ = s.Protect(0x82000000, 1, mem.NoAccess)
			_, _ = s.Protect(0x82000000, 1, mem.ReadWrite)
		},
	} {
		forgotten = nil
		s.Store(0x92000000, 4, 0)
		s.Fetch(0x82000010)
		s.Store(0x8200000C, 4, 1)
		if s.ForWrite(0x92000000, 4) != nil || forgotten != nil {
			t.Errorf("before %s: a page of code has a fast store, or its data counts as code", name)
		}
		change()
		if !slices.Equal(forgotten, []uint32{0x82000000, 0x92000000}) {
			t.Errorf("after %s the engine forgot %#x", name, forgotten)
		}
	}
}

// model is a few pages of the 4K heap, kept the plain way.
type model struct {
	space *mem.Space
	pages [modelPages]struct {
		base       int // the first page of its allocation, plus one; 0 if free
		protection mem.Protection
	}
	bytes [modelPages * mem.PageSize]byte
}

const (
	modelPages = 80
	modelBase  = 0x1003_0000 // the pages straddle a word of the allocator's bitmap
)

func address(page int) uint32 { return modelBase + uint32(page)*mem.PageSize }

func (m *model) firstFit(count, align int, topDown bool) (first int, found bool) {
	for p := 0; p+count <= modelPages && (topDown || !found); p++ {
		fits := address(p)/mem.PageSize%uint32(align) == 0
		for _, page := range m.pages[p : p+count] {
			fits = fits && page.base == 0
		}
		if fits {
			first, found = p, true
		}
	}
	return first, found
}

func (m *model) alloc(t *rapid.T) {
	count, align, topDown := rapid.IntRange(1, 20).Draw(t, "pages"), 1<<rapid.IntRange(0, 4).Draw(t, "align"), rapid.Bool().Draw(t, "top down")
	got, err := m.space.Alloc(mem.Request{
		Heap: mem.Virtual4K, Low: modelBase, High: address(modelPages) - 1, TopDown: topDown,
		Size: uint32(count*mem.PageSize - 1), Align: uint32(align * mem.PageSize), Protection: mem.ReadWrite,
	})
	first, found := m.firstFit(count, align, topDown)
	if found != (err == nil) || found && got != address(first) {
		t.Fatalf("got %#x, %v; want %#x, %t", got, err, address(first), found)
	}
	for p := first; found && p < first+count; p++ {
		m.pages[p].base, m.pages[p].protection = first+1, mem.ReadWrite
	}
}

func (m *model) discard(p int) {
	m.pages[p].protection = 0
	clear(m.bytes[p*mem.PageSize:][:mem.PageSize])
}

func (m *model) release(t *rapid.T) {
	first := rapid.IntRange(0, modelPages-1).Draw(t, "page")
	if _, err := m.space.Release(address(first)); (err == nil) != (m.pages[first].base == first+1) {
		t.Fatalf("release: %v", err)
	}
	for p := range m.pages {
		if m.pages[p].base == first+1 {
			m.pages[p].base = 0
			m.discard(p)
		}
	}
}

// change commits or decommits two pages.
func (m *model) change(t *rapid.T) {
	p := rapid.IntRange(0, modelPages-2).Draw(t, "page")
	protection := rapid.SampledFrom([]mem.Protection{0, mem.NoAccess, mem.ReadOnly, mem.ReadWrite}).Draw(t, "protection")
	var err error
	if protection == 0 {
		err = m.space.Decommit(address(p+1)-1, 2)
	} else {
		err = m.space.Commit(address(p+1)-1, 2, protection)
	}
	if whole := m.pages[p].base != 0 && m.pages[p].base == m.pages[p+1].base; whole == errors.Is(err, mem.ErrNotAllocated) {
		t.Fatalf("in one allocation: %t, but got %v", whole, err)
	}
	for i := p; err == nil && i < p+2; i++ {
		m.pages[i].protection = protection
		if protection == 0 {
			m.discard(i)
		}
	}
}

// access stores and loads eight bytes at or across the end of a page.
func (m *model) access(t *rapid.T) {
	offset := rapid.IntRange(1, modelPages-1).Draw(t, "page")*mem.PageSize - rapid.IntRange(0, 9).Draw(t, "back")
	allowed := m.pages[offset/mem.PageSize].protection.Access() & m.pages[(offset+7)/mem.PageSize].protection.Access()
	value := rapid.Byte().Draw(t, "value")
	if ok := m.space.Store(modelBase+uint32(offset), 8, uint64(value)*0x0101010101010101); ok != (allowed&mem.Write != 0) {
		t.Fatalf("store: %t", ok)
	} else if ok {
		copy(m.bytes[offset:], bytes.Repeat([]byte{value}, 8))
	}
	if _, ok := m.space.Load(modelBase+uint32(offset), 8); ok != (allowed&mem.Read != 0) {
		t.Fatalf("load: %t", ok)
	}
}

var zeros [mem.PageSize]byte

func (m *model) check(t *rapid.T) {
	contents := maps.Collect(m.space.Contents())
	for p, want := range m.pages {
		if *cmp.Or(contents[address(p)], &zeros) != *(*[mem.PageSize]byte)(m.bytes[p*mem.PageSize:]) {
			t.Fatalf("the contents of page %d differ", p)
		}
		r, _ := m.space.Query(address(p))
		if r.Protection != want.protection || (r.State == mem.Free) != (want.base == 0) || want.base != 0 && r.AllocationBase != address(want.base-1) {
			t.Fatalf("page %d is %+v, want %+v", p, r, want)
		}
	}
}

func TestSpaceEqualsAPlainModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{space: newSpace(t)}
		t.Repeat(map[string]func(*rapid.T){"alloc": m.alloc, "release": m.release, "change": m.change, "access": m.access, "": m.check})
	})
}

// A closed space's host memory may serve the next, which must see nothing of it.
func TestANewSpaceIsEmpty(t *testing.T) {
	for range 20 {
		s := newSpace(t)
		if _, ok := s.Load(0xE0004000, 8); ok || s.ForWrite(0xA0005000, 1) != nil {
			t.Fatal("a page is mapped already")
		}
		mustMap(t, s, 0xA0005000, mem.PageSize)
		if got, _ := s.Load(0xE0004000, 8); got != 0 {
			t.Fatalf("a new page holds %#x", got)
		}
		s.Store(0xA0005000, 8, 1)
		s.Close()
	}
}
