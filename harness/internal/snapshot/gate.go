package snapshot

import (
	"crypto/sha256"
	"maps"
	"slices"
)

// Gate is the least that a snapshot can be: what the gate needs, once it has moved to the canonical hash.
type Gate struct {
	Engine      string
	Base, Entry Word
	Canonical   Hash
	// Changed, if there are any, are the parts of the image that are not the executable's.
	Changed []Span
}

var gateOmits = []string{MemoryFile, KernelFile, VFSFile}

// IsGate reports whether the snapshot leaves out all the files that a Gate does.
func (t *Tree) IsGate() bool {
	return slices.EqualFunc(t.Files[ManifestFile].Get("omitted").Items(), gateOmits, func(v *Value, name string) bool { return v.Text() == name })
}

// Encode returns the files, which name all else as omitted.
func (g *Gate) Encode() (Encoded, error) {
	config := map[string]any{"xex_entry_point": g.Entry, "xex_image_base": g.Base, "image_canonical_sha256": g.Canonical, "snapshot_instruction": 0}
	if len(g.Changed) > 0 {
		config["image_changed"] = g.Changed
	}
	files, hashes := Encoded{}, map[string]Hash{}
	for _, name := range []string{CPUFile, ConfigFile, ManifestFile} {
		content := map[string]any{"schema_version": SchemaVersion, "engine": g.Engine}
		omitted := gateOmits
		switch name {
		case CPUFile:
			content["pc"] = g.Entry
		case ConfigFile:
			maps.Copy(content, config)
		default:
			content["files"] = hashes
		}
		if name != ManifestFile {
			content["deterministic_skip"], omitted = []string{}, nil
			for _, item := range Blank().Files[name].Items() {
				omitted = append(omitted, item.key)
			}
			omitted = slices.DeleteFunc(omitted, func(key string) bool { return content[key] != nil })
		}
		content["omitted"] = omitted
		data, err := marshal(content)
		if err != nil {
			return nil, err
		}
		files[name], hashes[name] = data, sha256.Sum256(data)
	}
	return files, nil
}
