package kernel

// ioState is what files, devices and XAM keep.
type ioState struct{}

// describeIO adds to d what they keep that is in no object and not in guest memory.
func (k *Kernel) describeIO(d map[string]any) {
	files := k.config.Files.Hash()
	d["files"] = files[:]
}

// startDevices maps the devices' registers.
func (k *Kernel) startDevices() {}
