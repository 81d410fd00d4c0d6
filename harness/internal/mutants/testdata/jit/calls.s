# Calls and jumps that do not go where they used to, for long enough that the
# profiled JIT has guessed. Each leaves its mark in r14.
function _start
	li r14, 0
	la r30, add1
	bl indirect
	la r30, add2
	bl indirect

	# A switch with two cases, and then a third beyond them.
	li r29, 1
	bl switch
	li r29, 3
	bl switch

	bl skips
	addi r14, r14, 100
	la r30, add1
	mtctr r30
	bctrl
	la r30, same_slot
	mtctr r30
	bctrl

	# The branches that count or link.
	li r30, 3
	mtctr r30
1:	addi r14, r14, 7
	bdnz 1b
	bl counted_return
	mfctr r30
	add r14, r14, r30
	return r14

indirect:
	mflr r28
	load r31, 100000
1:	mtctr r30
	bctrl
	addic. r31, r31, -1
	bne 1b
	mtlr r28
	blr

switch:
	load r31, 50000
	la r30, 2f
1:	and r4, r31, r29
	slwi r4, r4, 3
	add r4, r4, r30
	mtctr r4
	bctr
2:	.irp n, 1, 2, 3, 4
	addi r14, r14, \n
	b 3f
	.endr
3:	addic. r31, r31, -1
	bne 1b
	blr

# It returns past the instruction after its call.
skips:	mflr r4
	addi r4, r4, 4
	mtlr r4
	blr

counted_return:
	bdnzlr
	blr

add1:	addi r14, r14, 1
	blr
add2:	addi r14, r14, 2
	blr
	.space 0x40000 - (. - add1)
same_slot:
	addi r14, r14, 1000
	blr
