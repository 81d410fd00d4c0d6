// Package snapshot is the five-file record of a machine's state: typed for
// writing our own, and as plain trees of values for reading anyone's.
package snapshot

import (
	"encoding/hex"
	"fmt"

	"github.com/xeparity/xeparity/harness/internal/sid"
)

// SchemaVersion is the one version that is written and read.
const SchemaVersion = 1

// The files of a snapshot.
const (
	CPUFile      = "cpu_state.json"
	MemoryFile   = "memory.json"
	KernelFile   = "kernel.json"
	VFSFile      = "vfs.json"
	ConfigFile   = "config.json"
	ManifestFile = "manifest.json"
)

// FileNames lists the files in the order in which they are written.
var FileNames = []string{CPUFile, MemoryFile, KernelFile, VFSFile, ConfigFile, ManifestFile}

// ClockKeys are the keys of config.json that tell the host's time.
var ClockKeys = []string{"host_ns_at_snapshot", "wall_clock_iso8601"}

// The names of the regions.
const (
	ImageRegion = "image"
	StackRegion = "stack"
	PCRRegion   = "pcr"
	TLSRegion   = "tls"
)

// Snapshot is a machine's state at one instruction. The writer puts its lists
// in order, and adds the schema version and the host's time.
type Snapshot struct {
	Engine string // the side's label, "ours" or "canary"
	CPU    CPU
	Memory Memory
	Kernel Kernel
	VFS    VFS
	Config Config
	// PageBytes, if not nil, is the content of PagesFile.
	PageBytes []byte
}

// CPU is the registers of the thread that is about to run.
type CPU struct {
	PC     Word        `json:"pc"`
	GPR    [32]Quad    `json:"gpr"`
	FPR    [32]Quad    `json:"fpr"`
	VR     [128]Vector `json:"vr"`
	VSCR   Vector      `json:"vscr"` // in word 3, as mfvscr has it
	CR     [8]Nibble   `json:"cr"`
	XER    Word        `json:"xer"`
	MSR    Quad        `json:"msr"`
	CTR    Quad        `json:"ctr"`
	LR     Quad        `json:"lr"`
	VRSave Word        `json:"vrsave"`
	FPSCR  Word        `json:"fpscr"`

	ThreadID   uint32 `json:"thread_id"`
	StackBase  Word   `json:"stack_base"` // the high end
	StackLimit Word   `json:"stack_limit"`
	TLSBase    Word   `json:"tls_base"`
	PCRBase    Word   `json:"pcr_base"`
}

// Memory describes the address space.
type Memory struct {
	Regions        []Region `json:"regions"`
	Sections       []Region `json:"sections"`
	Heaps          []Heap   `json:"heaps"`
	CommittedPages uint64   `json:"committed_pages_total"`
	// Contents is nil unless a dump was asked for. It should cover the whole
	// image, as one piece or as many.
	Contents Contents `json:"section_contents"`
	// ImportRecords comes with Contents, so that a diff can name the records
	// without the executable.
	ImportRecords []Span `json:"import_records,omitempty"`
	// The rest is for a snapshot after entry. Symbols come with a dump.
	Committed []Committed `json:"committed,omitempty"`
	Pages     []Page      `json:"pages,omitempty"`
	Symbols   []Span      `json:"symbols,omitempty"`
}

// Span is a named range of addresses. End is the first address after it.
type Span struct {
	Name  string `json:"name"`
	Start Word   `json:"start"`
	End   Word   `json:"end"`
}

// Region is a Span with the hash of its bytes.
type Region struct {
	Span
	SHA256 Hash `json:"sha256"`
}

// Heap counts one heap's pages.
type Heap struct {
	Base  Word       `json:"base"`
	Pages PageStates `json:"page_state_histogram"`
}

// PageStates counts pages, of the heap's own size, by state.
type PageStates struct {
	Free      uint32 `json:"free"`
	Reserved  uint32 `json:"reserved"`
	Committed uint32 `json:"committed"`
}

// Content is the bytes of a range.
type Content struct {
	Start Word   `json:"start"`
	End   Word   `json:"end"`
	Data  []byte `json:"content_b64"`
}

// Contents is written as null when it is nil.
type Contents []Content

// Kernel lists the kernel's objects and exports.
type Kernel struct {
	Objects       []Object      `json:"objects"`
	Names         []NamedObject `json:"handle_name_table"`
	ExportsCount  int           `json:"exports_registered_count"`
	ExportsSHA256 Hash          `json:"exports_registered_sha256"`
	ExportsSample []string      `json:"exports_registered_sample"`
}

// Object is one kernel object.
type Object struct {
	ID     sid.ID   `json:"handle_semantic_id"`
	Type   sid.Type `json:"type_code"`
	Handle Word     `json:"raw_handle_id"` // the pointer, for a shared-global object
	// Details holds anything that marshals to JSON. The diff pairs objects by
	// "name" and "is_entry_thread". It takes "thread_id", "stack_base",
	// "stack_limit", "tls_base" and "pcr_base", and any key that ends in
	// "_thread_id", for an allocator's choice.
	Details map[string]any `json:"details"`
}

// NamedObject is an entry of the kernel's name table.
type NamedObject struct {
	Name   string `json:"name"`
	Handle Word   `json:"raw_handle_id"`
}

// VFS describes the guest's file system.
type VFS struct {
	Probes         []Probe      `json:"resolve_path_probes"`
	MountedDevices int          `json:"mounted_devices_observed_count"`
	Cache          []CacheEntry `json:"cache_root_listing"`
}

// Probe is what a fixed guest path resolved to.
type Probe struct {
	Path        string `json:"path"`
	Resolved    bool   `json:"resolved"`
	IsDirectory bool   `json:"is_directory"`
	Size        uint64 `json:"size"`
}

// CacheEntry is a file in the cache.
type CacheEntry struct {
	Path   string `json:"relpath"`
	Size   uint64 `json:"size"`
	SHA256 Hash   `json:"sha256"`
}

// Config identifies the title and the run.
type Config struct {
	Entry           Word   `json:"xex_entry_point"`
	ImageBase       Word   `json:"xex_image_base"`
	ImageSize       uint32 `json:"xex_image_size"`
	LoadedSHA256    Hash   `json:"image_loaded_sha256"`
	CanonicalSHA256 Hash   `json:"image_canonical_sha256"`
	// BeforeUpdate is the canonical hash without the title update, if one was applied.
	BeforeUpdate *Hash  `json:"image_before_update_sha256,omitzero"`
	DiscSHA256   *Hash  `json:"iso_sha256"`
	Instruction  uint64 `json:"snapshot_instruction"` // 0 at entry
	// Cvars must hold no path, so that two runs give the same bytes.
	Cvars map[string]any `json:"cvars"`
}

// These are written as hex of their full width.
type (
	// Nibble is a field of the condition register.
	Nibble uint8
	// Word is an address or a 32-bit register.
	Word uint32
	// Quad is a 64-bit register.
	Quad uint64
	// Vector is a vector register, most significant word first.
	Vector [4]uint32
	// Hash is a SHA-256.
	Hash [32]byte
)

// MarshalText writes one digit after 0x.
func (n Nibble) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "0x%x", uint8(n)), nil }

// MarshalText writes what String returns.
func (w Word) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

func (w Word) String() string { return fmt.Sprintf("0x%08x", uint32(w)) }

// MarshalText writes 16 digits after 0x.
func (q Quad) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "0x%016x", uint64(q)), nil }

// MarshalText writes 32 digits.
func (v Vector) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%08x%08x%08x%08x", v[0], v[1], v[2], v[3]), nil
}

// MarshalText writes what String returns.
func (h Hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

func (h Hash) String() string { return hex.EncodeToString(h[:]) }
