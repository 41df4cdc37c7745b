package machine

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"
	"unsafe"
)

type number interface {
	int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64 | uintptr | float32 | float64
}

// A numberKind makes the ops for one kind of number.
type numberKind interface {
	convertTo(kind reflect.Kind, dst, src Reg) Op
	extreme(dst, x, y Reg, greatest bool) Op
}

type numbers[T number] struct{}

var numberKinds = map[reflect.Kind]numberKind{
	reflect.Int: numbers[int]{}, reflect.Int8: numbers[int8]{}, reflect.Int16: numbers[int16]{},
	reflect.Int32: numbers[int32]{}, reflect.Int64: numbers[int64]{},
	reflect.Uint: numbers[uint]{}, reflect.Uint8: numbers[uint8]{}, reflect.Uint16: numbers[uint16]{},
	reflect.Uint32: numbers[uint32]{}, reflect.Uint64: numbers[uint64]{}, reflect.Uintptr: numbers[uintptr]{},
	reflect.Float32: numbers[float32]{}, reflect.Float64: numbers[float64]{},
}

func (numbers[T]) convertTo(kind reflect.Kind, dst, src Reg) Op {
	return map[reflect.Kind]func(dst, src Reg) Op{
		reflect.Int: convertNumber[int, T], reflect.Int8: convertNumber[int8, T], reflect.Int16: convertNumber[int16, T],
		reflect.Int32: convertNumber[int32, T], reflect.Int64: convertNumber[int64, T],
		reflect.Uint: convertNumber[uint, T], reflect.Uint8: convertNumber[uint8, T], reflect.Uint16: convertNumber[uint16, T],
		reflect.Uint32: convertNumber[uint32, T], reflect.Uint64: convertNumber[uint64, T], reflect.Uintptr: convertNumber[uintptr, T],
		reflect.Float32: convertNumber[float32, T], reflect.Float64: convertNumber[float64, T],
	}[kind](dst, src)
}

func convertNumber[To, From number](dst, src Reg) Op {
	return func(f *Frame) { *at[To](f, dst) = To(*at[From](f, src)) }
}

func (numbers[T]) extreme(dst, x, y Reg, greatest bool) Op { return extreme[T](dst, x, y, greatest) }

func extreme[T cmp.Ordered](dst, x, y Reg, greatest bool) Op {
	if greatest {
		return func(f *Frame) { *at[T](f, dst) = max(*at[T](f, x), *at[T](f, y)) }
	}
	return func(f *Frame) { *at[T](f, dst) = min(*at[T](f, x), *at[T](f, y)) }
}

// Extreme is dst = max(x, y) if greatest is set, and otherwise dst = min(x, y).
func (c *Code) Extreme(dst, x, y Reg, greatest bool) Op {
	if kind := numberKinds[c.Type(dst).Kind()]; kind != nil {
		return kind.extreme(dst, x, y, greatest)
	}
	return extreme[string](dst, x, y, greatest)
}

func apply[To, From any](dst, src Reg, convert func(From) To) Op {
	return func(f *Frame) { *at[To](f, dst) = convert(*at[From](f, src)) }
}

// Convert is dst = T(src), for a conversion that may change how the value is stored.
func (c *Code) Convert(dst, src Reg) Op {
	to, from := c.Type(dst), c.Type(src)
	switch {
	case numberKinds[to.Kind()] != nil && numberKinds[from.Kind()] != nil:
		return numberKinds[from.Kind()].convertTo(to.Kind(), dst, src)
	case to.Kind() == reflect.Complex64 && from.Kind() == reflect.Complex128:
		return apply(dst, src, func(z complex128) complex64 { return complex64(z) })
	case to.Kind() == reflect.Complex128 && from.Kind() == reflect.Complex64:
		return apply(dst, src, func(z complex64) complex128 { return complex128(z) })
	case to.Kind() == reflect.Slice && from.Kind() == reflect.String && to.Elem().Kind() == reflect.Uint8:
		return apply(dst, src, func(s string) []byte { return []byte(s) })
	case to.Kind() == reflect.Slice && from.Kind() == reflect.String:
		return apply(dst, src, func(s string) []rune { return []rune(s) })
	case to.Kind() == reflect.String && from.Kind() == reflect.Slice && from.Elem().Kind() == reflect.Uint8:
		return apply(dst, src, func(b []byte) string { return string(b) })
	case to.Kind() == reflect.String && from.Kind() == reflect.Slice:
		return apply(dst, src, func(r []rune) string { return string(r) })
	case to.Kind() == reflect.String && from.Kind() != reflect.String:
		wide := c.Register(reflect.TypeFor[uint64]())
		widen := c.Convert(wide, src)
		return func(f *Frame) {
			widen(f)
			*at[string](f, dst) = string(rune(min(*at[uint64](f, wide), utf8.MaxRune+1)))
		}
	}
	return c.Move(dst, src)
}

// Complex is dst = complex(x, y).
func (c *Code) Complex(dst, x, y Reg) Op {
	if c.Type(dst).Kind() == reflect.Complex64 {
		return func(f *Frame) { *at[complex64](f, dst) = complex(*at[float32](f, x), *at[float32](f, y)) }
	}
	return func(f *Frame) { *at[complex128](f, dst) = complex(*at[float64](f, x), *at[float64](f, y)) }
}

// CheckShift panics as a shift would if the count, an int, is negative.
func CheckShift(count Reg) Op {
	return func(f *Frame) { _ = uint(1) << *at[int](f, count) }
}

// Print is the built-in print, or println if line is set.
func (c *Code) Print(args []Reg, line bool) Op {
	return func(f *Frame) {
		words := make([]string, len(args))
		for i, r := range args {
			words[i] = printed(c.memory(r).At(f.regs[r]))
		}
		if line {
			f.thread.run.machine.Print(strings.Join(words, " ") + "\n")
		} else {
			f.thread.run.machine.Print(strings.Join(words, ""))
		}
	}
}

// printed formats a value as print does, without regard to its methods.
func printed(v reflect.Value) string {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return v.String()
	case kind <= reflect.Complex128:
		return fmt.Sprint(v.Convert(BasicType(kind)))
	case kind == reflect.Slice:
		return fmt.Sprintf("[%d/%d]%#x", v.Len(), v.Cap(), v.Pointer())
	case kind == reflect.Interface:
		words := (*[2]uintptr)(v.Addr().UnsafePointer())
		return fmt.Sprintf("(%#x,%#x)", words[0], words[1])
	}
	return fmt.Sprintf("%#x", v.Pointer())
}

var basicValues = []any{
	false, "", 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0),
	uintptr(0), float32(0), 0.0, complex64(0), 0i, unsafe.Pointer(nil),
}

// BasicType returns the predeclared type of a kind, or nil if it has none.
func BasicType(kind reflect.Kind) reflect.Type {
	for _, v := range basicValues {
		if t := reflect.TypeOf(v); t.Kind() == kind {
			return t
		}
	}
	return nil
}
