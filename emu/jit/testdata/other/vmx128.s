# VMX128, as a title's maths library uses it: transform, normalize and light 256 points.
	.set PASSES, 20000

_start:
	load r31, PASSES
	load r30, matrix
	li r11, 16
	lvx128 v64, 0, r30
	lvx128 v65, r11, r30
	li r11, 32
	lvx128 v66, r11, r30
	li r11, 48
	lvx128 v67, r11, r30
	vspltisw128 v100, 0
1:	load r10, points
	li r11, 256
	mtctr r11
2:	lvx128 v40, 0, r10
	vspltw128 v41, v40, 0
	vspltw128 v42, v40, 1
	vspltw128 v43, v40, 2
	vor128 v44, v67, v67
	vmaddfp128 v44, v41, v64
	vmaddfp128 v44, v42, v65
	vmaddfp128 v44, v43, v66
	vmsum3fp128 v45, v44, v44
	vrsqrtefp128 v45, v45
	vmulfp128 v44, v44, v45
	vmsum4fp128 v46, v44, v67
	vmaxfp128 v46, v46, v100
	vpermwi128 v44, v44, 0x63
	vrlimi128 v44, v46, 1, 0
	stvx128 v44, 0, r10
	addi r10, r10, 16
	bdnz 2b
	addic. r31, r31, -1
	bne 1b
	exit 0

	.data
	.balign 16
matrix:
	.float 0.6, 0.8, 0, 0
	.float -0.8, 0.6, 0, 0
	.float 0, 0, 0.9, 0
	.float 0.1, 0.2, 0.3, 1
points:
	.space 256 * 16
