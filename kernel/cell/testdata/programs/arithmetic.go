// Every operator that yaegi evaluates, in each form that lowering writes, on the edge values of every type.
package main

import (
	"fmt"
	"hash/fnv"
	"math"
)

type integer interface {
	int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64 | uintptr
}

type number interface{ integer | float32 | float64 }

func digest[T any](name string, values []T, results func(x, y T) []any) {
	hash := fnv.New32()
	for _, x := range values {
		for _, y := range values {
			fmt.Fprintln(hash, results(x, y)...)
		}
	}
	fmt.Printf("%T %s %x\n", values, name, hash.Sum32())
}

func ring[T number | complex64 | complex128](values ...T) {
	digest("ring", values, func(x, y T) []any {
		a, b, c, d := x, x, x, x
		for range 2 {
			a += y
			b -= y
			c *= y
			d++
		}
		return []any{x + y, x - y, x * y, -x, x == y, x != y, a, b, c, d, x + y - x, x*3 == y}
	})
}

func ordered[T number | string](values ...T) {
	digest("order", values, func(x, y T) []any {
		branches := ""
		if x < y {
			branches += "<"
		}
		if x >= y {
			branches += ">="
		}
		if x != y {
			branches += "!="
		}
		return []any{x < y, x <= y, x > y, x >= y, x == y, min(x, y), max(x, y), x + y, branches}
	})
}

func field[T float32 | float64 | complex64 | complex128](values ...T) {
	ring(values...)
	digest("field", values, func(x, y T) []any {
		q := x
		for range 2 {
			q /= y
		}
		return []any{x / y, q, x / 3}
	})
}

func integers[T integer]() {
	var values []T
	for _, v := range []uint64{0, 1, 7, 64, 1 << 7, 1 << 15, 1 << 31, 1 << 63, 1<<63 - 1, math.MaxUint64} {
		values = append(values, T(v))
	}
	ring(values...)
	ordered(values...)
	digest("bits", values, func(x, y T) []any {
		a, b, c, d, e, f, g, h := x, x, x, x, x, x, x, x
		for range 2 {
			a &= y
			b |= y
			c ^= y
			d &^= y
			if y > 0 {
				e <<= y
				f >>= y
			}
			if y != 0 {
				g /= y
				h %= y
			}
		}
		return []any{x & y, x | y, x ^ y, x &^ y, ^x, x << uint64(y), x >> uint8(y), x << 3, x >> 70, x / 3, x % 3, x > 0, x+100 < y, a, b, c, d, e, f, g, h,
			int8(x), uint16(x), int64(x), uint64(x), float32(x), float64(x), string(rune(x))}
	})
}

func main() {
	integers[int]()
	integers[int8]()
	integers[int16]()
	integers[int32]()
	integers[int64]()
	integers[uint]()
	integers[uint8]()
	integers[uint16]()
	integers[uint32]()
	integers[uint64]()
	integers[uintptr]()

	negativeZero, inf := math.Copysign(0, -1), math.Inf(1)
	wide := []float64{0, negativeZero, 0.1, -3, 1e-310, 1e308, inf, math.NaN()}
	short := []float32{0, float32(negativeZero), 0.1, -3, 1e-40, 3e38, float32(inf), float32(math.NaN())}
	field(wide...)
	field(short...)
	ordered(wide...)
	ordered(short...)
	ordered("", "a", "ab", "\xff", "é")
	field[complex128](0, 1i, 0.5-3i, complex(inf, 1))
	field[complex64](0, 1i, 0.5-3i, complex(float32(inf), 1))
	digest("logic", []bool{false, true}, func(x, y bool) []any { return []any{!x, x == y, x != y, x && y, x || y} })
}
