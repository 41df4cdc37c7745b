package pack

import (
	"encoding/binary"
	"reflect"
	"unsafe"

	"rulelab/kernel/cell/internal/check"
	"rulelab/kernel/cell/internal/machine"
	"rulelab/kernel/cell/internal/reify"
	"rulelab/kernel/cell/internal/rtype"
	"rulelab/sim/portable"
)

// A decoder mirrors an encoder.
type decoder struct {
	scope  *check.Scope
	in     []byte
	shared []reflect.Value
}

func (d *decoder) take(n int) []byte {
	if n < 0 || n > len(d.in) {
		failf("the packed function is cut short")
	}
	taken := d.in[:n]
	d.in = d.in[n:]
	return taken
}

func (d *decoder) number() int {
	n, size := binary.Uvarint(d.in)
	d.take(max(size, 1))
	return int(n)
}

func (d *decoder) text() string { return string(d.take(d.number())) }

// expect reads the description of a type, which must be as it is in the revived source.
func (d *decoder) expect(description string, t reflect.Type) {
	if d.text() != description {
		failf("it uses a value that was made before the type %v was redefined; run again the cell that makes it", t)
	}
}

// reference sets v, unless it refers to something new, which the caller then has to make at once.
func (d *decoder) reference(v reflect.Value) (isNew bool) {
	switch n := d.number(); {
	case n > len(d.shared):
		d.shared = append(d.shared, v)
		return true
	case n > 0:
		v.Set(d.shared[n-1])
	}
	return false
}

func (d *decoder) variable(v reflect.Value) {
	d.expect(v.Type().String(), v.Type())
	d.value(v)
}

func (d *decoder) value(v reflect.Value) {
	t := v.Type()
	if t.PkgPath() == reify.UserPath {
		d.expect(outline(t), t)
	}
	if form, ok := ownForm(v); ok {
		if err := form.UnmarshalBinary([]byte(d.text())); err != nil {
			panic(failure{err})
		}
		return
	}
	switch t.Kind() {
	case reflect.String:
		v.SetString(d.text())
	case reflect.Struct:
		for i := range t.NumField() {
			d.value(rtype.Field(v, i))
		}
	case reflect.Array, reflect.Slice:
		d.elements(v)
	case reflect.Pointer:
		if name := d.text(); name != "" {
			v.Set(d.scope.Variable(name).Value().Addr())
		} else if d.reference(v) {
			v.Set(reflect.New(t.Elem()))
			d.value(v.Elem())
		}
	case reflect.Map:
		if d.reference(v) {
			d.entries(v)
		}
	case reflect.Func:
		if d.reference(v) {
			d.function(v)
		}
	case reflect.Interface:
		if name := d.text(); name != "" {
			v.Set(d.fresh(d.typeNamed(name)))
		}
	case reflect.Chan, reflect.UnsafePointer:
	default:
		copy(bytesOf(v), d.take(len(bytesOf(v))))
	}
}

func (d *decoder) fresh(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	d.value(v)
	return v
}

func (d *decoder) elements(v reflect.Value) {
	if v.Kind() == reflect.Slice {
		n := d.number() - 1
		if n < 0 {
			return
		}
		v.Set(reflect.MakeSlice(v.Type(), n, n))
	}
	if isNumber(v.Type().Elem()) {
		copy(bytesOf(v), d.take(len(bytesOf(v))))
		return
	}
	for i := range v.Len() {
		d.value(v.Index(i))
	}
}

func (d *decoder) entries(m reflect.Value) {
	m.Set(reflect.MakeMap(m.Type()))
	for range d.number() {
		m.SetMapIndex(d.fresh(m.Type().Key()), d.fresh(m.Type().Elem()))
	}
}

func (d *decoder) typeNamed(name string) reflect.Type {
	for _, t := range hiddenTypes {
		if t.String() == name {
			return t
		}
	}
	return d.find(name, 0).ParamTypes()[0]
}

// find returns the function that starts at an offset in a declaration.
func (d *decoder) find(name string, offset int) *machine.Func {
	if decl := d.scope.Decl(name); decl != nil {
		if linked := decl.Funcs[check.FuncID{Offset: offset, Literal: offset > 0}]; linked.Func != nil {
			return linked.Func
		}
	}
	failf("the packed source lacks a function of %s", name)
	return nil
}

func (d *decoder) function(v reflect.Value) {
	var fn *machine.Func
	switch tag, name := d.number(), d.text(); tag {
	case symbolTag:
		v.Set(symbol(name).Convert(v.Type()))
		return
	case recipeTag:
		f, err := portable.Unpack([]byte(name))
		if err != nil {
			panic(failure{err})
		}
		v.Set(reflect.ValueOf(f).Convert(v.Type()))
		return
	case methodTag:
		fn = d.boundMethod(d.find(name, 0))
	default:
		fn = d.find(name, d.number())
	}
	free := fn.FreeTypes()
	closure := machine.NewClosure(fn, v.Type(), make([]unsafe.Pointer, len(free)))
	*(**machine.Closure)(v.Addr().UnsafePointer()) = closure
	for i, t := range free {
		d.value(rtype.InWord(&closure.Env[i], t))
	}
}

// boundMethod returns the function behind the method value that bind makes of its argument.
func (d *decoder) boundMethod(bind *machine.Func) *machine.Func {
	receiver := bind.ParamTypes()[0]
	t := reflect.FuncOf([]reflect.Type{receiver}, []reflect.Type{reflect.TypeFor[any]()}, false)
	closure := machine.NewClosure(bind, t, nil)
	value := reflect.NewAt(t, unsafe.Pointer(&closure)).Elem().Call([]reflect.Value{reflect.Zero(receiver)})[0]
	return machine.ClosureOf(rtype.Words(value.Interface()).Data).Func
}
