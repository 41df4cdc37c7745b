// The generic functions that cells are given behave as the standard library's do.
package main

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
)

func show(name string, f func() any) {
	defer func() {
		if recover() != nil {
			fmt.Println(name, "panics")
		}
	}()
	fmt.Println(name, f())
}

type weights []float64

func main() {
	r := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		numbers := func(limit int) (s weights) {
			for range r.IntN(limit) {
				s = append(s, []float64{0, math.Copysign(0, -1), 1, 1.5, 2, -1, math.NaN()}[r.IntN(7)])
			}
			return s
		}
		a, b, long := numbers(6), numbers(3), numbers(60)
		i, j, x := r.IntN(7)-1, r.IntN(6), float64(r.IntN(3))
		coarse := func(p, q float64) int { return cmp.Compare(math.Floor(p), math.Floor(q)) }
		large := func(p float64) bool { return p > x }
		// edit shows the result, and what became of the slice's own array.
		edit := func(name string, f func(weights) weights) {
			s := append(make(weights, 0, 6), a...)
			show(name, func() any { return []any{f(s), s[:6]} })
		}
		edit("Insert", func(s weights) weights { return slices.Insert(s, i, b...) })
		edit("Insert itself", func(s weights) weights { return slices.Insert(s, i, s[:len(s)/2]...) })
		edit("Delete", func(s weights) weights { return slices.Delete(s, i, j) })
		edit("Replace", func(s weights) weights { return slices.Replace(s, i, j, b...) })
		edit("DeleteFunc", func(s weights) weights { return slices.DeleteFunc(s, large) })
		edit("Compact", slices.Compact)
		edit("Reverse", func(s weights) weights { slices.Reverse(s); return s })
		edit("Grow", func(s weights) weights { s = slices.Grow(s, i); return s[:cap(s)] })
		show("Sort", func() any {
			s := slices.Clone(long)
			slices.Sort(s)
			return []any{s, slices.IsSorted(s), slices.IsSorted(a)}
		})
		show("SortedFunc", func() any { return slices.SortedFunc(slices.Values(long), coarse) })
		show("SortedStableFunc", func() any { return slices.SortedStableFunc(slices.Values(long), coarse) })
		show("BinarySearch", func() any { return fmt.Sprint(slices.BinarySearch(slices.Sorted(slices.Values(long)), x)) })
		show("extremes", func() any {
			return []any{slices.Min(a), slices.Max(a), slices.MinFunc(a, coarse), slices.MaxFunc(a, coarse)}
		})
		show("search", func() any { return []any{slices.Index(a, x), slices.Contains(a, x), slices.ContainsFunc(a, large)} })
		show("compare", func() any { return []any{slices.Equal(a, a), slices.Equal(a, b), slices.Compare(a, b), cmp.Or(a...)} })
		show("Chunk", func() any { return slices.Collect(slices.Chunk(a, i)) })
		show("Repeat", func() any { return slices.Repeat(b, i) })
		show("copies", func() any { return []any{slices.Concat(a, b) == nil, slices.Clone(a) == nil, cap(slices.Clip(a))} })

		m := maps.Collect(slices.All(a))
		other := maps.Clone(m)
		maps.Insert(other, slices.Backward(b))
		maps.DeleteFunc(other, func(k int, _ float64) bool { return k == j })
		fmt.Println(other, maps.Equal(m, other), slices.Sorted(maps.Keys(other)), len(slices.Collect(maps.Values(m))))
	}

	next, stop := iter.Pull(strings.SplitSeq("a b c", " "))
	fmt.Println(next())
	stop()
	fmt.Println(next())
	pair, _ := iter.Pull2(slices.All([]string{"x"}))
	fmt.Println(pair())
	fmt.Println(pair())

	calls := 0
	once := sync.OnceValues(func() (int, string) { calls++; return calls, "once" })
	once()
	fmt.Println(once())
	fmt.Println(reflect.TypeAssert[weights](reflect.ValueOf(weights{1})))
	fmt.Println(rand.N(uint8(1)), maps.Clone(map[int]int(nil)) == nil)
}
