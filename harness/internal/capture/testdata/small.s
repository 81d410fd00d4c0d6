function _start
	call	KeQuerySystemTime, time
	return	[time]

	.data
time:	.quad	0
