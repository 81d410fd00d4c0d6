#include "go_asm.h"
#include "textflag.h"

// Offsets in the kernel's siginfo and ucontext.
#define SIGINFO_CODE 8
#define SIGINFO_ADDR 16
#define UCONTEXT_RIP 168
#define UCONTEXT_ERR 192
#define UCONTEXT_TRAPNO 200

// func features(leaf uint32) uint32
TEXT ·features(SB), NOSPLIT, $0-12
	MOVL leaf+0(FP), AX
	XORL CX, CX
	CPUID
	MOVL CX, ret+8(FP)
	RET

// func jump(code uintptr)
TEXT ·jump(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ code+0(FP), AX
	JMP  AX

// func handlerAddress() uintptr
TEXT ·handlerAddress(SB), NOSPLIT, $0-8
	LEAQ handler<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET

// void handler(int signal, siginfo_t *info, ucontext_t *context)
//
// A fault in an arena is noted in its frame, and resumes at the frame's landing
// with every register as it was.
TEXT handler<>(SB), NOSPLIT|NOFRAME, $0
	MOVL DI, DI
	CMPL SIGINFO_CODE(SI), $0
	JLE  forward              // sent by a process, not raised by an instruction
	MOVQ UCONTEXT_RIP(DX), R8
	MOVQ R8, AX
	SHRQ $const_sizeShift, AX
	CMPQ AX, $const_maxArenas
	JAE  forward
	LEAQ ·arenas(SB), CX
	CMPL (CX)(AX*4), $0
	JEQ  forward

	SHLQ $const_sizeShift, AX
	MOVQ R8, Frame_FaultPC(AX)
	MOVQ UCONTEXT_TRAPNO(DX), CX
	MOVQ CX, Frame_Trap(AX)
	MOVQ SIGINFO_ADDR(SI), CX
	MOVQ CX, Frame_FaultAddr(AX)
	MOVQ UCONTEXT_ERR(DX), CX
	MOVQ CX, Frame_FaultCode(AX)
	MOVQ Frame_Landing(AX), CX
	MOVQ CX, UCONTEXT_RIP(DX)
	RET

forward:
	LEAQ ·previous(SB), AX
	MOVQ (AX)(DI*8), AX
	JMP  AX
