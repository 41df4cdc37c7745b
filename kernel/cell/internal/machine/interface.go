package machine

import (
	"reflect"
	"sync"
	"unsafe"

	"rulelab/kernel/cell/internal/rtype"
)

// dynamic returns a function that gives the content of an interface register, with its latest type.
func (c *Code) dynamic(r Reg) func(*Frame) any {
	empty := c.Type(r).NumMethod() == 0
	return func(f *Frame) any {
		v := at[rtype.Interface](f, r).Any(empty)
		if m := f.thread.run.machine; v != nil && m.newer.Load() != nil {
			return rtype.Retype(v, m.latest(reflect.TypeOf(v)))
		}
		return v
	}
}

// tabFor returns the first word of an interface of type iface that holds
// a value of type t, or nil if t lacks a method.
func tabFor(iface, t reflect.Type) unsafe.Pointer {
	if !t.Implements(iface) {
		return nil
	}
	holder := reflect.New(iface)
	holder.Elem().Set(reflect.Zero(t))
	return (*rtype.Interface)(holder.UnsafePointer()).Tab
}

// MakeInterface puts the value in src into the interface dst.
func (c *Code) MakeInterface(dst, src Reg) Op {
	// The types may still be under construction.
	tab := sync.OnceValue(func() unsafe.Pointer { return tabFor(c.Type(dst), c.Type(src)) })
	return func(f *Frame) {
		*at[rtype.Interface](f, dst) = rtype.Interface{Tab: tab(), Data: c.registers[src].word(f.regs[src])}
	}
}

// Assert is dst, ok = src.(T), where T is the type of dst. It panics on failure if ok is [None].
func (c *Code) Assert(dst, ok, src Reg) Op {
	content, memory, from := c.dynamic(src), c.memory(dst), c.Type(src)
	store := c.storeConcrete(dst)
	if memory.Type.Kind() == reflect.Interface {
		store = c.storeInterface(dst)
	}
	return func(f *Frame) {
		v := content(f)
		holds := v != nil && store(f, v)
		switch {
		case ok != None:
			if *at[bool](f, ok) = holds; !holds {
				memory.At(f.regs[dst]).SetZero()
			}
		case !holds:
			panic(assertionError(from, reflect.TypeOf(v), memory.Type))
		}
	}
}

// ChangeInterface converts between interface types.
func (c *Code) ChangeInterface(dst, src Reg) Op {
	content, store := c.dynamic(src), c.storeInterface(dst)
	return func(f *Frame) {
		if v := content(f); v == nil {
			*at[rtype.Interface](f, dst) = rtype.Interface{}
		} else if !store(f, v) {
			panic(assertionError(c.Type(src), reflect.TypeOf(v), c.Type(dst)))
		}
	}
}

func (c *Code) storeConcrete(dst Reg) func(*Frame, any) bool {
	reg := c.registers[dst]
	return func(f *Frame, v any) bool {
		switch data := rtype.Words(v).Data; {
		case reflect.TypeOf(v) != f.thread.run.machine.latest(reg.Type):
			return false
		case reg.direct:
			*at[unsafe.Pointer](f, dst) = data
		default:
			reg.Move(f.regs[dst], data)
		}
		return true
	}
}

func (c *Code) storeInterface(dst Reg) func(*Frame, any) bool {
	iface := c.Type(dst)
	var tabs sync.Map
	return func(f *Frame, v any) bool {
		words := rtype.Words(v)
		tab, known := tabs.Load(words.Tab)
		if !known {
			tab = tabFor(f.thread.run.machine.latest(iface), reflect.TypeOf(v))
			tabs.Store(words.Tab, tab)
		}
		words.Tab = tab.(unsafe.Pointer)
		*at[rtype.Interface](f, dst) = words
		return words.Tab != nil
	}
}

func assertionError(from, held, wanted reflect.Type) runtimeError {
	switch {
	case held == nil && wanted.Kind() == reflect.Interface:
		return runtimeErrorf("interface conversion: interface is nil, not %v", wanted)
	case held == nil:
		return runtimeErrorf("interface conversion: %v is nil, not %v", from, wanted)
	case wanted.Kind() == reflect.Interface:
		missing := ""
		for i := wanted.NumMethod() - 1; i >= 0; i-- {
			if m := wanted.Method(i); missing == "" || !hasMethod(held, m) {
				missing = m.Name
			}
		}
		return runtimeErrorf("interface conversion: %v is not %v: missing method %s", held, wanted, missing)
	case held.String() == wanted.String():
		return runtimeErrorf("interface conversion: %v is %v, not %v (types from different scopes)", from, held, wanted)
	}
	return runtimeErrorf("interface conversion: %v is %v, not %v", from, held, wanted)
}

func hasMethod(t reflect.Type, m reflect.Method) bool {
	found := reflect.Zero(t).MethodByName(m.Name)
	return found.IsValid() && found.Type() == m.Type
}

// Equal is dst = x == y, for operands that are not booleans, numbers or strings.
func (c *Code) Equal(dst, x, y Reg) Op {
	memory := c.memory(x)
	switch memory.Type.Kind() {
	case reflect.Interface:
		left, right := c.dynamic(x), c.dynamic(y)
		return func(f *Frame) { *at[bool](f, dst) = left(f) == right(f) }
	case reflect.Struct, reflect.Array:
		return func(f *Frame) {
			*at[bool](f, dst) = memory.At(f.regs[x]).Interface() == memory.At(f.regs[y]).Interface()
		}
	}
	return func(f *Frame) { *at[bool](f, dst) = *at[unsafe.Pointer](f, x) == *at[unsafe.Pointer](f, y) }
}
