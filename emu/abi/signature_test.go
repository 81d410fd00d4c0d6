package abi

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEverySignatureIsWellFormed(t *testing.T) {
	const mostArgs = 13 // the C header has room for so many
	for _, e := range All() {
		s := SignatureOf(e.Name)
		if s == nil {
			continue
		}
		if e.Variable || len(s.Args) > mostArgs || s.Start.Place != s.Context.Place {
			t.Errorf("%s cannot have the signature %+v", e.Name, s)
		}
		keys := map[string]bool{}
		add := func(key string) {
			if keys[key] {
				t.Errorf("%s has %s twice", e.Name, key)
			}
			keys[key] = true
		}
		for _, a := range s.Args {
			add("args." + a.Name)
		}
		for _, c := range s.In {
			add(fmt.Sprint("in.", c.Name, c.IsText()))
		}
		for _, c := range s.Out {
			add("out." + c.Name)
		}
	}
}

func TestSplitNamesTheFields(t *testing.T) {
	for _, c := range []struct {
		export, output string
		args           []uint64
		data, want     string
	}{
		{"NtReadFile", "status_out", nil, "c000001100000010", ".status:status=c0000011 .information:u32=10"},
		{"NtReadFile", "status_out", nil, "c00000110000", ".status:status=c0000011"},
		{"NtCreateEvent", "handle_out", nil, "f8000004", ":handle=f8000004"},
		{"RtlCaptureStackBackTrace", "trace_out", nil, "8200000482000008", "[0]:address=82000004 [1]:address=82000008"},
		{"KeInitializeSemaphore", "semaphore", nil, "05eeeeee00000001eeeeeeeeeeeeeeee00000002", ".type:u8=5 .state:i32=1 .limit:i32=2"},
		{"NtQueryInformationFile", "buffer", []uint64{4: 14}, "0000000100000000", ".position:i64=100000000"},
		{"NtQueryInformationFile", "buffer", []uint64{4: 9}, "00000002616200ee", ".name_length:u32=2 .name:text=6162"},
		{"NtQueryInformationFile", "buffer", []uint64{4: 99}, "0102", ".data:bytes=102"},
	} {
		out := SignatureOf(c.export).Out
		step := out[slices.IndexFunc(out, func(step Capture) bool { return step.Name == c.output })]
		data, _ := hex.DecodeString(c.data)
		var got []string
		for _, v := range step.Split(nil, c.args, data) {
			got = append(got, fmt.Sprintf("%s:%s=%x", v.Path(), v.Type.Name, v.Number))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s %s: got %q, want %s", c.export, c.output, got, c.want)
		}
	}
}

func TestHashShowsAnyOneChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOfN(rapid.Byte(), 1, 200).Draw(t, "data")
		before := Hash(data)
		data[rapid.IntRange(0, len(data)-1).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "change")
		if Hash(data) == before {
			t.Fatalf("both hash to %08x", before)
		}
	})
}

func TestNamesOfResults(t *testing.T) {
	got := []string{StatusName(0xC000000F), StatusName(0xC0), StatusName(0xC0000103), StatusName(0xC00000F0), StatusName(1), ErrorName(997)}
	want := []string{"STATUS_NO_SUCH_FILE", "STATUS_USER_APC", "STATUS_NOT_A_DIRECTORY", "STATUS_INVALID_PARAMETER_2", "", "ERROR_IO_PENDING"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
