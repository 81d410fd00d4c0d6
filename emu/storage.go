package emu

import (
	"fmt"
	"slices"

	"github.com/xeparity/xeparity/emu/content"
	"github.com/xeparity/xeparity/emu/vfs"
)

// XeniaContent lists the files of a content folder with which Xenia has the
// guest's content and title update. It is for an executable that is updated already.
func (g *Guest) XeniaContent() ([]vfs.File, error) {
	var items []content.Saved
	for _, item := range g.Content {
		if item.Type != content.TitleUpdate {
			items = append(items, content.Saved{Item: item, Dir: item.Medium.Root()})
		}
	}
	if g.Update != nil {
		update, err := g.remainingUpdate()
		if err != nil {
			return nil, err
		}
		items = append(items, update)
	}
	if len(items) == 0 {
		return nil, nil
	}
	const everyone = "0000000000000000"
	files, err := content.Files(fmt.Sprintf("%s/%08X", everyone, g.Image.TitleID), items, g.Image.TitleID)
	return slices.Insert(files, 0, vfs.File{Path: everyone}), err
}

// remainingUpdate is the title update without its changes to the executable.
func (g *Guest) remainingUpdate() (update content.Saved, err error) {
	update.Item = content.NewItem(content.TitleUpdate, "update")
	update.Dir = g.Update.Medium.Root()
	own := update.Dir
	if g.Image.Packaging.Discs > 1 {
		update.Dir = (*vfs.Medium)(nil).Root()
		place, _ := update.Dir.Locate(g.discFolder()) // a good name in an empty directory
		own, _ = place.Graft(g.Update.Medium)
	}
	place, err := own.Locate(g.Name + "p")
	if place.Node != nil {
		err = place.Node.RemoveAll()
	}
	return update, err
}
