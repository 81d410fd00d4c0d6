package emu

import (
	"fmt"
	"slices"

	"github.com/xeparity/xeparity/emu/content"
	"github.com/xeparity/xeparity/emu/vfs"
)

// XeniaContent lists the files of a content folder with which Xenia has the
// guest's content and title update.
func (g *Guest) XeniaContent() ([]vfs.File, error) {
	var items []content.Saved
	for _, item := range g.Content {
		if item.Type != content.TitleUpdate {
			items = append(items, content.Saved{Item: item, Dir: item.Medium.Root()})
		}
	}
	if g.Update != nil {
		items = append(items, content.Saved{Item: content.NewItem(content.TitleUpdate, "update"), Dir: g.updateFolder()})
	}
	if len(items) == 0 {
		return nil, nil
	}
	const everyone = "0000000000000000"
	files, err := content.Files(fmt.Sprintf("%s/%08X", everyone, g.Image.TitleID), items, g.Image.TitleID)
	return slices.Insert(files, 0, vfs.File{Path: everyone}), err
}

// updateFolder holds the update where Xenia looks for it.
func (g *Guest) updateFolder() *vfs.Node {
	if g.Image.Packaging.Discs <= 1 {
		return g.Update.Medium.Root()
	}
	root := (*vfs.Medium)(nil).Root()
	// An empty directory has room for a good name.
	place, _ := root.Locate(g.discFolder())
	_, _ = place.Graft(g.Update.Medium)
	return root
}
