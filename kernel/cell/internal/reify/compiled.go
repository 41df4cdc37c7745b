package reify

import (
	"go/types"
	"iter"
	"maps"
	"reflect"
	"slices"

	"rulelab/stdlib"
)

// compiled returns the binary's own type for a named type of a library, or nil if no symbol leads to it.
func (m *Mapper) compiled(n *types.Named) reflect.Type {
	obj := n.Obj()
	if obj.Pkg() == nil {
		return reflect.TypeFor[error]()
	}
	if symbol := stdlib.Symbol(obj.Pkg().Path(), obj.Name()); symbol.IsValid() {
		return symbol.Type().Elem()
	}
	// The type is unexported, or its package is not built in. Look where the built-in packages mention it.
	key, known := m.Identity(n), m.registry.importer.Known()
	for _, path := range append([]string{obj.Pkg().Path()}, slices.Sorted(maps.Keys(known))...) {
		if m.registry.compiled[key] != nil {
			break
		}
		if pkg := known[path]; pkg != nil && pkg.Complete() && !m.registry.searched[path] {
			m.registry.searched[path] = true
			m.search(pkg)
		}
	}
	return m.registry.compiled[key]
}

func (m *Mapper) search(pkg *types.Package) {
	for _, name := range pkg.Scope().Names() {
		symbol, obj := stdlib.Symbol(pkg.Path(), name), pkg.Scope().Lookup(name)
		switch _, isConst := obj.(*types.Const); {
		case !symbol.IsValid():
		case isConst || symbol.Kind() == reflect.Func:
			m.match(obj.Type(), symbol.Type())
		default:
			m.match(obj.Type(), symbol.Type().Elem())
		}
	}
}

// match walks the two forms of one type side by side, and records the named types in them.
func (m *Mapper) match(t types.Type, r reflect.Type) {
	if kindOf(t) != r.Kind() {
		return // the type differs on this platform
	}
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if key := m.Identity(t); m.registry.compiled[key] == nil {
			m.registry.compiled[key] = r
			m.match(t.Underlying(), r)
			m.matchMethods(t.Methods(), reflect.PointerTo(r), 1)
		}
	case *types.Map:
		m.match(t.Key(), r.Key())
		m.match(t.Elem(), r.Elem())
	case interface{ Elem() types.Type }:
		m.match(t.Elem(), r.Elem())
	case *types.Signature:
		m.matchSignature(t, r, 0)
	case *types.Interface:
		m.matchMethods(t.Methods(), r, 0)
	case *types.Struct:
		for i := range t.NumFields() {
			if field, ok := Field(t, i, r); ok {
				m.match(t.Field(i).Type(), field.Type)
			}
		}
	}
}

func (m *Mapper) matchMethods(methods iter.Seq[*types.Func], r reflect.Type, receivers int) {
	for fn := range methods {
		if method, ok := r.MethodByName(fn.Name()); ok && fn.Exported() {
			m.matchSignature(fn.Signature(), method.Type, receivers)
		}
	}
}

func (m *Mapper) matchSignature(s *types.Signature, r reflect.Type, receivers int) {
	for i := range min(s.Params().Len(), r.NumIn()-receivers) {
		m.match(s.Params().At(i).Type(), r.In(receivers+i))
	}
	for i := range min(s.Results().Len(), r.NumOut()) {
		m.match(s.Results().At(i).Type(), r.Out(i))
	}
}

func kindOf(t types.Type) reflect.Kind {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		switch kind := types.Default(t).(*types.Basic).Kind(); kind {
		case types.String:
			return reflect.String
		case types.UnsafePointer, types.UntypedNil:
			return reflect.UnsafePointer
		default:
			return reflect.Kind(kind) // both packages list the booleans and numbers in one order
		}
	case *types.Array:
		return reflect.Array
	case *types.Chan:
		return reflect.Chan
	case *types.Signature:
		return reflect.Func
	case *types.Interface:
		return reflect.Interface
	case *types.Map:
		return reflect.Map
	case *types.Pointer:
		return reflect.Pointer
	case *types.Slice:
		return reflect.Slice
	}
	return reflect.Struct
}

// Field finds a struct's nth field in its run-time type. A library's struct may have other fields on this platform.
func Field(t *types.Struct, n int, r reflect.Type) (reflect.StructField, bool) {
	name := t.Field(n).Name()
	if n < r.NumField() && r.Field(n).Name == name {
		return r.Field(n), true
	}
	field, ok := r.FieldByName(name)
	return field, ok && len(field.Index) == 1
}
