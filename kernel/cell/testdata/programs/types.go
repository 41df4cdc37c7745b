// Compiled code sees a cell's types as it would a program's.
package main

import (
	"bytes"
	"container/heap"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"go/ast"
	"io"
	"os"
	"reflect"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"text/template"
	"time"
)

type Level int

func (l Level) String() string               { return strings.Repeat("*", int(l)) }
func (l Level) MarshalJSON() ([]byte, error) { return json.Marshal(l.String()) }

type Tree struct {
	Name     string `json:"name"`
	Level    Level
	Children map[string]*Tree `json:",omitempty"`
	hidden   []Tree
}

func (t Tree) Greeting(to string) string { return "hello " + to + " from " + t.Name }

type Pair[K comparable, V any] struct {
	Key   K
	Value V
}

type queue []float64

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i] < q[j] }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)        { *q = append(*q, x.(float64)) }
func (q *queue) Pop() any          { last := (*q)[len(*q)-1]; *q = (*q)[:len(*q)-1]; return last }

type shouter struct {
	sync.Mutex
	io.Writer
	time.Duration
}

type state func(int) state

func (s state) String() string { return "a state" }

type wide struct{ a, b, c, d, e, f, g, h, i, j, k string }

func (w wide) Format(f fmt.State, verb rune) { fmt.Fprint(f, w.a, w.k, string(verb)) }

type expression struct{ *ast.Ident }

func local[T any]() any { type inner struct{}; return inner{} }

func main() {
	t := Tree{Name: "root", Level: 2, Children: map[string]*Tree{"a": nil}, hidden: []Tree{{Level: 1}}}
	fmt.Printf("%v\n%+v\n%#v\n%T\n", t, t, t, &t)
	data, err := json.Marshal(t)
	fmt.Println(string(data), err)
	fmt.Println(template.Must(template.New("").Parse(`{{.Greeting "you"}} {{.Level}}`)).Execute(os.Stdout, t))

	var stream bytes.Buffer
	var decoded Pair[string, []Level]
	fmt.Println(gob.NewEncoder(&stream).Encode(Pair[string, []Level]{"k", []Level{3}}), gob.NewDecoder(&stream).Decode(&decoded))
	fmt.Printf("%v %T %T\n", decoded, decoded, Pair[any, map[Level]func(...int) error]{})

	q := &queue{3, 1}
	heap.Init(q)
	heap.Push(q, 2.0)
	fmt.Println(heap.Pop(q), heap.Pop(q))
	sort.Sort(sort.Reverse(*q))

	s := &shouter{Writer: os.Stdout, Duration: time.Second}
	sync.Locker(s).Lock()
	fmt.Fprintln(s, s, s.TryLock(), struct{ Level }{1}, state(nil), wide{a: "a", k: "k"})

	typ := reflect.TypeFor[Tree]()
	fmt.Println(typ.Name(), typ.PkgPath(), typ.NumMethod(), typ.Method(0).Type, typ.Field(0).Tag, typ.Field(3).PkgPath, typ.Comparable())
	fmt.Println(reflect.ValueOf(t).MethodByName("Greeting").Call([]reflect.Value{reflect.ValueOf("reflect")})[0])
	fmt.Println(reflect.TypeFor[interface {
		fmt.Stringer
		secret()
	}](), reflect.DeepEqual(t, t))

	_, isExpr := any(expression{ast.NewIdent("x")}).(ast.Expr)
	fmt.Printf("%t %t %T\n", isExpr, local[int]() == local[string](), local[int]())

	type point struct{ x, y int }
	fmt.Printf("%T\n", Pair[point, *point]{})

	var latest atomic.Pointer[Tree]
	fmt.Println(latest.CompareAndSwap(nil, &t), latest.Load().Name, map[any]int{Level(1): 1, 1: 2}[Level(1)])
}
