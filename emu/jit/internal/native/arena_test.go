package native

import (
	"reflect"
	"testing"

	_ "github.com/xeparity/xeparity/emu/testflags"
)

// Overwriting a pointer to a thread that had been collected once crashed the collector.
func TestDataHoldsNoPointers(t *testing.T) {
	var visit func(path string, of reflect.Type)
	visit = func(path string, of reflect.Type) {
		switch kind := of.Kind(); {
		case kind == reflect.Array:
			visit(path, of.Elem())
		case kind == reflect.Struct:
			for field := range of.Fields() {
				visit(path+"."+field.Name, field.Type)
			}
		case kind > reflect.Uintptr:
			t.Errorf("%s is a %v", path, of)
		}
	}
	visit("Data", reflect.TypeFor[Data]())
}
