package rtype

import (
	"cmp"
	"go/token"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"unsafe"
)

// A Spec is what must be known of a type before its parts exist, which may refer to it.
type Spec struct {
	// String is how the type prints.
	String string
	// PkgPath is the declaring package, and empty for a type without a name.
	PkgPath string
	// Shape has the type's kind, layout and equality, whatever it points to.
	Shape reflect.Type
	// Params counts the parameters and results of a function type.
	Params int
	// Methods and PointerMethods count the methods of the type and of its pointer type.
	Methods, PointerMethods int
}

// A Type is a type under construction. Other types may be made of it at once,
// and values once [Type.SetUnderlying] and [Type.SetMethods] have been called.
// It is never freed, since the runtime's caches refer to it.
type Type struct {
	*header
	spec    Spec
	table   *methodTable
	pointer *Type
}

// Declare begins a new type, which is distinct from all others.
func Declare(spec Spec) *Type {
	// The collector sees no pointers in the descriptor. All that they lead to is registered.
	shape := headerOf(spec.Shape)
	register(shape)
	fixed := unsafe.Sizeof(header{}) + kindWords[spec.Shape.Kind()]*wordSize
	start := unsafe.Sizeof(methodTable{}) + uintptr(spec.Params)*wordSize
	size := fixed + start + uintptr(spec.Methods+1)*unsafe.Sizeof(method{})
	memory := unsafe.Pointer(&make([]uint64, size/wordSize)[0])
	copy(unsafe.Slice((*byte)(memory), fixed), unsafe.Slice((*byte)(unsafe.Pointer(shape)), fixed))

	t := &Type{header: (*header)(memory), spec: spec, table: (*methodTable)(unsafe.Add(memory, fixed))}
	register(t.header)
	t.hash, t.name, t.pointerTo = rand.Uint32(), register(plainName(spec.String)), 0
	t.flags = t.flags&^(flagExtraStar|flagNamed) | flagMethodTable
	if spec.PkgPath != "" {
		t.flags |= flagNamed
	}
	*t.table = methodTable{pkgPath: register(plainName(spec.PkgPath)), start: uint32(start)}
	if spec.PointerMethods > 0 {
		t.pointer = Declare(Spec{String: "*" + spec.String, Shape: reflect.TypeFor[*byte](), Methods: spec.PointerMethods})
		*(**header)(t.pointer.parts()) = t.header
		t.pointerTo = register(t.pointer.header)
	}
	return t
}

func (h *header) parts() unsafe.Pointer { return unsafe.Add(unsafe.Pointer(h), unsafe.Sizeof(*h)) }

// Reflect returns the type.
func (t *Type) Reflect() reflect.Type { return t.reflect() }

// SetUnderlying gives the type the elements, fields or signature of u.
// If u is an interface with methods, it must come from [InterfaceOf].
func (t *Type) SetUnderlying(u reflect.Type) {
	register(headerOf(u))
	words := kindWords[u.Kind()]
	copy(unsafe.Slice((*uintptr)(t.parts()), words), unsafe.Slice((*uintptr)(headerOf(u).parts()), words))
	if u.Kind() == reflect.Func {
		params := unsafe.Slice((**header)(unsafe.Add(unsafe.Pointer(t.table), unsafe.Sizeof(*t.table))), t.spec.Params)
		for i, p := range slices.AppendSeq(slices.Collect(u.Ins()), u.Outs()) {
			params[i] = headerOf(p)
		}
	}
}

// A Method is one method of a type.
type Method struct {
	Name, PkgPath string
	// Type is the signature, without the receiver.
	Type reflect.Type
	// Code takes the receiver as its first argument. An interface's methods have none.
	Code Entry
}

// sortMethods puts methods in the order in which the runtime matches them.
func sortMethods(methods []Method) []Method {
	key := func(m Method) string {
		if token.IsExported(m.Name) {
			return "0" + m.Name
		}
		return "1" + m.Name + " " + m.PkgPath
	}
	return slices.SortedFunc(slices.Values(methods), func(a, b Method) int { return cmp.Compare(key(a), key(b)) })
}

// SetMethods sets the methods of the type and of its pointer type, which include the former.
func (t *Type) SetMethods(value, pointer []Method) {
	table := unsafe.Slice((*method)(unsafe.Add(unsafe.Pointer(t.table), t.table.start)), t.spec.Methods)
	for i, m := range sortMethods(value) {
		viaInterface := m
		if t.flags&flagDirect == 0 {
			viaInterface = pointer[slices.IndexFunc(pointer, func(p Method) bool { return p.Name == m.Name && p.PkgPath == m.PkgPath })]
		}
		table[i] = method{methodName(m), register(headerOf(m.Type)), register(viaInterface.Code.address), register(m.Code.address)}
		t.table.count++
		if token.IsExported(m.Name) {
			t.table.exported++
		}
	}
	if t.pointer != nil {
		t.pointer.SetMethods(pointer, nil)
	}
}

// InterfaceOf returns a new interface type, which prints as s.
func InterfaceOf(s string, methods []Method) reflect.Type {
	t := Declare(Spec{String: s, Shape: reflect.TypeFor[error]()})
	table := make([]interfaceMethod, len(methods))
	for i, m := range sortMethods(methods) {
		table[i] = interfaceMethod{methodName(m), register(headerOf(m.Type))}
	}
	register(&table)
	iface := (*interfaceType)(unsafe.Pointer(t.header))
	iface.pkgPath, iface.methods = nil, table
	return t.Reflect()
}

// LayoutOf returns a struct type whose fields have the given types.
func LayoutOf(fields []reflect.Type) reflect.Type {
	numbered := make([]reflect.StructField, len(fields))
	for i, f := range fields {
		numbered[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: f}
	}
	return reflect.StructOf(numbered)
}

// SetFields gives a struct type its fields, in the places that its shape has for them.
// Unlike [reflect.StructOf], it takes embedded fields of any type.
func (t *Type) SetFields(fields []reflect.StructField) {
	table := make([]structField, len(fields))
	pkgPath := ""
	for i, f := range fields {
		var flags byte
		if f.IsExported() {
			flags |= nameExported
		}
		if f.Anonymous {
			flags |= nameEmbedded
		}
		table[i] = structField{encodeName(flags, f.Name, string(f.Tag), ""), headerOf(f.Type), t.spec.Shape.Field(i).Offset}
		pkgPath = cmp.Or(pkgPath, f.PkgPath)
	}
	parts := &structType{pkgPath: plainName(pkgPath), fields: table}
	register(parts)
	s := (*structType)(unsafe.Pointer(t.header))
	s.pkgPath, s.fields = parts.pkgPath, parts.fields
}
