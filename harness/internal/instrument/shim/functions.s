# The hook that logs the title's own calls and returns. A hook's stub has made a
# frame, kept r0 there, put the title's lr in r0 and called us; after its code
# stands the function's address. Optimised code may keep a value in any register
# across a call, so all are preserved.

	.set	H_R0, 8
	.set	H_LR, 0x10
	.set	H_CR, 0x18
	.set	H_CTR, 0x20
	.set	H_R11, 0x28
	.set	H_R12, 0x30

	.text
hook:	std	r0, H_LR(r1)
	std	r11, H_R11(r1)
	std	r12, H_R12(r1)
	mfcr	r0
	std	r0, H_CR(r1)
	la	r11, calls
	lwz	r11, 0(r11)
	load	r12, WINDOW_FROM
	subf	r11, r12, r11
	load	r12, WINDOW_SIZE
	cmplw	r11, r12
	bge	3f

	mfctr	r0
	std	r0, H_CTR(r1)
	prologue
	addi	r28, r1, FRAME
	arguments std, 3
	lwz	r27, -4(r28)
	lwz	r24, HOOK_ADDRESS(r27)
	andi.	r25, r24, HOOK_RETURNS
	li	r3, RECORD_ENTER
	li	r26, 8
	beq	1f
	li	r3, RECORD_LEAVE
	li	r26, 1
1:	bl	open
	thread_id r3
	bl	number
	lwz	r3, H_LR + 4(r28)
	xoris	r3, r3, SITE_BIAS >> 16
	bl	number
	clrrwi.	r3, r24, 2
	bne	1f
	lwz	r3, H_CTR + 4(r28)
1:	xoris	r3, r3, SITE_BIAS >> 16
	bl	number
	stfd	f1, RESULT(r1)
	ld	r3, RESULT(r1)
	bl	number
	addi	r27, r1, ARGS - 8
2:	bl	room
	ldu	r3, 8(r27)
	bl	number
	addi	r26, r26, -1
	cmpwi	r26, 0
	bne	2b
	li	r4, 0
	bl	close
	arguments ld, 3
	wipe
	epilogue
	ld	r0, H_CTR(r1)
	mtctr	r0

3:	ld	r0, H_CR(r1)
	mtcr	r0
	ld	r0, H_LR(r1)
	ld	r11, H_R11(r1)
	ld	r12, H_R12(r1)
	blr
