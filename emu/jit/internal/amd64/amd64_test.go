package amd64

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/arch/x86/x86asm"
	"pgregory.net/rapid"

	_ "github.com/xeparity/xeparity/emu/testflags"
)

// decode wants the code to be exactly one instruction.
func decode(t interface{ Fatalf(string, ...any) }, code []byte) x86asm.Inst {
	inst, err := x86asm.Decode(code, 64)
	if err != nil || inst.Len != len(code) {
		t.Fatalf("% x decodes to %v, of %d bytes: %v", code, inst, inst.Len, err)
	}
	return inst
}

func TestInstructions(t *testing.T) {
	m := At(RBP, -8)
	for want, emit := range map[string]func(a *Assembler){
		"add rax, r9":                    func(a *Assembler) { a.Do(Add, Q, RAX, R9) },
		"or byte ptr [rbp-0x8], sil":     func(a *Assembler) { a.Do(Or, B, m, RSI) },
		"adc eax, -0x1":                  func(a *Assembler) { a.Do(Adc, L, RAX, Imm(-1)) },
		"and r8d, 0x80":                  func(a *Assembler) { a.Do(And, L, R8, Imm(128)) },
		"sub qword ptr [rbp-0x8], 0x7f":  func(a *Assembler) { a.Do(Sub, Q, m, Imm(127)) },
		"xor dl, byte ptr [rbp-0x8]":     func(a *Assembler) { a.Do(Xor, B, RDX, m) },
		"cmp dword ptr [rip+0x39], 0x1":  func(a *Assembler) { a.Do(Cmp, L, Fixed(64), Imm(1)) },
		"mov word ptr [rbp-0x8], 0x1234": func(a *Assembler) { a.Mov(W, m, Imm(0x1234)) },
		"mov r9d, 0x5":                   func(a *Assembler) { a.MovConstant(R9, 5) },
		"mov rcx, -0x5":                  func(a *Assembler) { a.MovConstant(RCX, 1<<64-5) },
		"mov r10, 0x100000000":           func(a *Assembler) { a.MovConstant(R10, 1<<32) },
		"test dil, 0x40":                 func(a *Assembler) { a.Test(B, RDI, Imm(64)) },
		"test r15, rbx":                  func(a *Assembler) { a.Test(Q, R15, RBX) },
		"lea edx, ptr [4*rax]":           func(a *Assembler) { a.To(Lea, L, RDX, Absolute(0).Indexed(RAX, 2)) },
		"imul rax, rdx":                  func(a *Assembler) { a.To(Imul, Q, RAX, RDX) },
		"imul rbx, r8, -0x7":             func(a *Assembler) { a.ImulBy(Q, RBX, R8, -7) },
		"movzx eax, sil":                 func(a *Assembler) { a.To(MovzxB, L, RAX, RSI) },
		"movzx eax, si":                  func(a *Assembler) { a.To(MovzxW, L, RAX, RSI) },
		"movsx rax, bl":                  func(a *Assembler) { a.To(MovsxB, Q, RAX, RBX) },
		"movsx rax, bx":                  func(a *Assembler) { a.To(MovsxW, Q, RAX, RBX) },
		"movsxd rax, r9d":                func(a *Assembler) { a.To(MovsxL, Q, RAX, R9) },
		"lzcnt r9, rax":                  func(a *Assembler) { a.To(Lzcnt, Q, R9, RAX) },
		"tzcnt edx, eax":                 func(a *Assembler) { a.To(Tzcnt, L, RDX, RAX) },
		"movbe rsi, qword ptr gs:[r8d]":  func(a *Assembler) { a.To(Movbe, Q, RSI, At(R8, 0).InGS()) },
		"movbe word ptr gs:[edx], r9w":   func(a *Assembler) { a.To(MovbeStore, W, R9, At(RDX, 0).InGS()) },
		"cmovle eax, edx":                func(a *Assembler) { a.Cmov(Greater.Not(), L, RAX, RDX) },
		"setb dil":                       func(a *Assembler) { a.Set(Below, RDI) },
		"not r8":                         func(a *Assembler) { a.On(Not, Q, R8) },
		"neg edx":                        func(a *Assembler) { a.On(Neg, L, RDX) },
		"mul rbx":                        func(a *Assembler) { a.On(MulWide, Q, RBX) },
		"imul rbx":                       func(a *Assembler) { a.On(ImulWide, Q, RBX) },
		"div ebx":                        func(a *Assembler) { a.On(Div, L, RBX) },
		"idiv qword ptr [rbp-0x8]":       func(a *Assembler) { a.On(Idiv, Q, m) },
		"rdgsbase rax":                   func(a *Assembler) { a.On(Rdgsbase, Q, RAX) },
		"wrgsbase rdx":                   func(a *Assembler) { a.On(Wrgsbase, Q, RDX) },
		"ldmxcsr dword ptr [rbp-0x8]":    func(a *Assembler) { a.On(Ldmxcsr, L, m) },
		"cqo":                            func(a *Assembler) { a.ExtendSign(Q) },
		"rol r9w, 0x8":                   func(a *Assembler) { a.Shift(Rol, W, R9, 8) },
		"sar rax, 0x3f":                  func(a *Assembler) { a.Shift(Sar, Q, RAX, 63) },
		"jmp .+0x3b":                     func(a *Assembler) { a.Jump(Always, 64) },
		"js .+0x3a":                      func(a *Assembler) { a.Jump(Sign, 64) },
		"jnz .-0x2":                      func(a *Assembler) { a.Hop(NotEqual, -2) },
		"call .+0x3b":                    func(a *Assembler) { a.Call(64) },
		"call qword ptr [rbp-0x8]":       func(a *Assembler) { a.CallVia(m) },
		"jmp qword ptr [rbp-0x8]":        func(a *Assembler) { a.JumpVia(m) },
		"vpgatherdd xmm1, dword ptr [rax+4*xmm0], xmm2": func(a *Assembler) { a.Gather(X1, RAX, X0, X2) },
		"vfmsub213ps xmm0, xmm1, xmm2":                  func(a *Assembler) { a.V(Vfmsub231ps.OnFactor(), X0, X1, X2) },
		"cmc":                                           (*Assembler).ComplementCarry,
		"vpsrad xmm9, xmm2, 0x10":                       func(a *Assembler) { a.VShift(Vpsrad, X0+9, X2, 16) },
		"vblendvps xmm1, xmm2, xmm0, xmm12":             func(a *Assembler) { a.VBlend(Vblendvps, X1, X2, X0, X0+12) },
	} {
		var a Assembler
		emit(&a)
		if got := x86asm.IntelSyntax(decode(t, a.Code), 0, nil); got != want {
			t.Errorf("% x is %q, want %q", a.Code, got, want)
		}
	}
}

// x86asm lacks these, so the bytes are GNU as's.
func TestBitManipulation(t *testing.T) {
	var a Assembler
	a.ShiftBy(Shl, Q, RAX, R9, RDX)
	a.ShiftBy(Shr, L, R8, RBX, R10)
	a.ShiftBy(Sar, Q, RSI, At(RBP, 8), RCX)
	a.Rorx(L, R11, RDI, 7)
	a.Andn(Q, RAX, RDX, R14)
	if want := "\xc4\xc2\xe9\xf7\xc1\xc4\x62\x2b\xf7\xc3\xc4\xe2\xf2\xf7\x75\x08\xc4\x63\x7b\xf0\xdf\x07\xc4\xc2\xe8\xf2\xc6"; string(a.Code) != want {
		t.Errorf("got % x, want % x", a.Code, want)
	}
}

func TestAddresses(t *testing.T) {
	register := rapid.Map(rapid.IntRange(0, 15), func(n int) Operand { return Operand(n) })
	rapid.Check(t, func(t *rapid.T) {
		reg, base, index := register.Draw(t, "register"), register.Draw(t, "base"), register.Draw(t, "index")
		offset, shift := rapid.Int32().Draw(t, "offset"), rapid.Uint8Max(3).Draw(t, "shift")
		at, want := At(base, offset), x86asm.Mem{Base: x86asm.RAX + x86asm.Reg(base), Disp: int64(offset)}
		if index != RSP {
			at, want.Index, want.Scale = at.Indexed(index, shift), x86asm.RAX+x86asm.Reg(index), 1<<shift
		}
		var plain, vex Assembler
		plain.Mov(Q, reg, at)
		vex.V2(Vmovups, X0+reg, at)
		for first, code := range map[x86asm.Reg][]byte{x86asm.RAX: plain.Code, x86asm.X0: vex.Code} {
			inst := decode(t, code)
			got, _ := inst.Args[1].(x86asm.Mem)
			got.Disp = int64(int32(got.Disp))
			if got.Index == 0 {
				got.Scale = 0
			}
			if inst.Args[0] != first+x86asm.Reg(reg) || got != want {
				t.Fatalf("% x is %v, want register %d and %v", code, inst, reg, want)
			}
		}
	})
}

// Each Vector constant is named after its mnemonic, so the source is the list of cases.
func TestVectorOpcodes(t *testing.T) {
	set := token.NewFileSet()
	var files []*ast.File
	for _, name := range []string{"assembler.go", "vector.go"} {
		file, err := parser.ParseFile(set, name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	// The rest of the package is missing, but the constants need none of it.
	pkg, _ := (&types.Config{Error: func(error) {}}).Check("amd64", set, files, nil)
	count := 0
	for _, name := range pkg.Scope().Names() {
		c, ok := pkg.Scope().Lookup(name).(*types.Const)
		if !ok || c.Type().String() != "amd64.Vector" {
			continue
		}
		count++
		value, _ := constant.Uint64Val(c.Val())
		var a Assembler
		if op := Vector(value); opcode(op).digit() != 0 {
			a.VShift(op, X1, X2, 0)
		} else {
			a.VImm(op, X1, None, X2, 0)
		}
		inst, err := x86asm.Decode(a.Code, 64)
		if want := strings.ToUpper(strings.TrimRight(strings.TrimSuffix(name, "Store"), "LQ")); err != nil || inst.Op.String() != want {
			t.Errorf("%s decodes to %v: %v", name, inst, err)
		}
	}
	if count == 0 {
		t.Error("found no constants")
	}
}

func TestPaddingDoesNothing(t *testing.T) {
	for size := range int32(len(nops)) {
		var a Assembler
		a.Pad(size)
		if a.Len() != size || size > 0 && decode(t, a.Code).Op != x86asm.NOP {
			t.Errorf("%d bytes of padding are % x", size, a.Code)
		}
	}
}
