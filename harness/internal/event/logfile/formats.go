package logfile

import (
	"bufio"
	"bytes"
	"io"

	"github.com/xeparity/xeparity/harness/internal/event/selflog"
	"github.com/xeparity/xeparity/harness/internal/event/xenialog"
)

// format is a kind of log other than JSON Lines.
type format struct {
	// recognise is given the first headSize bytes of a log, or all of a shorter one.
	recognise func(head []byte) bool
	// convert writes the log as JSON Lines. It stops when a write fails.
	convert func(out io.Writer, in io.Reader) error
}

// formats are tried in order.
var formats = []format{{selflog.Recognise, selflog.Convert}, {xenialog.Recognise, xenialog.Convert}}

// headSize is how far into a log its format must show.
const headSize = 4 << 20

// convert returns the text as JSON Lines. Text of no known format is left for
// the reader to refuse.
func (f *File) convert(text io.Reader) (io.Reader, error) {
	in := bufio.NewReader(text)
	start, err := peek(in, 2)
	if err != nil || bytes.Equal(start, []byte(`{"`)) {
		return in, err
	}
	in = bufio.NewReaderSize(in, headSize)
	head, err := peek(in, headSize)
	if err != nil || bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) {
		return in, err
	}
	for _, format := range formats {
		if format.recognise(head) {
			r, w := io.Pipe()
			done := make(chan struct{})
			go func() {
				defer close(done)
				w.CloseWithError(format.convert(w, in))
			}()
			f.stopConverting = func() {
				_ = r.Close()
				<-done
			}
			return r, nil
		}
	}
	return in, nil
}
