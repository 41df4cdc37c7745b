package rtype

import (
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"
	"testing"
)

func TestVerify(t *testing.T) {
	if err := Verify(); err != nil {
		t.Fatal(err)
	}
}

func stringer(t *testing.T, receiver reflect.Type, body func(reflect.Value) string) []Method {
	t.Helper()
	text := []reflect.Type{reflect.TypeFor[string]()}
	thunk := NewThunk(reflect.FuncOf([]reflect.Type{receiver}, text, false), func(args []reflect.Value) []reflect.Value {
		runtime.GC()
		return []reflect.Value{reflect.ValueOf(body(reflect.Indirect(args[0])))}
	})
	entry, err := NewEntry(&thunk)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(entry.Free)
	if entry.Thunk() != &thunk {
		t.Fatal("the entry does not lead to its thunk")
	}
	return []Method{{Name: "String", Type: reflect.TypeFor[func() string](), Code: entry}}
}

func TestMethodsOfEveryKind(t *testing.T) {
	for _, value := range []any{7, 2.5, "s", [2]int{1, 2}, []int{3}, map[int]int{1: 2}, struct{ A, B string }{"a", "b"}, struct{ P *int }{}, (chan int)(nil), (func(int) bool)(nil)} {
		underlying := reflect.TypeOf(value)
		spec := Spec{String: "main.T", PkgPath: "main", Shape: underlying, Methods: 1, PointerMethods: 1}
		if underlying.Kind() == reflect.Func {
			spec.Params = 2
		}
		declared := Declare(spec)
		declared.SetUnderlying(underlying)
		typ := declared.Reflect()
		show := func(v reflect.Value) string { return fmt.Sprint("<", v.Convert(underlying), ">") }
		declared.SetMethods(stringer(t, typ, show), stringer(t, reflect.PointerTo(typ), show))

		v := reflect.New(typ)
		v.Elem().Set(reflect.ValueOf(value).Convert(typ))
		got := fmt.Sprintf("%T %v %T %v %v", v.Elem().Interface(), v.Elem().Interface(), v.Interface(), v.Interface(),
			typ.Method(0).Func.Call([]reflect.Value{v.Elem()})[0])
		if want := fmt.Sprintf("main.T <%v> *main.T <%[1]v> <%[1]v>", value); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRecursiveStruct(t *testing.T) {
	shape := LayoutOf([]reflect.Type{reflect.TypeFor[int](), reflect.TypeFor[*byte](), reflect.TypeFor[map[int]int]()})
	node := Declare(Spec{String: "main.Node", PkgPath: "main", Shape: shape})
	node.SetFields([]reflect.StructField{
		{Name: "hidden", PkgPath: "main", Type: reflect.TypeFor[int]()},
		{Name: "Next", Type: reflect.PointerTo(node.Reflect()), Tag: `json:"next"`},
		{Name: "Kids", Type: reflect.MapOf(reflect.TypeFor[string](), node.Reflect())},
	})
	v := reflect.New(node.Reflect())
	if err := json.Unmarshal([]byte(`{"Kids": {"a": {}}}`), v.Interface()); err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	got := fmt.Sprintf("%+v", v.Elem())
	if want := "{hidden:0 Next:<nil> Kids:map[a:{hidden:0 Next:<nil> Kids:map[]}]}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestInterfaceOf(t *testing.T) {
	iface := InterfaceOf("interface { Error() string }", []Method{{Name: "Error", Type: reflect.TypeFor[func() string]()}})
	if !reflect.TypeOf(ErrNoEntries).Implements(iface) || reflect.TypeFor[int]().Implements(iface) {
		t.Error("the interface is satisfied by the wrong types")
	}
}

// The last stub is in its place only if all of them have the expected size.
func TestLastStub(t *testing.T) {
	slotsUsed = MaxEntries - 1
	entry := stringer(t, reflect.TypeFor[int](), func(v reflect.Value) string { return fmt.Sprint(v) })[0].Code
	fn := Interface{Words((func(int) string)(nil)).Tab, entry.Func()}.Any(true).(func(int) string)
	if got := fn(42); got != "42" {
		t.Errorf("got %q, want 42", got)
	}
}
