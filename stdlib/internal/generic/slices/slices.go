// Package slices gives cells the generic functions of the standard package.
package slices

import (
	"cmp"
	"iter"
	"math"
	"sort"

	"rulelab/stdlib/internal/generic/native"
)

// All is [slices.All].
func All[S ~[]E, E any](s S) iter.Seq2[int, E] {
	return func(yield func(int, E) bool) {
		for i := 0; i < len(s) && yield(i, s[i]); {
			i++
		}
	}
}

// Backward is [slices.Backward].
func Backward[S ~[]E, E any](s S) iter.Seq2[int, E] {
	return func(yield func(int, E) bool) {
		for i := len(s) - 1; i >= 0 && yield(i, s[i]); {
			i--
		}
	}
}

// Values is [slices.Values].
func Values[S ~[]E, E any](s S) iter.Seq[E] {
	return func(yield func(E) bool) { IndexFunc(s, func(e E) bool { return !yield(e) }) }
}

// Chunk is [slices.Chunk].
func Chunk[S ~[]E, E any](s S, n int) iter.Seq[S] {
	if n < 1 {
		panic("cannot be less than 1")
	}
	return func(yield func(S) bool) {
		for rest := s; len(rest) > 0; {
			size := min(n, len(rest))
			if !yield(rest[:size:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

// AppendSeq is [slices.AppendSeq].
func AppendSeq[S ~[]E, E any](s S, seq iter.Seq[E]) S {
	seq(func(e E) bool { s = append(s, e); return true })
	return s
}

// Collect is [slices.Collect].
func Collect[E any](seq iter.Seq[E]) []E { return AppendSeq[[]E](nil, seq) }

// Sorted is [slices.Sorted].
func Sorted[E cmp.Ordered](seq iter.Seq[E]) []E {
	all := Collect(seq)
	Sort(all)
	return all
}

// SortedFunc is [slices.SortedFunc].
func SortedFunc[E any](seq iter.Seq[E], compare func(E, E) int) []E {
	all := Collect(seq)
	SortFunc(all, compare)
	return all
}

// SortedStableFunc is [slices.SortedStableFunc].
func SortedStableFunc[E any](seq iter.Seq[E], compare func(E, E) int) []E {
	all := Collect(seq)
	SortStableFunc(all, compare)
	return all
}

// Sort is [slices.Sort].
func Sort[S ~[]E, E cmp.Ordered](s S) {
	if !native.Sort([]E(s)) {
		SortFunc(s, cmp.Compare[E])
	}
}

// SortFunc is [slices.SortFunc].
func SortFunc[S ~[]E, E any](s S, compare func(a, b E) int) { sort.Slice(s, before(s, compare)) }

// SortStableFunc is [slices.SortStableFunc].
func SortStableFunc[S ~[]E, E any](s S, compare func(a, b E) int) {
	sort.SliceStable(s, before(s, compare))
}

// before adapts a comparison to package sort, whose algorithms are those of
// package slices, and so leave equal elements in the same order.
func before[E any](s []E, compare func(a, b E) int) func(i, j int) bool {
	return func(i, j int) bool { return compare(s[i], s[j]) < 0 }
}

// IsSorted is [slices.IsSorted].
func IsSorted[S ~[]E, E cmp.Ordered](s S) bool { return IsSortedFunc(s, cmp.Compare[E]) }

// IsSortedFunc is [slices.IsSortedFunc].
func IsSortedFunc[S ~[]E, E any](s S, compare func(a, b E) int) bool {
	return sort.SliceIsSorted(s, before(s, compare))
}

// BinarySearch is [slices.BinarySearch].
func BinarySearch[S ~[]E, E cmp.Ordered](s S, target E) (int, bool) {
	return BinarySearchFunc(s, target, cmp.Compare[E])
}

// BinarySearchFunc is [slices.BinarySearchFunc].
func BinarySearchFunc[S ~[]E, E, T any](s S, target T, compare func(E, T) int) (int, bool) {
	return sort.Find(len(s), func(i int) int { return -cmp.Compare(compare(s[i], target), 0) })
}

// Min is [slices.Min].
func Min[S ~[]E, E cmp.Ordered](s S) E {
	least := first(s, "Min")
	for _, e := range s {
		least = min(least, e)
	}
	return least
}

// Max is [slices.Max].
func Max[S ~[]E, E cmp.Ordered](s S) E {
	most := first(s, "Max")
	for _, e := range s {
		most = max(most, e)
	}
	return most
}

// MinFunc is [slices.MinFunc].
func MinFunc[S ~[]E, E any](s S, compare func(a, b E) int) E {
	return best(s, "MinFunc", func(a, b E) bool { return compare(a, b) < 0 })
}

// MaxFunc is [slices.MaxFunc].
func MaxFunc[S ~[]E, E any](s S, compare func(a, b E) int) E {
	return best(s, "MaxFunc", func(a, b E) bool { return compare(a, b) > 0 })
}

func first[E any](s []E, caller string) E {
	if len(s) == 0 {
		panic("slices." + caller + ": empty list")
	}
	return s[0]
}

func best[E any](s []E, caller string, better func(a, b E) bool) E {
	winner := first(s, caller)
	for _, e := range s[1:] {
		if better(e, winner) {
			winner = e
		}
	}
	return winner
}

// Equal is [slices.Equal].
func Equal[S ~[]E, E comparable](a, b S) bool {
	return EqualFunc(a, b, func(x, y E) bool { return x == y })
}

// EqualFunc is [slices.EqualFunc].
func EqualFunc[S1 ~[]E1, S2 ~[]E2, E1, E2 any](a S1, b S2, equal func(E1, E2) bool) bool {
	same := len(a) == len(b)
	for i := 0; same && i < len(a); i++ {
		same = equal(a[i], b[i])
	}
	return same
}

// Compare is [slices.Compare].
func Compare[S ~[]E, E cmp.Ordered](a, b S) int { return CompareFunc(a, b, cmp.Compare[E]) }

// CompareFunc is [slices.CompareFunc].
func CompareFunc[S1 ~[]E1, S2 ~[]E2, E1, E2 any](a S1, b S2, compare func(E1, E2) int) int {
	for i := range min(len(a), len(b)) {
		if order := compare(a[i], b[i]); order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}

// Index is [slices.Index].
func Index[S ~[]E, E comparable](s S, v E) int {
	for i, e := range s {
		if e == v {
			return i
		}
	}
	return -1
}

// IndexFunc is [slices.IndexFunc].
func IndexFunc[S ~[]E, E any](s S, wanted func(E) bool) int {
	for i, e := range s {
		if wanted(e) {
			return i
		}
	}
	return -1
}

// Contains is [slices.Contains].
func Contains[S ~[]E, E comparable](s S, v E) bool { return Index(s, v) != -1 }

// ContainsFunc is [slices.ContainsFunc].
func ContainsFunc[S ~[]E, E any](s S, wanted func(E) bool) bool { return IndexFunc(s, wanted) != -1 }

// Insert is [slices.Insert].
func Insert[S ~[]E, E any](s S, i int, v ...E) S {
	_ = s[i:]
	return Replace(s, i, i, v...)
}

// Delete is [slices.Delete].
func Delete[S ~[]E, E any](s S, i, j int) S {
	_ = s[i:j:len(s)]
	return Replace(s, i, j)
}

// Replace is [slices.Replace].
func Replace[S ~[]E, E any](s S, i, j int, v ...E) S {
	size := len(s) - len(s[i:j]) + len(v)
	tail := s[j:]
	v = Clone(v) // it may overlap s
	var result S
	if size <= cap(s) {
		result = s[:size]
	} else {
		result = append(s[:i], make(S, size-i)...)
	}
	copy(result[i+len(v):], tail)
	copy(result[i:], v)
	clear(s[min(size, len(s)):])
	return result
}

// DeleteFunc is [slices.DeleteFunc].
func DeleteFunc[S ~[]E, E any](s S, unwanted func(E) bool) S {
	return sift(s, func(i int) bool { return unwanted(s[i]) })
}

// Compact is [slices.Compact].
func Compact[S ~[]E, E comparable](s S) S { return CompactFunc(s, func(a, b E) bool { return a == b }) }

// CompactFunc is [slices.CompactFunc].
func CompactFunc[S ~[]E, E any](s S, equal func(E, E) bool) S {
	return sift(s, func(i int) bool { return i > 0 && equal(s[i], s[i-1]) })
}

// sift moves the elements that are not dropped to the front, and zeroes the rest.
// When drop is asked about i, the elements at i and i-1 are still the original ones.
func sift[E any](s []E, drop func(i int) bool) []E {
	kept := 0
	for i := range s {
		if !drop(i) {
			s[kept] = s[i]
			kept++
		}
	}
	clear(s[kept:])
	return s[:kept]
}

// Clone is [slices.Clone].
func Clone[S ~[]E, E any](s S) S { return append(s[:0:0], s...) }

// Clip is [slices.Clip].
func Clip[S ~[]E, E any](s S) S {
	n := len(s)
	return s[:n:n]
}

// Grow is [slices.Grow].
func Grow[S ~[]E, E any](s S, n int) S {
	if n < 0 {
		panic("cannot be negative")
	}
	missing := max(0, n-(cap(s)-len(s)))
	return append(s[:cap(s)], make(S, missing)...)[:len(s)]
}

// Reverse is [slices.Reverse].
func Reverse[S ~[]E, E any](s S) {
	for i := range len(s) / 2 {
		mirror := len(s) - 1 - i
		s[i], s[mirror] = s[mirror], s[i]
	}
}

// Concat is [slices.Concat].
func Concat[S ~[]E, E any](parts ...S) S {
	total := 0
	for i := range parts {
		total += len(parts[i])
	}
	whole := Grow(S(nil), total)
	for i := range parts {
		whole = append(whole, parts[i]...)
	}
	return whole
}

// Repeat is [slices.Repeat].
func Repeat[S ~[]E, E any](s S, count int) S {
	switch {
	case count < 0:
		panic("cannot be negative")
	case len(s) > 0 && count > math.MaxInt/len(s):
		panic("the result of (len(x) * count) overflows")
	}
	whole := make(S, len(s)*count)
	for filled := copy(whole, s); filled < len(whole); {
		filled += copy(whole[filled:], whole[:filled])
	}
	return whole
}
