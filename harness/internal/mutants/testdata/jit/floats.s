# Checks that one instruction makes for another, or for every pass of a loop.
.macro keep
	stfdu f1, 8(r14)
	mffs f0
	stfdu f0, 8(r14)
	lfd f0, 0(r15)
	mtfsf 0xFF, f0
.endm

function _start
	la r14, results
	la r15, numbers
	keep

	# A zero addend does not excuse the factors, whose product is on the brink of underflow.
	lfd f4, 8(r15)
	li r4, 1
	mtctr r4
1:	lfd f2, 16(r15)
	lfd f3, 24(r15)
	fmadd f1, f2, f3, f4
	bdnz 1b
	keep

	# Nor does a denormal product's worth of one.
	lfd f4, 32(r15)
	mtctr r4
1:	lfd f2, 40(r15)
	lfd f3, 48(r15)
	fmadd f1, f2, f3, f4
	bdnz 1b
	keep

	# An enabled exception withholds the result.
	mtfsb1 24
	lfd f2, 56(r15)
	fsub f1, f2, f2
	fcmpu cr0, f1, f1
	keep
	mtfsb1 28
	lfd f2, 24(r15)
	fmul f1, f2, f2
	keep

	# This double is a single's denormal, which is stored without rounding.
	lfd f2, 64(r15)
	stfsu f2, 8(r14)
	keep
	lfd f2, 64(r15)
	frsp f1, f2
	keep

	# The status comes from an operand that the result replaces.
	lfd f1, 24(r15)
	fadd f1, f1, f1
	keep

	la r16, vectors
	la r17, vector_results
	.irp n, 1, 2, 3, 4, 5
	li r4, 16 * (\n - 1); lvx v\n, r16, r4
	.endr
	vxor v0, v0, v0
	keep

	# A factor is checked where it is made.
	vspltw v6, v1, 0
	vmaddfp v7, v6, v2, v0
	stvx v7, 0, r17

	# Host and guest choose differently among NaNs.
	vmsum4fp128 v7, v3, v4
	li r4, 16; stvx v7, r17, r4

	# Once the vector code has been made to flush denormals, fsel must still see one.
	lfd f2, 24(r15)
	lfd f3, 56(r15)
	li r31, 40
1:	vaddfp v7, v5, v5
	fsel f1, f2, f3, f2
	addic. r31, r31, -1
	bgt 1b
	lfd f2, 72(r15)
	beq 1b
	keep
	return 0

	.data
	.balign 8
numbers:
	.quad 1 << 25, 0, 0x0020000000000001, 0x3FDFFFFFFFFFFFFE
	.quad 0x0010000000000000, 0x1A70000000000000, 0x9A70000000000000, 0x7FF0000000000000, 0x380FFFFFFFFFFFFF
	.quad 0x8000000000000001
	.balign 16
vectors:
	.long 0x01000001, 0, 0, 0,  0x3EFFFFFE, 0, 0, 0
	.long 0, 0x7FC00001, 0x7FC00002, 0x7FC00003,  0x7FC00004, 0x7FC00005, 0x7FC00006, 0x7FC00007
	.long 0x7FA00001, 0, 0, 0
vector_results: .space 32
results: .space 256
