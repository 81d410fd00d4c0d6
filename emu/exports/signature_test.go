package exports

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/xeparity/xeparity/emu/abi"
	"github.com/xeparity/xeparity/emu/kernel"
)

// kindsOf lists what a signature may call a value of these Go types. Any other type may be of any kind.
var kindsOf = map[reflect.Type][]abi.Kind{
	reflect.TypeFor[kernel.Void]():   {abi.KindUnused},
	reflect.TypeFor[abi.Status]():    {abi.KindStatus},
	reflect.TypeFor[abi.Win32]():     {abi.KindError, abi.KindHResult},
	reflect.TypeFor[abi.HResult]():   {abi.KindHResult},
	reflect.TypeFor[abi.Boolean]():   {abi.KindBool},
	reflect.TypeFor[abi.Flags]():     {abi.KindFlags},
	reflect.TypeFor[abi.Handle]():    {abi.KindHandle},
	reflect.TypeFor[abi.ObjectPtr](): {abi.KindObject},
	reflect.TypeFor[abi.BodyPtr]():   {abi.KindBody},
	reflect.TypeFor[float64]():       {abi.KindFloat},
}

func fits(typ reflect.Type, declared abi.Type) bool {
	if kinds := kindsOf[typ]; kinds != nil {
		return slices.Contains(kinds, declared.Kind)
	}
	return typ.Bits() == int(declared.Bits) && declared.Kind != abi.KindFloat
}

// A handler may leave out the last arguments, and leave any unnamed.
func TestHandlersKeepToTheirSignatures(t *testing.T) {
	for _, e := range Table().All() {
		if e.Handler == nil {
			continue
		}
		s := abi.SignatureOf(e.Name)
		args, result := e.Handler.Types()
		if s == nil {
			t.Errorf("%s has no signature on its line in emu/abi", e.Name)
			continue
		}
		if !fits(result, s.Result) {
			t.Errorf("%s: the result is %v, but declared %s", e.Name, result, s.Result.Name)
		}
		for i := range args.NumField() {
			switch field := args.Field(i); {
			case field.Name == "_" || sharedBySockets(e, field.Name):
			case i >= len(s.Args):
				t.Errorf("%s: argument %d, %s, is not declared", e.Name, i, field.Name)
			case !strings.EqualFold(field.Name, strings.ReplaceAll(s.Args[i].Name, "_", "")) || !fits(field.Type, s.Args[i].Type):
				t.Errorf("%s: argument %d is %s %v, but declared %s:%s", e.Name, i, field.Name, field.Type, s.Args[i].Name, s.Args[i].Type.Name)
			}
		}
	}
}

// The calls on a socket share one struct, whose last two fields mean what each call says.
func sharedBySockets(e *kernel.Export, field string) bool {
	return strings.HasPrefix(e.Name, "NetDll_") && (field == "first" || field == "second")
}
