package xenialog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/xeparity/xeparity/harness/internal/event/scan"
)

// record is one message: a line with a prefix such as "d> F8000008 ", and the
// lines without one that follow it.
type record struct {
	level  byte
	handle uint32 // of the thread, or a host's id for one that the guest cannot see
	text   []byte
	line   int64
}

const prefixSize = len("d> F8000008 ")

func parsePrefix(line []byte) (handle uint32, ok bool) {
	if len(line) < prefixSize || line[1] != '>' || line[2] != ' ' || line[prefixSize-1] != ' ' {
		return 0, false
	}
	n, err := strconv.ParseUint(string(line[3:prefixSize-1]), 16, 32)
	return uint32(n), err == nil
}

// eachRecord calls use for every record, which is valid only until it returns.
// A last line with no end is dropped: Xenia was killed while writing it.
func eachRecord(in *bufio.Reader, use func(*record) error) error {
	var r record
	for number := int64(1); ; number++ {
		line, err := in.ReadSlice('\n')
		switch {
		case errors.Is(err, io.EOF):
			return use(&r)
		case errors.Is(err, bufio.ErrBufferFull):
			return fmt.Errorf("line %d is longer than %d MiB", number, scan.MaxLine>>20)
		case err != nil:
			return err
		}
		line = bytes.TrimSuffix(line[:len(line)-1], []byte("\r"))
		handle, starts := parsePrefix(line)
		if !starts {
			if len(r.text) < scan.MaxLine {
				r.text = append(append(r.text, '\n'), line...)
			}
			continue
		}
		if err := use(&r); err != nil {
			return err
		}
		r = record{line[0], handle, append(r.text[:0], line[prefixSize:]...), number}
	}
}
