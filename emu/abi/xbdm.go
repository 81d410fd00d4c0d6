package abi

// The debug monitor's results.
const (
	DebugOK             HResult = 0x02DA0000
	DebugFailed         HResult = 0x82DA0000
	DebugEndOfList      HResult = 0x82DA0104
	DebugBufferTooSmall HResult = 0x82DA0105
)
