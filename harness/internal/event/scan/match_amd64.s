#include "go_asm.h"
#include "textflag.h"

// Registers:
//	DI  the matchState         SI  the place in the input
//	R8  its input's start R9  and end
//	R10 its values        R11 its seen
//	BX  its from          DX  the edge being tried
//	R12 the vectorTable   R13 the length of a scalar
// Neither an edge nor a scalar reaches past a newline, and the input's slack
// covers every load that starts within a line.

#define LENGTH 8 // of a string or a slice, from its start

// HEAD sets ZF if the first headSize bytes of edge DX are at SI.
#define HEAD \
	VPCMPEQB  edge_head(DX), Y0, Y1; \
	VPMOVMSKB Y1, AX; \
	ANDNL     edge_headMask(DX), AX, AX

// TAIL goes to same if the rest of edge DX is there too, and else to differs.
#define TAIL(more, same, differs) \
	MOVQ edge_text+LENGTH(DX), CX; \
	CMPQ CX, $const_headSize; \
	JBE  same; \
	LEAQ (SI)(CX*1), AX; \
	CMPQ AX, R9; \
	JA   differs; \
	MOVQ edge_text(DX), R13; \
more: \
	VMOVDQU   -32(SI)(CX*1), Y1; \
	VPCMPEQB  -32(R13)(CX*1), Y1, Y1; \
	VPMOVMSKB Y1, AX; \
	INCL      AX; \
	JNZ       differs; \
	SUBQ      $32, CX; \
	CMPQ      CX, $const_headSize; \
	JA        more; \
	JMP       same

// STORE puts a value of a type, with its bits in AX, in edge BX's place.
#define STORE(type) \
	IMUL3L $Value__size, edge_place(BX), CX; \
	MOVB   type, Value_Type(R10)(CX*1); \
	MOVQ   AX, Value_Bits(R10)(CX*1)

// func followWithVectors(t *matchState) stopReason
TEXT ·followWithVectors(SB), NOSPLIT, $0-9
	MOVQ    t+0(FP), DI
	MOVQ    matchState_input(DI), R8
	MOVQ    matchState_input+LENGTH(DI), R9
	ADDQ    R8, R9
	MOVQ    matchState_p(DI), SI
	ADDQ    R8, SI
	MOVQ    matchState_values(DI), R10
	MOVBLZX matchState_seen(DI), R11
	MOVQ    matchState_from(DI), BX
	LEAQ    ·vectors(SB), R12

edge:
	VMOVDQU (SI), Y0
	MOVQ    edge_guess(BX), DX
	HEAD
	JNZ     search
	TAIL(guessTail, matched, search)

search:
	MOVQ edge_next(BX), CX

descend:
	MOVQ    fork_edge(CX), DX
	MOVQ    fork_labels(CX), R13
	TESTQ   R13, R13
	JZ      leaf
	MOVQ    fork_at(CX), AX
	ADDQ    SI, AX
	CMPQ    AX, R9
	JAE     unknown
	MOVBLZX (AX), AX
	MOVBLZX (R13)(AX*1), AX
	TESTL   AX, AX
	JZ      short
	MOVQ    fork_children(CX), CX
	MOVQ    -8(CX)(AX*8), CX
	JMP     descend

short:
	MOVQ  fork_short(CX), DX
	TESTQ DX, DX
	JNZ   verify
	JMP   unknown

leaf:
	MOVQ DX, edge_guess(BX)

verify:
	HEAD
	JNZ unknown
	TAIL(foundTail, matched, unknown)

matched:
	ADDQ    edge_text+LENGTH(DX), SI
	MOVQ    DX, BX
	MOVBLZX edge_keys(BX), AX
	TESTL   AX, R11
	JNZ     unknown
	ORL     AX, R11
	MOVQ    edge_kind(BX), AX
	TESTQ   AX, AX
	CMOVQEQ matchState_kind(DI), AX
	MOVQ    AX, matchState_kind(DI)
	CMPB    edge_then(BX), $const_thenValue
	JNE     noScalar
	CMPB    (SI), $'"'
	JEQ     string

	// Many numbers have one digit.
	MOVBLZX (SI), AX
	MOVBLZX 1(SI), CX
	CMPB    vectorTable_endsNumber(R12)(CX*1), $0
	JEQ     number
	SUBL    $'0', AX
	CMPL    AX, $9
	JA      scalar
	INCQ    SI
	STORE($const_TypeUnsigned)
	JMP     edge

number:
	// A whole number of up to 16 digits, with no sign and no leading zero.
	VMOVDQU    (SI), X0
	VPSUBB     vectorTable_zero(R12), X0, X0
	VPMINUB    vectorTable_nine(R12), X0, X1
	VPCMPEQB   X0, X1, X1
	VPMOVMSKB  X1, AX
	NOTL       AX
	TZCNTL     AX, R13
	JZ         scalar // no digit
	MOVBLZX    (SI)(R13*1), AX
	CMPB       vectorTable_endsNumber(R12)(AX*1), $0
	JEQ        scalar
	CMPB       (SI), $'0'
	JEQ        scalar
	ADDQ       R13, SI
	VPSHUFB    vectorTable_alignRight(R12)(R13*1), X0, X0
	VPMADDUBSW vectorTable_tens(R12), X0, X0
	VPMADDWD   vectorTable_hundreds(R12), X0, X0
	VPACKUSDW  X0, X0, X0
	VPMADDWD   vectorTable_myriads(R12), X0, X0
	VMOVQ      X0, CX
	MOVL       CX, AX
	SHRQ       $32, CX
	IMUL3Q     $100000000, AX, AX
	ADDQ       CX, AX
	STORE($const_TypeUnsigned)
	JMP        edge

	// A string with no escape. R13 is first the offset of its closing quote.
string:
	MOVQ $(1-32), R13

scan:
	ADDQ      $32, R13
	VMOVDQU   (SI)(R13*1), Y0
	VPMINUB   vectorTable_control(R12), Y0, Y1
	VPCMPEQB  Y0, Y1, Y1
	VPCMPEQB  vectorTable_quote(R12), Y0, Y2
	VPCMPEQB  vectorTable_backslash(R12), Y0, Y0
	VPOR      Y1, Y2, Y1
	VPOR      Y0, Y1, Y0
	VPMOVMSKB Y0, AX
	TZCNTL    AX, AX
	JCS       scan
	ADDQ      AX, R13
	CMPB      (SI)(R13*1), $'"'
	JNE       scalar
	LEAQ      1(SI)(R13*1), DX // what follows the string
	CMPB      edge_verbatim(BX), $0
	JNE       text
	MOVWLZX   1(SI), AX
	ORL       $0x2000, AX
	CMPL      AX, $('0'|'x'<<8)
	JEQ       hexNumber
	CMPQ      R13, $(1+16)
	JEQ       objectID

text:
	SUBQ R8, SI
	LEAQ 1(SI), AX
	SHLQ $32, AX
	ADDQ SI, AX
	ADDQ R13, AX
	MOVQ DX, SI
	STORE($const_TypeText)
	JMP  edge

objectID:
	VMOVDQU 1(SI), X0
	DECQ    R13
	MOVL    $const_TypeSID, R14
	JMP     hex

hexNumber:
	VMOVDQU 3(SI), X0
	SUBQ    $3, R13
	JZ      scalar
	CMPQ    R13, $16
	JA      scalar
	MOVL    $const_TypeUnsigned, R14

	// R13 hex digits in X0, for a value of type R14.
hex:
	VPSUBB     vectorTable_zero(R12), X0, X1
	VPOR       vectorTable_caseBit(R12), X0, X0
	VPSUBB     vectorTable_lowerA(R12), X0, X0
	VPMINUB    vectorTable_nine(R12), X1, X2
	VPMINUB    vectorTable_five(R12), X0, X3
	VPCMPEQB   X1, X2, X2
	VPCMPEQB   X0, X3, X3
	VPOR       X2, X3, X2
	VPMOVMSKB  X2, AX
	NOTL       AX
	BZHIL      R13, AX, AX
	JNZ        scalar
	VPADDB     vectorTable_ten(R12), X0, X0
	VPMINUB    X0, X1, X0
	VPSHUFB    vectorTable_alignRight(R12)(R13*1), X0, X0
	VPMADDUBSW vectorTable_sixteens(R12), X0, X0
	VPACKUSWB  X0, X0, X0
	VMOVQ      X0, AX
	BSWAPQ     AX
	MOVQ       DX, SI
	STORE(R14)
	JMP        edge

noScalar:
	CMPB edge_then(BX), $const_thenPayload
	JNE  closing
	MOVQ BX, matchState_opener(DI)
	LEAQ kind_payloads(AX), BX
	JMP  edge

closing:
	MOVQ    edge_template(BX), AX
	TESTQ   AX, AX
	CMOVQEQ matchState_template(DI), AX
	MOVQ    AX, matchState_template(DI)
	MOVL    $const_atEnd, AX
	CMPB    edge_then(BX), $const_thenEnd
	JEQ     done
	CMPB    edge_then(BX), $const_thenMembers
	JNE     unknown
	MOVL    edge_place(BX), AX
	SUBQ    AX, SI
	MOVQ    matchState_opener(DI), BX
	JMP     edge

unknown:
	MOVL $const_atUnknown, AX
	JMP  done

scalar:
	MOVL $const_atScalar, AX

done:
	SUBQ R8, SI
	MOVQ SI, matchState_p(DI)
	MOVQ BX, matchState_from(DI)
	MOVB R11, matchState_seen(DI)
	MOVB AX, ret+8(FP)
	VZEROUPPER
	RET
