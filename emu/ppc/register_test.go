package ppc

import "testing"

func TestRegistersCoverTheState(t *testing.T) {
	var s, copied State
	for r := range Registers() {
		r.Set(&s, Value{uint64(r), 0xE1E1E1E1E1E1E101 + uint64(r)<<8})
	}
	for r := range Registers() {
		RegisterNamed(r.String()).Set(&copied, Value{}.WithLow(r.Get(&s).Bytes(r.Size())))
	}
	if copied != s || !s.Reserved || s.CA != 1 || s.VR[127][1] == 0 || s.FPR[31] == 0 || s.GPR[31]>>32 == 0 {
		t.Errorf("got %+v\nwant %+v", copied, s)
	}
	if last := RegR0 + 31; last.String() != "r31" || last+1 != RegLR {
		t.Errorf("%v is followed by %v", last, last+1)
	}
}
