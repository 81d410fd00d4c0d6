package record

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// logFile is where a session's events go. Until it is opened, which is only
// after the boot, it discards them.
type logFile struct {
	file    *os.File
	encoder *zstd.Encoder // if the name ends in .zst
	frame   []byte
}

func (l *logFile) open(path string) (err error) {
	if strings.EqualFold(filepath.Ext(path), ".zst") {
		if l.encoder, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1)); err != nil {
			return err
		}
	}
	// Opened for reading too, a pipe would neither wait for its reader nor miss it.
	l.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	return err
}

// Write makes a whole frame of what it compresses, so that the log of a run
// that is killed stays readable.
func (l *logFile) Write(lines []byte) (_ int, err error) {
	switch {
	case l.encoder != nil:
		l.frame = l.encoder.EncodeAll(lines, l.frame[:0])
		_, err = l.file.Write(l.frame)
	case l.file != nil:
		_, err = l.file.Write(lines)
	}
	return len(lines), err
}

func (l *logFile) close() error {
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}
