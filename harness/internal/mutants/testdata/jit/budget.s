# Two threads take turns in loops of every shape, so each turn must end on its very instruction.
function _start
	thread handle, work
	bl work
	join handle
	return

function work
	la r14, total
	load r15, 30000
1:	lwz r4, 0(r14)
	andi. r5, r15, 5
	beq 2f
	addi r4, r4, 3
2:	mulli r4, r4, 33
	stw r4, 0(r14)
	addic. r15, r15, -1
	bne 1b

	# Only a return goes round this one, and only a call the next.
	load r15, 30000
	la r16, 3f
3:	lwz r4, 0(r14)
	mulli r4, r4, 35
	add r4, r4, r15
	stw r4, 0(r14)
	addic. r15, r15, -1
	mtlr r16
	bnelr

	load r15, 30000
4:	lwz r4, 0(r14)
	mulli r4, r4, 37
	add r4, r4, r15
	stw r4, 0(r14)
	addic. r15, r15, -1
	bnel 4b
	return

	.data
handle:	.long 0
total:	.long 1
