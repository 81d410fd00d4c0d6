# Six threads work, then count under a critical section, and then with lwarx and stwcx.
	.set PASSES, 200000

_start:
	call RtlInitializeCriticalSection, section
	load r31, handles
	li r30, 6
1:	thread r31, worker
	addi r31, r31, 4
	addic. r30, r30, -1
	bne 1b
	li r30, 6
2:	addi r31, r31, -4
	join r31
	addic. r30, r30, -1
	bne 2b
	assert [guarded], 6 * PASSES
	assert [atomic], 6 * PASSES
	exit 0

function worker
	load r31, PASSES
	load r29, guarded
	load r28, atomic
1:	li r11, 20
	mtctr r11
2:	rotlwi r10, r30, 5
	xor r30, r10, r31
	mulli r30, r30, 33
	bdnz 2b
	call RtlEnterCriticalSection, section
	lwz r11, 0(r29)
	addi r11, r11, 1
	stw r11, 0(r29)
	call RtlLeaveCriticalSection, section
3:	lwarx r11, 0, r28
	addi r11, r11, 1
	stwcx. r11, 0, r28
	bne 3b
	addic. r31, r31, -1
	bne 1b
	return

	.data
section: .space 28
handles: .space 24
guarded: .long 0
atomic: .long 0
