package ppc

// Shape is how an instruction reaches memory. It is zero outside FamilyLoadStore.
type Shape struct {
	Size    uint8 // in bytes; 0 where Extent decides
	Extent  Extent
	Store   bool
	Indexed bool // the address is RA + RB, not RA and a displacement
	Updates bool // the address goes back to RA
}

// Extent says how the bytes that are touched follow from the effective address.
type Extent uint8

// The extents.
const (
	AtAddress    Extent = iota // Size bytes from it
	AlignedBlock               // the aligned Size bytes that hold it
	LeftPart                   // from it to the end of its aligned vector
	RightPart                  // from the start of its aligned vector up to it
	UpToR31                    // a word for each register from RT on
	CountInWord                // NB bytes, where 0 stands for 32
	CountInXER                 // XER's byte count
)

var shapes = func() (all [NumOps]Shape) {
	for _, row := range []struct {
		size          uint8
		extent        Extent
		loads, stores []Op
	}{
		{1, AtAddress, []Op{Lbz, Lbzu, Lbzx, Lbzux}, []Op{Stb, Stbu, Stbx, Stbux, Stvebx}},
		{2, AtAddress, []Op{Lhz, Lhzu, Lhzx, Lhzux, Lha, Lhau, Lhax, Lhaux, Lhbrx}, []Op{Sth, Sthu, Sthx, Sthux, Sthbrx}},
		{4, AtAddress, []Op{Lwz, Lwzu, Lwzx, Lwzux, Lwa, Lwax, Lwaux, Lwbrx, Lwarx}, []Op{Stw, Stwu, Stwx, Stwux, Stwbrx, Stwcx}},
		{8, AtAddress, []Op{Ld, Ldu, Ldx, Ldux, Ldbrx, Ldarx}, []Op{Std, Stdu, Stdx, Stdux, Stdbrx, Stdcx}},
		{4, AtAddress, []Op{Lfs, Lfsu, Lfsx, Lfsux}, []Op{Stfs, Stfsu, Stfsx, Stfsux, Stfiwx}},
		{8, AtAddress, []Op{Lfd, Lfdu, Lfdx, Lfdux}, []Op{Stfd, Stfdu, Stfdx, Stfdux}},
		{2, AlignedBlock, nil, []Op{Stvehx}},
		{4, AlignedBlock, nil, []Op{Stvewx}},
		// An element load takes the whole vector.
		{VectorSize, AlignedBlock, []Op{Lvx, Lvebx, Lvehx, Lvewx}, []Op{Stvx}},
		// Xenon's lines are 128 bytes, but it keeps dcbz at 32 for older code.
		{32, AlignedBlock, nil, []Op{Dcbz}},
		{128, AlignedBlock, nil, []Op{Dcbz128}},
		{0, LeftPart, []Op{Lvlx}, []Op{Stvlx}},
		{0, RightPart, []Op{Lvrx}, []Op{Stvrx}},
		{0, UpToR31, []Op{Lmw}, []Op{Stmw}},
		{0, CountInWord, []Op{Lswi}, []Op{Stswi}},
		{0, CountInXER, []Op{Lswx}, []Op{Stswx}},
	} {
		for side, ops := range [...][]Op{row.loads, row.stores} {
			for _, op := range ops {
				f := table[op].form
				all[op] = Shape{
					Size: row.size, Extent: row.extent, Store: side == 1,
					Indexed: f.operands[len(f.operands)-1] == fRB,
					Updates: f.rule == updatesBase || f.rule == loadsAndUpdatesBase,
				}
			}
		}
	}
	for op, same := range sameMeaning {
		if same != Invalid {
			all[op] = all[same]
		}
	}
	return all
}()

// Shape returns how the instruction reaches memory. It is not to be changed.
func (op Op) Shape() *Shape { return &shapes[op] }

// Access is the memory that an instruction reads or writes.
type Access struct {
	Addr, Size uint32 // Size is 0 when there is none
	Store      bool
}

// Words yields the address of each aligned word that is touched.
func (a Access) Words(yield func(uint32) bool) {
	if a.Size == 0 {
		return
	}
	for addr, last := a.Addr&^3, (a.Addr+a.Size-1)&^3; yield(addr) && addr != last; {
		addr += 4
	}
}

// AccessOf returns what w touches when it runs from s. For a conditional store
// that is what it would touch if it succeeded.
func AccessOf(w Word, s *State) Access {
	op := Decode(w)
	if op.Family() != FamilyLoadStore {
		return Access{}
	}
	shape := op.Shape()
	a := Access{Size: uint32(shape.Size), Store: shape.Store}
	if w.RA() != 0 {
		a.Addr = uint32(s.GPR[w.RA()])
	}
	if shape.Indexed {
		a.Addr += uint32(s.GPR[w.RB()])
	}
	a.Addr += uint32(op.Displacement(w))
	switch within := a.Addr % VectorSize; shape.Extent {
	case AtAddress:
	case AlignedBlock:
		a.Addr &= -a.Size
	case LeftPart:
		a.Size = VectorSize - within
	case RightPart:
		a.Addr, a.Size = a.Addr-within, within
	case UpToR31, CountInWord, CountInXER:
		a.Size = shape.Extent.StringSize(w.RT(), w.RB(), s)
	}
	return a
}

// Displacement returns the offset in w, which decodes to a load or store, or 0 if it has none.
func (op Op) Displacement(w Word) int64 {
	if o := op.Operands()[1]; o.Kind == Offset {
		return o.Value(w)
	}
	return 0
}

// StringSize returns how many bytes a string or multiple-word instruction moves, given its RT and NB fields.
func (e Extent) StringSize(rt, nb uint32, s *State) uint32 {
	switch e {
	case UpToR31:
		return 4 * (32 - rt)
	case CountInWord:
		return (nb-1)%32 + 1
	case CountInXER:
		return uint32(s.ByteCount)
	default:
		return 0
	}
}
