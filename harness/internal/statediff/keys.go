package statediff

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// The keys that have rules of their own.
const (
	loadedKey       = "image_loaded_sha256"
	canonicalKey    = "image_canonical_sha256"
	beforeUpdateKey = "image_before_update_sha256"
	discKey         = "iso_sha256"
	entryKey        = "xex_entry_point"
	imageBaseKey    = "xex_image_base"
	imageSizeKey    = "xex_image_size"
	instructionKey  = "snapshot_instruction"
	waiverKey       = "deterministic_skip"
	manifestKey     = "files"
	contentsKey     = "section_contents"
	bytesKey        = "content_b64"
	cacheKey        = "cache_root_listing"
	idKey           = "handle_semantic_id"
	handleKey       = "raw_handle_id"
	labelKey        = "engine"
)

// place is where in a snapshot two values are being compared.
type place struct {
	file string
	path string // as reported: regions[name=stack].start
	// shape is the path with nothing in its brackets: regions[].start
	shape string
	key   string // the last key on the path
	// element is the canary side of the innermost list element on the path.
	element *value
}

func (p place) member(key string) place {
	if p.path != "" {
		p.path, p.shape = p.path+".", p.shape+"."
	}
	p.path, p.shape, p.key = p.path+key, p.shape+key, key
	return p
}

func (p place) item(label string, element *value) place {
	p.path, p.shape, p.element = p.path+"["+label+"]", p.shape+"[]", element
	return p
}

func (p place) is(file string, shapes ...string) bool {
	return p.file == file && slices.Contains(shapes, p.shape)
}

func (p place) under(file, list string) bool {
	return p.is(file, list) || p.file == file && strings.HasPrefix(p.shape, list+"[")
}

// isSkipped reports whether a key, at any depth, holds what an engine chooses freely.
func isSkipped(key string) bool {
	switch key {
	case labelKey, "hw_id", idKey, handleKey, "exports_registered_count", "build_id", "iso_path", "cli_argv":
		return true
	}
	return false
}

// isLabel reports whether the value only says which side this is, or what was
// written where. Even two runs of one engine differ there.
func (p place) isLabel() bool {
	if p.key == labelKey {
		return true
	}
	cvar, ok := strings.CutPrefix(p.shape, "cvars.")
	if !ok || p.file != snapshot.ConfigFile {
		return false
	}
	cvar = strings.ReplaceAll(cvar, "-", "_")
	switch strings.TrimPrefix(strings.TrimPrefix(cvar, "phase_a_"), "phase_b_") {
	case "snapshot_dir", "event_log", "event_log_path", "label", "log_file", "snapshot_and_exit", "dump_section_content":
		return true
	}
	return false
}

// isOptional reports whether the key is one that other engines do not write.
func (p place) isOptional() bool {
	return p.is(snapshot.MemoryFile, "regions[].name", "section_contents[].content_b64", "sections", "import_records", committedKey, pagesKey) ||
		p.is(snapshot.ConfigFile, canonicalKey, beforeUpdateKey, instructionKey)
}

func isHash(key string) bool { return strings.Contains(key, "sha256") }

// scalar is a value without its spelling.
type scalar struct {
	kind snapshot.Kind
	text string
}

// normalize makes equal numbers equal, however they are written. Names and
// paths stay as they are, even when they look like hex.
func normalize(key string, v *value) scalar {
	plain := scalar{v.Kind(), v.Text()}
	if v.Kind() == snapshot.String {
		if isText(key) {
			return plain
		}
		if digits, ok := snapshot.HexDigits(plain.text); ok && isBareHex(key, plain.text) {
			return scalar{snapshot.Number, digits}
		}
	}
	if digits, ok := v.Hex(); ok {
		return scalar{snapshot.Number, digits}
	}
	if v.Kind() == snapshot.Number {
		plain.text = "decimal " + plain.text // 1e3 is not 0x1e3
	}
	return plain
}

func isText(key string) bool {
	return strings.HasSuffix(key, "name") || strings.HasSuffix(key, "path") || key == bytesKey
}

// isBareHex reports whether hex digits with no 0x are a number: by their key, or
// by being as long as a semantic id, a vector or a hash.
func isBareHex(key, digits string) bool {
	return isHash(key) || key == "vr" || key == "vscr" || key == idKey || slices.Contains([]int{16, 32, 64}, len(digits))
}

// fingerprint is equal for two values exactly when nothing but spelling differs,
// or else keys for which ignore is true.
func fingerprint(key string, v *value, ignore func(key string) bool) string {
	return string(appendFingerprint(nil, key, v, ignore))
}

func appendFingerprint(dst []byte, key string, v *value, ignore func(string) bool) []byte {
	s := normalize(key, v)
	dst = appendText(append(dst, byte(s.kind)), s.text)
	for _, item := range v.Items() {
		if s.kind == snapshot.Array {
			dst = appendFingerprint(dst, key, item, ignore)
		} else if ignore == nil || !ignore(item.Key()) {
			dst = appendFingerprint(appendText(append(dst, ':'), item.Key()), item.Key(), item, ignore)
		}
	}
	return append(dst, ';')
}

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}
