# Megabytes of code: 4,000 different functions of 133 instructions, each called in turn.
	.ifndef ROUNDS
	.set ROUNDS, 100
	.endif
	.ifndef FUNCTIONS
	.set FUNCTIONS, 4000
	.endif
	.set STEPS, 12
	.set SIZE, 4 * (11 * STEPS + 1)

	.text
	.globl _start
_start:
	stwu 1, -256(1)
	li 3, 1
	li 4, 2
	li 31, 10 * ROUNDS
1:	.set n, 0
	.rept FUNCTIONS
	bl functions + n * SIZE
	.set n, n + 1
	.endr
	addic. 31, 31, -1
	beq 2f
	b 1b
2:	li 0, 1 # exit
	li 3, 0
	sc

functions:
	.set n, 1
	.rept FUNCTIONS
	.rept STEPS
	.set n, (n * 1103515245 + 12345) & 0x7FFFFFFF
	lwz 9, 8 + 4 * (n >> 8 & 31)(1)
	xori 10, 3, n >> 12 & 0xFFFF
	rotlwi 10, 10, n >> 20 & 31
	add 3, 9, 10
	cmpwi 3, n >> 16 & 0x3FFF
	beq 2f
	slwi 11, 4, 3
	subf 4, 11, 3
2:	srwi 9, 4, 5
	xor 4, 4, 9
	stw 4, 8 + 4 * (n >> 16 & 31)(1)
	.endr
	blr
	.endr
