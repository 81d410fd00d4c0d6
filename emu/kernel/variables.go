package kernel

// Where Xenia's canary has its variables.
const (
	objectTypes        = variablePages
	bootEnumerationEnd = variablePages + 0x250
	debugMonitorData   = variablePages + 0x2000
	certMonitorData    = variablePages + 0x3000
	hardwareInfo       = variablePages + 0x4000
	gameRegion         = variablePages + 0x5000
	titleModule        = variablePages + 0x6000
	loadedImageName    = variablePages + 0x7000
	loadedCommandLine  = variablePages + 0x8000
	kernelVersion      = variablePages + 0x9000
	timeStampBundle    = variablePages + 0xA000
)

// maxImageName is the room for the title's path, without its terminator.
const maxImageName = 0xFF

func init() {
	const hasHardDisk = 0x20
	version := [...]uint16{2, 0, 1888, 0}
	implement(
		fixedVariable("KeDebugMonitorData", debugMonitorData, uint32(0)),
		fixedVariable("KeCertMonitorData", certMonitorData, uint32(0)),
		fixedVariable("XboxHardwareInfo", hardwareInfo, [...]uint32{hasHardDisk, cpuCount << 24}),
		fixedVariable("ExConsoleGameRegion", gameRegion, ^uint32(0)),
		fixedVariable("XboxKrnlVersion", kernelVersion, version),
		fixedVariable("XboxKrnlBaseVersion", kernelVersion, version),
		fixedVariable("UsbdBootEnumerationDoneEvent", bootEnumerationEnd, [...]uint32{notificationEvent << 24, 1}),
		variable("XexExecutableModuleHandle", func(k *Kernel) uint32 { return k.place(titleModule, k.title.Pointer) }),
		variable("ExLoadedImageName", func(k *Kernel) uint32 {
			return k.place(loadedImageName, []byte(k.title.Path)[:min(len(k.title.Path), maxImageName)])
		}),
		// As in Xenia, the command line does not depend on what the user calls the file.
		fixedVariable("ExLoadedCommandLine", loadedCommandLine, []byte(`"default.xex"`)),
		variable("KeTimeStampBundle", startTimeStamps),
	)
	for i := range objectKinds {
		const poolTag = 0x18
		kind, addr := &objectKinds[i], objectTypeAddress(i)
		implement(variable(kind.variable, func(k *Kernel) uint32 { return k.place(addr+poolTag, kind.tag) - poolTag }))
	}
}

func fixedVariable(name string, addr ptr, value any) *Export {
	return variable(name, func(k *Kernel) uint32 { return k.place(addr, value) })
}

// place stores a value of fixed size, and returns its address.
func (k *Kernel) place(addr ptr, value any) uint32 {
	k.pokeBytes(addr, packed(value))
	return uint32(addr)
}

// startTimeStamps keeps the bundle current to the millisecond, as the clock interrupt does.
func startTimeStamps(k *Kernel) uint32 {
	update := func() {
		ms := k.clock / millisecond
		ticks := ms * (millisecond / ntTick)
		k.poke64(timeStampBundle, ticks)
		k.poke64(timeStampBundle+8, bootTime+ticks)
		k.poke32(timeStampBundle+16, uint32(ms))
	}
	update()
	k.every((k.clock/millisecond+1)*millisecond, millisecond, update)
	return timeStampBundle
}

// objectKinds are the OBJECT_TYPE variables, in their order in memory.
var objectKinds = [...]struct {
	variable string
	typ      ObjectType // 0 for a kind of which this kernel makes no objects
	tag      uint32
}{
	{"ExThreadObjectType", ThreadType, 0x65726854},
	{"ExEventObjectType", EventType, 0x76657645},
	{"ExMutantObjectType", MutantType, 0x6174754D},
	{"ExSemaphoreObjectType", SemaphoreType, 0x616D6553},
	{"ExTimerObjectType", TimerType, 0x656D6954},
	{"IoCompletionObjectType", IOCompletionType, 0x706D6F43},
	{"IoDeviceObjectType", 0, 0x69766544},
	{"IoFileObjectType", FileType, 0x656C6946},
	{"ObDirectoryObjectType", 0, 0x65726944},
	{"ObSymbolicLinkObjectType", 0, 0x626D7953},
}

func objectTypeAddress(index int) ptr {
	const objectTypeSize = 0x1C
	return objectTypes + objectTypeSize*ptr(index)
}
