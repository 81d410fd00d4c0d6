# Conditional stores that succeed, that fail, and at last one that is misaligned.
function _start
	la r14, words
	li r4, 8
	li r5, 5
	lwarx r6, 0, r14
	stwcx. r5, 0, r14
	ldarx r6, r14, r4
	stdcx. r5, r14, r4
	li r5, 6
	lwarx r6, 0, r14
	stwcx. r5, r14, r4
	stwcx. r5, 0, r14
	li r4, 1
	lwarx r6, r14, r4
	return 0

	.data
	.balign 8
words:	.space 16
