package machine

import (
	"reflect"
	"unicode/utf8"
	"unsafe"

	"rulelab/kernel/cell/internal/rtype"
)

// A slice is a slice of any type. A string has its first two words.
type slice struct {
	data     unsafe.Pointer
	len, cap int
}

// bounds returns a slice with no contents and the same bounds, on which
// the compiler's own checks raise the panics that a program would see.
func (s slice) bounds() []struct{} { return unsafe.Slice(&struct{}{}, s.cap)[:s.len] }

// elements returns a function that views a register as a slice, and the size of an element.
// The register holds a slice, a string, an array or a pointer to an array.
func (c *Code) elements(r Reg) (view func(*Frame) slice, size int) {
	switch t := c.Type(r); t.Kind() {
	case reflect.String:
		return func(f *Frame) slice {
			s := *at[string](f, r)
			return slice{unsafe.Pointer(unsafe.StringData(s)), len(s), len(s)}
		}, 1
	case reflect.Array:
		n := t.Len()
		return func(f *Frame) slice { return slice{f.regs[r], n, n} }, int(t.Elem().Size())
	case reflect.Pointer:
		n := t.Elem().Len()
		return func(f *Frame) slice { return slice{pointer(f, r), n, n} }, int(t.Elem().Elem().Size())
	default:
		return func(f *Frame) slice { return *at[slice](f, r) }, int(t.Elem().Size())
	}
}

func (s slice) element(i, size int) unsafe.Pointer {
	if uint(i) >= uint(s.len) {
		_ = s.bounds()[i]
	}
	return unsafe.Add(s.data, i*size)
}

// IndexAddress is dst = &src[index].
func (c *Code) IndexAddress(dst, src, index Reg) Op {
	view, size := c.elements(src)
	return func(f *Frame) { *at[unsafe.Pointer](f, dst) = view(f).element(*at[int](f, index), size) }
}

// Index is dst = src[index].
func (c *Code) Index(dst, src, index Reg) Op {
	view, size := c.elements(src)
	move := c.memory(dst).Move
	return func(f *Frame) { move(f.regs[dst], view(f).element(*at[int](f, index), size)) }
}

func intOr(f *Frame, r Reg, absent int) int {
	if r == None {
		return absent
	}
	return *at[int](f, r)
}

// Slice is dst = src[low:high:limit].
func (c *Code) Slice(dst, src, low, high, limit Reg) Op {
	view, size := c.elements(src)
	kind := c.Type(src).Kind()
	return func(f *Frame) {
		s := view(f)
		i, j := intOr(f, low, 0), intOr(f, high, s.len)
		if kind == reflect.String {
			*at[string](f, dst) = (*at[string](f, src))[i:j]
			return
		}
		var cut []struct{}
		switch {
		case limit != None:
			cut = s.bounds()[i:j:*at[int](f, limit)]
		case kind == reflect.Pointer && j > s.len:
			_ = string(make([]byte, s.len))[i:j] // an array's message speaks of its length
		default:
			cut = s.bounds()[i:j]
		}
		if cap(cut) > 0 { // or else the pointer would lead past the end
			s.data = unsafe.Add(s.data, i*size)
		}
		*at[slice](f, dst) = slice{s.data, len(cut), cap(cut)}
	}
}

// ArrayPointer converts a slice to a pointer to an array.
func (c *Code) ArrayPointer(dst, src Reg) Op {
	n := c.Type(dst).Elem().Len()
	return func(f *Frame) {
		s := *at[slice](f, src)
		if s.len < n {
			panic(runtimeErrorf("runtime error: cannot convert slice with length %d to array or pointer to array with length %d", s.len, n))
		}
		*at[unsafe.Pointer](f, dst) = s.data
	}
}

// maxAllocation is the size past which the Go runtime calls a length out of range.
const maxAllocation = 1 << 48

// MakeSlice is dst = make(T, length, capacity).
func (c *Code) MakeSlice(dst, length, capacity Reg) Op {
	t := c.Type(dst)
	size := int(t.Elem().Size())
	fits := func(n int) bool { return n >= 0 && (size == 0 || n <= maxAllocation/size) }
	return func(f *Frame) {
		n, room := *at[int](f, length), *at[int](f, capacity)
		switch {
		case !fits(n):
			panic(runtimeError("runtime error: makeslice: len out of range"))
		case room < n || !fits(room):
			panic(runtimeError("runtime error: makeslice: cap out of range"))
		}
		Reserve(room, size)
		*at[slice](f, dst) = slice{reflect.MakeSlice(t, n, room).UnsafePointer(), n, room}
	}
}

// Append is dst = append(src, more...).
func (c *Code) Append(dst, src, more Reg) Op {
	memory, element := c.memory(dst), rtype.MemoryOf(c.Type(dst).Elem())
	view, size := c.elements(more)
	return func(f *Frame) {
		s, extra := at[slice](f, dst), view(f)
		*s = *at[slice](f, src)
		if extra.len > s.cap-s.len {
			Reserve(s.len+extra.len, size)
			memory.At(f.regs[dst]).Grow(extra.len)
		}
		if extra.len > 0 {
			element.Copy(unsafe.Add(s.data, s.len*size), extra.data, extra.len)
			s.len += extra.len
		}
	}
}

// Copy is count = copy(dst, src).
func (c *Code) Copy(count, dst, src Reg) Op {
	element := rtype.MemoryOf(c.Type(dst).Elem())
	view, _ := c.elements(src)
	return func(f *Frame) {
		to, from := *at[slice](f, dst), view(f)
		n := min(to.len, from.len)
		element.Copy(to.data, from.data, n)
		*at[int](f, count) = n
	}
}

// Length is dst = len(src).
func (c *Code) Length(dst, src Reg) Op {
	switch t := c.Type(src); t.Kind() {
	case reflect.Slice, reflect.String:
		return func(f *Frame) { *at[int](f, dst) = len(*at[string](f, src)) }
	case reflect.Pointer:
		return func(f *Frame) { *at[int](f, dst) = t.Elem().Len() }
	}
	memory := c.memory(src)
	return func(f *Frame) { *at[int](f, dst) = memory.At(f.regs[src]).Len() }
}

// Capacity is dst = cap(src).
func (c *Code) Capacity(dst, src Reg) Op {
	memory := c.memory(src)
	return func(f *Frame) { *at[int](f, dst) = memory.At(f.regs[src]).Cap() }
}

// NextRune advances a loop over a string, which is at the given position.
func NextRune(ok, index, char, text, position Reg) Op {
	return func(f *Frame) {
		i := at[int](f, position)
		r, size := utf8.DecodeRuneInString((*at[string](f, text))[*i:])
		*at[bool](f, ok), *at[int](f, index), *at[rune](f, char) = size > 0, *i, r
		*i += size
	}
}

// UnsafeSlice is dst = unsafe.Slice(ptr, length), or unsafe.String if dst is a string.
func (c *Code) UnsafeSlice(dst, ptr, length Reg) Op {
	move := c.memory(dst).Move
	return func(f *Frame) {
		s := slice{*at[unsafe.Pointer](f, ptr), *at[int](f, length), *at[int](f, length)}
		if s.len < 0 || s.len > 0 && s.data == nil {
			panic(runtimeError("runtime error: unsafe.Slice: len out of range"))
		}
		move(f.regs[dst], unsafe.Pointer(&s))
	}
}

// UnsafeAdd is dst = unsafe.Add(ptr, offset).
func UnsafeAdd(dst, ptr, offset Reg) Op {
	return func(f *Frame) {
		*at[unsafe.Pointer](f, dst) = unsafe.Add(*at[unsafe.Pointer](f, ptr), *at[int](f, offset))
	}
}
