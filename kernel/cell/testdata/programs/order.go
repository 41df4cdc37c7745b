// Where the language leaves the order open, cells follow the compiler.
package main

import "fmt"

type node struct{ left, right int }

type tree struct{ nodes []node }

func (t *tree) grow(depth int) int {
	t.nodes = append(t.nodes, node{})
	i := len(t.nodes) - 1
	if depth > 0 {
		t.nodes[i].left = t.grow(depth - 1)
		t.nodes[i].right = t.grow(depth - 1)
	}
	return i
}

type stack struct{ items []int }

func (s *stack) pop() int {
	top := s.items[len(s.items)-1]
	s.items = s.items[:len(s.items)-1]
	return top
}

var global int

func bump() int { global++; return global }

func both() (int, int) { return global, bump() }

func main() {
	var t tree
	t.grow(2)
	fmt.Println(t.nodes)

	a := 1
	f := func() int { a++; return a }
	fmt.Println(a, f(), a, f())
	fmt.Println([]int{a, f()}, [2]int{a, f()}, node{a, f()})
	a += f()
	b := a*2 + f()
	fmt.Println(a, b)
	c := a
	f()
	fmt.Println(c, -a, float64(a), f())
	if a < f() {
		fmt.Println("read first")
	}
	fmt.Println(both())
	fmt.Println(global, bump())

	s := stack{[]int{1, 2, 3, 4}}
	fmt.Println(len(s.items), s.items, s.pop())
	fmt.Println(s, s.pop())

	n, flag, text := node{}, false, "a"
	change := func() int { n.left++; flag = !flag; text += "b"; return 0 }
	fmt.Println(n, n.left, flag, text, text+"c", change())

	m := map[string]int{"k": 1}
	set := func() int { m["k"] += 10; return 1 }
	fmt.Println(m["k"] + set())
	m["k"] += set()
	fmt.Println(m)

	xs, i := []int{0, 0, 0}, 0
	xs[i] = func() int { i++; return 7 }()
	fmt.Println(xs, append([]int{}, a, f()))

	var nothing *[2]int
	var rows [][3]int
	for i := range *nothing {
		fmt.Print(i)
	}
	for i := range rows[5] {
		fmt.Print(i)
	}
	fmt.Println()
}
