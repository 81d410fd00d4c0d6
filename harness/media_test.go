package harness_test

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/image/imagetest"
	"github.com/xeparity/xeparity/emu/vfs/vfstest"
	"github.com/xeparity/xeparity/harness"
)

// TestMedia runs the scenarios that build images, packages and updates, with verbs that xeparity itself lacks.
func TestMedia(t *testing.T) {
	harness.Run(t, harness.Options{Dir: "testdata/media", Commands: mediaVerbs})
}

// TestOutsideXeniaLoadsOurMedia checks the tests' writers against a real Xenia's readers.
func TestOutsideXeniaLoadsOurMedia(t *testing.T) {
	if os.Getenv("XEPARITY_XENIA") == "" {
		t.Skip("set XEPARITY_XENIA to the absolute path of a Xenia executable")
	}
	harness.Run(t, harness.Options{Dir: "testdata/media/xenia", Commands: mediaVerbs})
}

var mediaVerbs = map[string]func(*testscript.TestScript, bool, []string){"pack": pack, "xexp": xexp, "renumber": renumber}

// pack writes a folder as an image: "pack [FLAGS] FORM FOLDER FILE".
func pack(ts *testscript.TestScript, _ bool, args []string) {
	flags := flag.NewFlagSet("pack", flag.ContinueOnError)
	kind, title, licence := flags.Uint("type", 0xD0000, ""), flags.Uint("title", 0, ""), flags.Uint("licence", 0, "")
	name := flags.String("name", "", "the display name")
	rename := flags.String("rename", "", "the first file's name in the image, as inside a Go string")
	ts.Check(flags.Parse(args))
	form, root, path := flags.Arg(0), vfstest.Tree(os.DirFS(ts.MkAbs(flags.Arg(1))), "."), ts.MkAbs(flags.Arg(2))
	if *rename != "" {
		var err error
		root[0].Name, err = strconv.Unquote(`"` + *rename + `"`)
		ts.Check(err)
	}
	header := vfstest.Header{Magic: "LIVE", Type: uint32(*kind), TitleID: uint32(*title), Licence: uint32(*licence), DisplayName: *name}
	layouts := map[string]vfstest.Layout{"svod": vfstest.Converted, "svod-enhanced": vfstest.Enhanced, "svod-trimmed": vfstest.Trimmed}
	var file []byte
	switch layout, isSVOD := layouts[form]; {
	case form == "disc":
		file = vfstest.Disc(root)
	case form == "zar":
		file = vfstest.ZArchive(root)
	case isSVOD:
		var fragments [][]byte
		file, fragments = vfstest.SVOD(header, layout, root)
		ts.Check(os.Mkdir(path+".data", 0o777))
		for i, fragment := range fragments {
			ts.Check(os.WriteFile(fmt.Sprintf("%s.data/Data%04d", path, i), fragment, 0o666))
		}
	default:
		header.Magic = fmt.Sprintf("%-4s", strings.ToUpper(form))
		file = vfstest.STFS(header, root)
	}
	ts.Check(os.WriteFile(path, file, 0o666))
}

// xexp writes the title update that turns one guest into another: "xexp BASE TARGET FILE".
func xexp(ts *testscript.TestScript, _ bool, args []string) {
	var images [2]*image.Image
	for i := range images {
		guest, err := emu.Open(ts.MkAbs(args[i]), nil)
		ts.Check(err)
		guest.Close()
		images[i] = guest.Image
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[2]), imagetest.Update(images[0], images[1]), 0o666))
}

// renumber sets the disc that an assembled title says it is on: "renumber FILE DISC".
func renumber(ts *testscript.TestScript, _ bool, args []string) {
	const afterTitleID = 6
	file := []byte(ts.ReadFile(args[0]))
	img, err := image.Parse(file)
	ts.Check(err)
	file[bytes.Index(file, binary.BigEndian.AppendUint32(nil, img.TitleID))+afterTitleID] = args[1][0] - '0'
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), file, 0o666))
}
