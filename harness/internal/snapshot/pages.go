package snapshot

// The files that a snapshot may have beside its six.
const (
	// PagesFile holds the bytes of Memory.Pages, in their order.
	PagesFile = "pages.bin"
	// ImageFile is where xenia-rs dumps the image, in place of section_contents.
	ImageFile = "image.bin"
)

// PageSize is that of a Page.
const PageSize = 4096

// Committed is a run of committed pages of one allocation, with one protection.
// Its Name says what the allocation is.
type Committed struct {
	Span
	Allocation Word `json:"allocation"`
	Protection Word `json:"protection"`
}

// Page is a committed page that holds anything but zeros.
type Page struct {
	Start  Word `json:"start"`
	SHA256 Hash `json:"sha256"`
}

// Pages returns the bytes of PagesFile, or nil.
func (t *Tree) Pages() []byte { return t.saved[PagesFile] }
