package ppc

// form is the operands and suffixes that several rows share.
type form struct {
	operands []*Operand
	suffixes []suffix // in the order in which they are written
	rule     rule
}

// suffix is an optional ending of a mnemonic, which sets one bit.
type suffix struct {
	text string
	bit  Word
}

func takes(operands ...*Operand) form { return form{operands: operands} }

func (f form) ending(suffixes ...suffix) form {
	f.suffixes = suffixes
	return f
}

func (f form) obeying(r rule) form {
	f.rule = r
	return f
}

var (
	record   = suffix{".", rcBit}
	overflow = suffix{"o", overflowBit}
	link     = suffix{"l", linkBit}
	absolute = suffix{"a", absoluteBit}
)

// Integer forms.
var (
	rtRaSI      = takes(fRT, fRA0, fSI)
	rtRaHigh    = takes(fRT, fRA0, fHighSI)
	rtRaSIPlain = takes(fRT, fRA, fSI)
	rtRaRb      = takes(fRT, fRA, fRB).ending(record)
	rtRaRbOE    = takes(fRT, fRA, fRB).ending(overflow, record)
	rtRaOE      = takes(fRT, fRA).ending(overflow, record)
	compareSI   = takes(fBF, fL, fRA, fSI)
	compareUI   = takes(fBF, fL, fRA, fCompareUI)
	compareRb   = takes(fBF, fL, fRA, fRB)
	raRsUI      = takes(fRA, fRT, fUI)
	raRs        = takes(fRA, fRT).ending(record)
	raRsRb      = takes(fRA, fRT, fRB).ending(record)
	raRsSh      = takes(fRA, fRT, fSH).ending(record)
	raRsSh64    = takes(fRA, fRT, fSH64).ending(record)
	rotateSh    = takes(fRA, fRT, fSH, fMB, fME).ending(record)
	rotateRb    = takes(fRA, fRT, fRB, fMB, fME).ending(record)
	rotateSh64  = takes(fRA, fRT, fSH64, fMB64).ending(record)
	rotateRb64  = takes(fRA, fRT, fRB, fMB64).ending(record)
)

// Branch and condition-register forms.
var (
	jump      = takes(fLI).ending(link, absolute)
	jumpIf    = takes(fBO, fBA, fBD).ending(link, absolute)
	jumpIfLR  = takes(fBO, fBA, fBH).ending(link)
	jumpIfCTR = jumpIfLR.obeying(keepsCTR)
	crBits    = takes(fBT, fBA, fBB)
	bf        = takes(fBF)
	bfBfa     = takes(fBF, fBFA)
	rt        = takes(fRT)
	rtFxm     = takes(fRT, fFXM)
	fxmRs     = takes(fFXM, fRT)
)

// Load and store forms.
var (
	rtD          = takes(fRT, fD, fRA0)
	rtDS         = takes(fRT, fDS, fRA0)
	rtX          = takes(fRT, fRA0, fRB)
	rtRaNb       = takes(fRT, fRA0, fNB)
	loadDU       = rtD.obeying(loadsAndUpdatesBase)
	loadDSU      = rtDS.obeying(loadsAndUpdatesBase)
	loadXU       = rtX.obeying(loadsAndUpdatesBase)
	storeDU      = rtD.obeying(updatesBase)
	storeDSU     = rtDS.obeying(updatesBase)
	storeXU      = rtX.obeying(updatesBase)
	loadMultiple = rtD.obeying(loadsAboveBase)
	ftD          = takes(fFT, fD, fRA0)
	ftX          = takes(fFT, fRA0, fRB)
	ftDU         = ftD.obeying(updatesBase)
	ftXU         = ftX.obeying(updatesBase)
	vdX          = takes(fVD, fRA0, fRB)
	vdX128       = takes(fVD128, fRA0, fRB)
	raRb         = takes(fRA0, fRB)
)

// Floating-point forms.
var (
	ft       = takes(fFT).ending(record)
	ftFb     = takes(fFT, fFB).ending(record)
	ftFaFb   = takes(fFT, fFA, fFB).ending(record)
	ftFaFc   = takes(fFT, fFA, fFC).ending(record)
	ftFaFcFb = takes(fFT, fFA, fFC, fFB).ending(record)
	bfFaFb   = takes(fBF, fFA, fFB)
	flmFb    = takes(field(Number, 17, 8), fFB).ending(record)
	bfU      = takes(field(Number, 23, 3), field(Number, 12, 4)).ending(record)
	fpscrBit = takes(fBO).ending(record)
)

// Vector forms.
var (
	vd        = takes(fVD)
	vb        = takes(fVB)
	vdVb      = takes(fVD, fVB)
	vdSimm    = takes(fVD, fSIMM)
	vdVaVb    = takes(fVD, fVA, fVB)
	vdVbUimm  = takes(fVD, fVB, fUIMM)
	vdVaVbVc  = takes(fVD, fVA, fVB, fVC)
	vdVaVcVb  = takes(fVD, fVA, fVC, fVB)
	vdVaVbSh  = takes(fVD, fVA, fVB, fSHB)
	vcompare  = vdVaVb.ending(suffix{".", vectorRcBit})
	splatByte = takes(fVD, fVB, field(Number, 16, 4))
	splatHalf = takes(fVD, fVB, field(Number, 16, 3))
	splatWord = takes(fVD, fVB, field(Number, 16, 2))

	vdVb128         = takes(fVD128, fVB128)
	vdVaVb128       = takes(fVD128, fVA128, fVB128)
	vdVbUimm128     = takes(fVD128, fVB128, fUIMM)
	vdVbSimm128     = takes(fVD128, fVB128, fSIMM)
	vcompare128     = vdVaVb128.ending(suffix{".", vector128RcBit})
	permute128      = takes(fVD128, fVA128, fVB128, fVC128)
	shift128        = takes(fVD128, fVA128, fVB128, fSHB)
	permuteWords128 = takes(fVD128, fVB128, fPERM)
	insert128       = takes(fVD128, fVB128, fUIMM, fZ)
	pack128         = takes(fVD128, fVB128, field(Number, 18, 3), field(Number, 16, 2), fZ)
)

// System forms.
var (
	bare       = takes()
	level      = takes(field(Number, 5, 7))
	trapSI     = takes(fBO, fRA, fSI)
	trapRb     = takes(fBO, fRA, fRB)
	rtSpr      = takes(fRT, fSPR)
	sprRs      = takes(fSPR, fRT)
	rsL        = takes(fRT, field(Number, 16, 1))
	syncKind   = takes(fL2)
	flush      = takes(fRA0, fRB, fL2)
	touch      = takes(fRA0, fRB, fBO)
	stream     = takes(fRA, fRB, fL2).ending(suffix{"t", 1 << 25})
	streamStop = takes(fL2, field(Number, 25, 1))
)
