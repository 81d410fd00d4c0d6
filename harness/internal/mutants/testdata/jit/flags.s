# Each comparison's operand changes before its result is read.
.macro keep
	mfcr r9
	stwu r9, 4(r14)
.endm

function _start
	la r14, results
	li r4, 1
	cmpwi r4, 1
	li r4, 2
	keep

	la r4, results
	mr r5, r4
	cmpw cr5, r4, r5
	lwzu r6, 4(r4)
	keep

	li r31, -5
	cmpwi r31, 0
	lmw r31, 0(r14)
	keep

	li r4, 1
	cmpwi r4, 1
	cmpwi cr1, r4, 0
	bne 1f
	addi r4, r4, -8
1:	keep

	li r4, -1
	srawi r4, r4, 1
	addze r4, r4
	stwu r4, 4(r14)

	# From here on comparisons copy XER.SO.
	lis r4, 0x8000
	mtxer r4
	cmpwi r4, 0
	keep

	# The same instruction, before and after it is rewritten.
	bl patched
	la r4, patched
	li r5, 2
	sth r5, 2(r4)
	bl patched
	return 0

	.section .patch, "awx"
patched:
	li r9, 1
	stwu r9, 4(r14)
	mflr r9
	blr

	.bss
	.balign 4096
results: .space 64
