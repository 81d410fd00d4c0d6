// Package inspect shows what is in a guest's executable without running it.
package inspect

import (
	"crypto/sha256"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/exports"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/kernel"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// Info describes an executable. What a snapshot also holds has the same key there.
type Info struct {
	Format          image.Format  `json:"format"`
	IsDLL           bool          `json:"is_dll"`
	Entry           snapshot.Word `json:"xex_entry_point"`
	Base            snapshot.Word `json:"xex_image_base"`
	Size            int           `json:"xex_image_size"`
	DecodedSHA256   snapshot.Hash `json:"image_decoded_sha256"`
	CanonicalSHA256 snapshot.Hash `json:"image_canonical_sha256"`

	Encryption    string        `json:"encryption,omitzero"`
	Compression   string        `json:"compression,omitzero"`
	HeaderEdited  bool          `json:"header_edited,omitzero"`
	PageSize      uint32        `json:"page_size,omitzero"`
	Name          string        `json:"original_name,omitzero"`
	Linked        string        `json:"linked,omitzero"`
	TitleID       snapshot.Word `json:"title_id,omitzero"`
	MediaID       snapshot.Word `json:"media_id,omitzero"`
	Version       string        `json:"version,omitzero"`
	Privileges    snapshot.Word `json:"privileges,omitzero"`
	StackSize     uint32        `json:"stack_size,omitzero"`
	WorkspaceSize uint32        `json:"workspace_size,omitzero"`
	TLSSlots      uint32        `json:"tls_slots,omitzero"`
	TLSSize       uint32        `json:"tls_size,omitzero"`

	Libraries []string `json:"libraries"`
	Sections  []span   `json:"sections"`
	Resources []span   `json:"resources"`
	Exports   []export `json:"exports"`
	Imports   []need   `json:"imports"`
}

type span struct {
	Name   string        `json:"name"`
	Start  snapshot.Word `json:"start"`
	End    snapshot.Word `json:"end"`
	Access string        `json:"access"`
}

type export struct {
	Ordinal uint16        `json:"ordinal"`
	Name    string        `json:"name,omitzero"`
	Addr    snapshot.Word `json:"address"`
}

// need is an import, with how far this kernel meets it.
type need struct {
	Module  string         `json:"module"`
	Ordinal uint16         `json:"ordinal"`
	Name    string         `json:"name"`
	Slot    snapshot.Word  `json:"slot,omitzero"`
	Thunk   snapshot.Word  `json:"thunk,omitzero"`
	Support kernel.Support `json:"support"`
	Note    string         `json:"note,omitzero"`
}

// external is the support of an import from one of the title's own modules.
const external kernel.Support = "external"

// Describe gathers an image's Info.
func Describe(im *image.Image) *Info {
	p := im.Packaging
	info := &Info{
		Format: im.Format, IsDLL: im.IsDLL, Entry: snapshot.Word(im.Entry), Base: snapshot.Word(im.Base), Size: len(im.Data),
		DecodedSHA256: sha256.Sum256(im.Data), CanonicalSHA256: sha256.Sum256(im.Canonicalize(im.Data)),
		Encryption: p.Encryption, Compression: p.Compression, HeaderEdited: p.HeaderEdited, PageSize: p.PageSize, Name: p.Name,
		TitleID: snapshot.Word(im.TitleID), MediaID: snapshot.Word(p.MediaID), Version: p.Version,
		Privileges: snapshot.Word(im.SystemFlags), StackSize: im.StackSize, WorkspaceSize: im.WorkspaceSize,
		TLSSlots: im.TLS.Slots, TLSSize: im.TLS.DataSize,
		Libraries: p.Libraries, Sections: spans(im, im.Sections), Resources: spans(im, im.Resources),
	}
	if p.Timestamp != 0 {
		info.Linked = image.LinkTime(p.Timestamp)
	}
	for _, e := range im.Exports {
		info.Exports = append(info.Exports, export{e.Ordinal, e.Name, snapshot.Word(e.Addr)})
	}
	for _, imp := range im.Imports {
		n := need{imp.Module, imp.Ordinal, imp.Name(), snapshot.Word(imp.Slot), snapshot.Word(imp.Thunk), external, ""}
		if abi.IsSystem(imp.Module) {
			row := exports.Table().Lookup(imp.Module, imp.Ordinal)
			n.Support, n.Note = row.Support, row.Note
		}
		info.Imports = append(info.Imports, n)
	}
	return info
}

func spans(im *image.Image, sections []image.Section) (list []span) {
	for _, s := range sections {
		access := []byte("r--")
		if im.Writable(s.Addr) {
			access[1] = 'w'
		}
		if s.Code {
			access[2] = 'x'
		}
		list = append(list, span{s.Name, snapshot.Word(s.Addr), snapshot.Word(s.Addr + s.Size), string(access)})
	}
	return list
}

// WriteJSON writes the Info as one object.
func (info *Info) WriteJSON(w io.Writer) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), info)
}
