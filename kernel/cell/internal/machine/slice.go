package machine

import (
	"fmt"
	"reflect"
	"strings"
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

// index returns a function that gives the address of an element.
func (c *Code) index(src, index Reg) func(*Frame) unsafe.Pointer {
	view, size := c.elements(src)
	unsigned := c.isUnsigned(index)
	return func(f *Frame) unsafe.Pointer {
		s, i := view(f), *at[int](f, index)
		if uint(i) >= uint(s.len) {
			if unsigned {
				_ = s.bounds()[uint(i)]
			}
			_ = s.bounds()[i]
		}
		return unsafe.Add(s.data, i*size)
	}
}

// isUnsigned tells which of the two an index is, since a failed check prints it.
func (c *Code) isUnsigned(r Reg) bool { return r != None && c.Type(r).Kind() >= reflect.Uint }

// IndexAddress is dst = &src[index].
func (c *Code) IndexAddress(dst, src, index Reg) Op {
	address := c.index(src, index)
	if t := c.Type(src); t.Kind() == reflect.Slice {
		size := int(t.Elem().Size())
		return func(f *Frame) { *at[*byte](f, dst) = element[byte](f, src, index, size, address) }
	}
	return func(f *Frame) { *at[unsafe.Pointer](f, dst) = address(f) }
}

// Index is dst = src[index].
func (c *Code) Index(dst, src, index Reg) Op {
	address, move := c.index(src, index), c.memory(dst).Move
	switch t := c.Type(dst); {
	case c.Type(src).Kind() != reflect.Slice:
	case c.isWord(dst):
		return func(f *Frame) { *at[uint64](f, dst) = *element[uint64](f, src, index, 8, address) }
	case t.Kind() == reflect.Slice:
		return func(f *Frame) {
			*at[slice](f, dst) = *element[slice](f, src, index, int(unsafe.Sizeof(slice{})), address)
		}
	}
	return func(f *Frame) { move(f.regs[dst], address(f)) }
}

// element is a quick way to an element of a slice. It leaves to checked an index that is out of range.
func element[T any](f *Frame, src, index Reg, size int, checked func(*Frame) unsafe.Pointer) *T {
	s, i := (*slice)(f.regs[src]), *(*int)(f.regs[index])
	if uint(i) >= uint(s.len) {
		checked(f)
	}
	return (*T)(unsafe.Add(s.data, i*size))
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
	fail, text := failSlice[int], c.Type(dst).Kind() == reflect.String
	if c.isUnsigned(low) || c.isUnsigned(high) || c.isUnsigned(limit) {
		fail = failSlice[uint]
	}
	return func(f *Frame) {
		s := view(f)
		i, j, k := intOr(f, low, 0), intOr(f, high, s.len), intOr(f, limit, s.cap)
		if i < 0 || i > j || j > k || k > s.cap {
			fail(s, i, j, k, limit != None, c.Type(src).Kind() == reflect.Slice)
		}
		if k > i { // or else the pointer would lead past the end
			s.data = unsafe.Add(s.data, i*size)
		}
		if text {
			*at[string](f, dst) = unsafe.String((*byte)(s.data), j-i)
		} else {
			*at[slice](f, dst) = slice{s.data, j - i, k - i}
		}
	}
}

// failSlice raises the panic for bounds that are out of range. That for an array or a string speaks of its length.
func failSlice[Index int | uint](s slice, i, j, k int, full, isSlice bool) {
	defer func() {
		failure := recover()
		if text := fmt.Sprint(failure); !isSlice {
			failure = runtimeError(strings.Replace(text, "capacity", "length", 1))
		}
		panic(failure)
	}()
	if full {
		_ = s.bounds()[Index(i):Index(j):Index(k)]
	}
	_ = s.bounds()[Index(i):Index(j)]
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
			if s.len+extra.len < 0 {
				panic(runtimeError("runtime error: growslice: len out of range"))
			}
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
