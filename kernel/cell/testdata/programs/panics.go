// Run-time errors have the compiler's words, and recover its rules.
package main

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
)

type value struct{}

func (value) M() {}

type failure struct{ code int }

func (f failure) Error() string { return fmt.Sprint("failure ", f.code) }

var nilValue interface{ M() } = (*value)(nil)

func try(f func()) {
	defer func() {
		r := recover()
		_, fromRuntime := r.(runtime.Error)
		fmt.Println(r, fromRuntime)
	}()
	f()
}

func inLoops() (n int) {
	for range slices.Values([]int{1, 2}) {
		for i := range slices.Values([]int{1, 2}) {
			defer func() { n = 10*n + i }()
		}
	}
	return 9
}

func main() {
	var (
		s        = make([]int, 2, 3)
		array    [3]int
		text     = "abc"
		m        map[any]int
		p        *value
		ch       chan int
		boxed    any = 1.5
		zero, hi     = 0, 4
		unsigned uint
	)
	for _, f := range []func(){
		func() { _ = s[hi] }, func() { _ = s[zero-1] }, func() { _ = s[unsigned-1] }, func() { _ = text[hi] },
		func() { _ = s[:hi] }, func() { _ = s[hi:] }, func() { _ = s[:1:hi] }, func() { _ = s[:unsigned-1] },
		func() { _ = array[:hi] }, func() { _ = array[:1:hi] }, func() { _ = text[:hi] }, func() { _ = [4]int(s) },
		func() { _ = hi / zero }, func() { _ = hi << (zero - 1) }, func() { _ = make([]int, zero-1) }, func() { _ = make([]int, hi, zero) },
		func() { m[1] = 1 }, func() { _ = map[any]int{s: 1} }, func() { _ = any(s) == any(s) },
		func() { _ = *p }, func() { _ = &*p }, func() { nilValue.M() }, func() { var f func(); f() },
		func() { close(ch) }, func() { c := make(chan int); close(c); c <- 1 }, func() { _ = make(chan int, zero-1) },
		func() { _ = boxed.(int) }, func() { _ = boxed.(error) }, func() { _ = any(nil).(int) }, func() { _ = error(failure{}).(*failure) },
		func() { panic(nil) }, func() { panic(failure{1}) },
		func() { defer panic("second"); panic("first") },
		func() { defer func() { defer recover() }(); panic("stopped") },
		func() { defer recover(); panic("not stopped") },
		func() { slices.SortFunc(s, func(int, int) int { panic("through compiled code") }) },
		func() {
			for range func(yield func() bool) { yield(); yield() } {
				break
			}
		},
	} {
		try(f)
	}
	fmt.Println(inLoops())

	wrapped := fmt.Errorf("wrapped: %w", failure{2})
	found, ok := errors.AsType[failure](wrapped)
	fmt.Println(errors.Is(wrapped, failure{2}), errors.Is(wrapped, failure{3}), found.code, ok)
}
