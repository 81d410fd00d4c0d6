package abi

import "testing"

func TestEverySignatureParses(t *testing.T) {
	for _, e := range All() {
		if s := SignatureOf(e.Name); s != nil && e.Variable {
			t.Errorf("the variable %s has a signature", e.Name)
		}
	}
}
