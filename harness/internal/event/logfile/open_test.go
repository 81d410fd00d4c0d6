package logfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	_ "github.com/xeparity/xeparity/emu/testflags"
)

func TestEncodings(t *testing.T) {
	const text = `{"kind":"k","tid":1,"tid_event_idx":0,"payload":{"path":"é"}}` + "\n" + ` {"kind":"k","tid":2,"tid_event_idx":0,"payload":{"n":7}}` + "\n"
	want := []any{map[string]any{"path": "é"}, map[string]any{"n": uint64(7)}}
	windows := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(windows)
	var gzipped bytes.Buffer
	z := gzip.NewWriter(&gzipped)
	if _, err := io.WriteString(z, windows); err != nil || z.Close() != nil {
		t.Fatal(err)
	}
	zstandard := zstd.EncodeTo(nil, []byte(text))

	open := func(content string) (payloads []any, err error) {
		path := filepath.Join(t.TempDir(), "log")
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		f, err := Open(t.Context(), path, nil)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		e, err := f.Next()
		for ; err == nil; e, err = f.Next() {
			payloads = append(payloads, e.Any(e.Shape.Layout.Tree()))
		}
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return payloads, err
	}
	for name, content := range map[string]string{"CRLF and BOM": windows, "UTF-16": utf16, "gzip": gzipped.String(), "zstd": string(zstandard)} {
		if got, err := open(content); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	for name, content := range map[string][]byte{"gzip": gzipped.Bytes(), "zstd": zstandard} {
		for _, size := range []int{5, len(content) / 2, len(content) - 1} {
			if _, err := open(string(content[:size])); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("%s cut to %d bytes: got %v", name, size, err)
			}
		}
	}
}
