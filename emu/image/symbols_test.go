package image

import (
	"strings"
	"testing"
)

// testMap describes the test image as it was before being moved from 0x98000000.
const testMap = ` demo

 Timestamp is 59a6e70c (Wed Aug 30 18:25:48 2017)

 Preferred load address is 98000000

 Start         Length     Name                   Class
 0001:00000000 00000100H .text                   CODE

  Address         Publics by Value              Rva+Base       Lib:Object

 0000:00000000       ___safe_se_handler_count   00000000     <absolute>
 0001:00000010       ?Update@Sample@@UAAJXZ     98001010 f i demo.obj

 entry point at        0001:00000008

 Static symbols

 0001:00000060       helper                     98001060 f   CIL library: CIL module
`

func TestNames(t *testing.T) {
	im := must(Build(layout(testBase)))
	must(parseMap(testMap)).AddTo(im)
	names := im.Names()
	for offset, want := range map[uint32]string{
		0x00: "zeta", 0x04: "export_3", 0x08: "main", 0x0C: "main+0x4",
		0x1C: "?Update@Sample@@UAAJXZ+0xc", // up to the next symbol
		0x2C: "sub_90001020+0xc", 0x30: "", // as long as .pdata says
		0x40: "NetDll_WSAStartup", 0x5C: "DbgPrint+0xc", 0x60: "helper",
		0x84: "__imp_KeTimeStampBundle", 0x8C: "",
		0x201F: "counter+0x1f", 0x2020: "", // up to the end of its section
	} {
		if got := names.Describe(testText + offset); got != want {
			t.Errorf("at %#x: got %q, want %q", offset, got, want)
		}
	}
	for name, want := range map[string]uint32{"helper": testText + 0x60, "_start": testText + 8, "___safe_se_handler_count": 0} {
		if got, ok := names.Addr(name); got != want || ok != (want != 0) {
			t.Errorf("%s: got %#x, %v; want %#x", name, got, ok, want)
		}
	}
}

func TestLineAt(t *testing.T) {
	im := layout(testBase)
	for offset, want := range map[uint32]bool{4: false, 8: true, 12: true, 16: false} {
		if line, ok := im.LineAt(testText + offset); ok != want || ok && line.String() != "main.s:3" {
			t.Errorf("at %d: got %v, %v", offset, line, ok)
		}
	}
}

func TestAMapOfAnotherBuildIsNoticed(t *testing.T) {
	im, m := must(Build(layout(testBase))), must(parseMap(testMap))
	im.Packaging.Timestamp = 0x59A6E70C
	if err := m.Check(im); err != nil {
		t.Fatal(err)
	}
	im.Packaging.Timestamp++
	if err := m.Check(im); err == nil || !strings.Contains(err.Error(), "2017-08-30T16:25:48Z and the executable at 2017-08-30T16:25:49Z") {
		t.Errorf("got %v", err)
	}
}

func FuzzParseMap(f *testing.F) {
	f.Add(testMap)
	f.Fuzz(func(t *testing.T, text string) {
		m, err := parseMap(text)
		if err != nil {
			return
		}
		im := layout(testBase)
		_ = m.Check(&im)
		m.AddTo(&im)
		names := im.Names()
		for _, s := range m.Symbols {
			if _, ok := names.Addr(s.Name); !ok {
				t.Errorf("%q is lost", s.Name)
			}
		}
	})
}
