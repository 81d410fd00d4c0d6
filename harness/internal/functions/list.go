package functions

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/xeparity/xeparity/emu/textfile"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// maxListSize is the largest function list that is read.
const maxListSize = 256 << 20

// Lack is one thing wrong with a recompiler's list of functions.
type Lack struct {
	Addr    snapshot.Word `json:"address"`
	Kind    string        `json:"kind"`
	Reached bool          `json:"reached"`
}

// The kinds of Lack.
const (
	lacksFunction = "function"
	lacksEntry    = "entry"
	splits        = "split"
	listsData     = "data"
)

var explanations = map[string]string{
	lacksFunction: "a function that it lacks",
	lacksEntry:    "an entry that it lacks",
	splits:        "it starts a function here, inside another",
	listsData:     "it starts a function here, in data",
}

// A list's line begins with an address, bare or in a table's row: "{ 0x82000000, sub_82000000 },".
var listLine = regexp.MustCompile(`(?im)^[ \t{"]*(?:0x|sub_)?([0-9a-f]{8})(?:ull|u)?\b`)

// ReadList returns the addresses in a recompiler's generated table of functions, in order.
func ReadList(path string) ([]uint32, error) {
	data, err := textfile.Read(path, maxListSize)
	if err != nil {
		return nil, err
	}
	var list []uint32
	for _, match := range listLine.FindAllStringSubmatch(textfile.Decode(data), -1) {
		addr, _ := strconv.ParseUint(match[1], 16, 32) // the pattern admits nothing else
		list = append(list, uint32(addr))
	}
	if list == nil {
		return nil, fmt.Errorf("%s: no line begins with a function's address, as those of ppc_func_mapping.cpp do", path)
	}
	slices.Sort(list)
	return slices.Compact(list), nil
}

// Check holds a list from ReadList against the program.
func (p *Program) Check(list []uint32) []Lack {
	var lacks []Lack
	need := func(addr uint32, kind string, f Function) {
		if _, listed := slices.BinarySearch(list, addr); !listed {
			lacks = append(lacks, Lack{snapshot.Word(addr), kind, f.Reached})
		}
	}
	for _, f := range p.Functions {
		// A recompiler may deal with these at their call sites, and nothing needs one that nothing refers to.
		if f.Evidence == Import || p.IsHelper(&f) || f.Evidence == Position && !f.Reached {
			continue
		}
		need(f.Start, lacksFunction, f)
		for _, entry := range f.Entries {
			need(entry, lacksEntry, f)
		}
	}
	for _, addr := range list {
		if f := p.At(addr); f != nil && !f.Begins(addr) {
			lacks = append(lacks, Lack{snapshot.Word(addr), splits, f.Reached})
		} else if f == nil && slices.ContainsFunc(p.Data, func(r Range) bool { return r.Contains(addr) }) {
			lacks = append(lacks, Lack{Addr: snapshot.Word(addr), Kind: listsData})
		}
	}
	slices.SortFunc(lacks, func(a, b Lack) int { return cmp.Compare(a.Addr, b.Addr) })
	return lacks
}
