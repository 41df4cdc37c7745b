// Package graph holds matrix expressions as data, which can be stored, printed,
// differentiated and compiled. It knows nothing of networks.
package graph

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// An Op is what a node computes. Where users can call it, it has the name of their method.
type Op string

// The operations. From Add on they work element by element, and repeat a
// scalar, a single row or a single column to the shape of the other operands.
const (
	Input     Op = "Input"
	Constant  Op = "Const"
	Transpose Op = "T"
	Product   Op = "Mul"
	RowSums   Op = "RowSums"
	ColSums   Op = "ColSums"
	ColMax    Op = "ColMax"
	Sum       Op = "Sum"
	Solve     Op = "Solve" // A⁻¹B
	Eye       Op = "Eye"   // 1 on the diagonal, and 0 elsewhere
	Lower     Op = "Lower" // 1 on and below the diagonal
	Fixed     Op = "Fixed" // its operand, but derivatives do not pass through
	Same      Op = "Same"  // its operand, as a value with a derivative of its own; [Graph.CopyFrom] drops it

	Add     Op = "Add"
	Sub     Op = "Sub"
	Mul     Op = "MulElem"
	Div     Op = "DivElem"
	Max     Op = "Max"
	Min     Op = "Min"
	Select  Op = "IfPositive"
	Abs     Op = "Abs"
	Sqrt    Op = "Sqrt"
	Exp     Op = "Exp"
	Log     Op = "Log"
	Sin     Op = "Sin"
	Tanh    Op = "Tanh"
	Sigmoid Op = "Sigmoid"
)

// ElementWise reports whether the operation works element by element.
func (op Op) ElementWise() bool {
	return slices.Contains([]Op{Add, Sub, Mul, Div, Max, Min, Select, Abs, Sqrt, Exp, Log, Sin, Tanh, Sigmoid}, op)
}

// arity gives the number of operands of each operation but Loop.
var arity = map[Op]int{
	Input: 0, Constant: 0, Transpose: 1, Product: 2, RowSums: 1, ColSums: 1, ColMax: 1,
	Sum: 1, Solve: 2, Eye: 0, Lower: 0, Fixed: 1, Same: 1,
	Carried: 1, Slice: 1, Last: 2, Total: 2, Stack: 2,
	Add: 2, Sub: 2, Mul: 2, Div: 2, Max: 2, Min: 2, Select: 3,
	Abs: 1, Sqrt: 1, Exp: 1, Log: 1, Sin: 1, Tanh: 1, Sigmoid: 1,
}

// The limits of a graph.
const (
	MaxNodes    = 200_000
	MaxElements = 1 << 27 // of one matrix: a gigabyte
)

// An ID is a node's index. A node's operands come before it.
type ID int

// A Shape is the size of a matrix.
type Shape struct{ Rows, Cols int }

// ShapeOf returns the shape of m.
func ShapeOf(m mat.Matrix) Shape {
	rows, cols := m.Dims()
	return Shape{rows, cols}
}

func (s Shape) String() string { return fmt.Sprintf("%d×%d", s.Rows, s.Cols) }

// Scalar reports whether s is 1×1.
func (s Shape) Scalar() bool { return s == Shape{1, 1} }

// T returns the shape of the transpose.
func (s Shape) T() Shape { return Shape{s.Cols, s.Rows} }

// Check returns an error unless s is within the limits.
func (s Shape) Check() error {
	if s.Rows < 1 || s.Cols < 1 || s.Rows > MaxElements/s.Cols {
		return fmt.Errorf("a matrix cannot be %v: it must have from 1 to %d elements", s, MaxElements)
	}
	return nil
}

// A Node is one operation.
type Node struct {
	Op   Op
	Args []ID `json:",omitempty"`
	Shape
	// Name is an input's or a count's, or tells apart a loop's Carried nodes.
	Name string `json:",omitempty"`
	// Loop is the number, from 1, of the loop to which a Carried, Slice or Loop node belongs.
	Loop int `json:",omitempty"`
	// Rounds and Reverse are a Loop node's.
	Rounds  int  `json:",omitempty"`
	Reverse bool `json:",omitempty"`
	// Data is a constant's: all its elements by rows, or one that fills it.
	Data Floats `json:",omitempty"`
	// Label is what printed equations call the node. It has no effect on numbers.
	Label string `json:"-"`
}

// A Graph is a list of nodes. The methods that add nodes panic with a [*Mistake]
// on misuse, and return the existing node if there is an equal one, unless Distinct is set.
type Graph struct {
	Nodes []Node
	// Lenient lets shapes disagree, for a graph that is only printed.
	Lenient bool `json:"-"`
	// Distinct keeps equal nodes apart, but for inputs, so that each has a derivative of its own.
	Distinct bool `json:"-"`

	known map[nodeKey]ID
	loops int // the highest number given to a loop
}

type nodeKey struct {
	op    Op
	args  [3]ID
	shape Shape
	name  string
	fill  uint64
	loop  int
}

// A Mistake is a misuse found while building a graph.
type Mistake struct {
	Message string
	Cause   error // may be nil
}

func (m *Mistake) Error() string { return m.Message }

func (m *Mistake) Unwrap() error { return m.Cause }

// Fail panics with a [*Mistake].
func Fail(format string, args ...any) { panic(&Mistake{Message: fmt.Sprintf(format, args...)}) }

// Catch turns a panic with a [*Mistake] into an error. It must be deferred.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Mistake:
		*err = r
	default:
		panic(r)
	}
}

// Clone returns a graph to which nodes can be added without changing g.
func (g *Graph) Clone() *Graph { return &Graph{Nodes: slices.Clip(g.Nodes), Lenient: g.Lenient} }

// Shape returns the shape of a node.
func (g *Graph) Shape(id ID) Shape { return g.Nodes[id].Shape }

// MostElements returns the number in the largest node.
func (g *Graph) MostElements() (most int) {
	for _, n := range g.Nodes {
		most = max(most, n.Rows*n.Cols)
	}
	return most
}

func (n *Node) key() nodeKey {
	k := nodeKey{op: n.Op, shape: n.Shape, name: n.Name, loop: n.Loop}
	copy(k.args[:], n.Args)
	if len(n.Data) > 0 {
		k.fill = math.Float64bits(n.Data[0])
	}
	return k
}

// shared reports whether equal nodes like n are one node.
func (g *Graph) shared(n *Node) bool { return n.Op == Input || !g.Distinct && len(n.Data) <= 1 }

func (g *Graph) add(n Node) ID {
	if g.known == nil {
		g.known = make(map[nodeKey]ID, len(g.Nodes))
		for id := range g.Nodes {
			if old := &g.Nodes[id]; g.shared(old) {
				g.known[old.key()] = ID(id)
			}
		}
	}
	if err := n.Check(); err != nil {
		Fail("%s: %v", n.Op, err)
	}
	if g.shared(&n) {
		if id, ok := g.known[n.key()]; ok {
			return id
		}
		g.known[n.key()] = ID(len(g.Nodes))
	}
	if len(g.Nodes) >= MaxNodes {
		Fail("there are more than %d operations; does a loop never end?", MaxNodes)
	}
	g.Nodes = append(g.Nodes, n)
	return ID(len(g.Nodes) - 1)
}

// Input returns the named value that is supplied from outside.
func (g *Graph) Input(name string, s Shape) ID { return g.add(Node{Op: Input, Name: name, Shape: s}) }

// Fill returns a constant whose elements are all x.
func (g *Graph) Fill(s Shape, x float64) ID {
	return g.add(Node{Op: Constant, Shape: s, Data: Floats{x}})
}

// Number returns a constant scalar.
func (g *Graph) Number(x float64) ID { return g.Fill(Shape{1, 1}, x) }

// Count returns a constant scalar that stands for a size, and so is printed by its name.
func (g *Graph) Count(name string, n int) ID {
	return g.add(Node{Op: Constant, Shape: Shape{1, 1}, Name: name, Data: Floats{float64(n)}})
}

// Mask returns an Eye or a Lower.
func (g *Graph) Mask(op Op, s Shape) ID { return g.add(Node{Op: op, Shape: s}) }

// Matrix returns a constant copy of m.
func (g *Graph) Matrix(m mat.Matrix) ID {
	return g.add(Node{Op: Constant, Shape: ShapeOf(m), Data: mat.DenseCopyOf(m).RawMatrix().Data})
}

// Apply returns op of args.
func (g *Graph) Apply(op Op, args ...ID) ID {
	return g.add(Node{Op: op, Args: args, Shape: g.resultShape(op, args)})
}

// Sum returns the sum of all elements of x.
func (g *Graph) Sum(x ID) ID { return g.Apply(Sum, x) }

// SumSquares returns the square of the Frobenius norm of x.
func (g *Graph) SumSquares(x ID) ID { return g.Sum(g.Apply(Mul, x, x)) }

// Total returns the sum of terms of shape s, which is zero if there are none.
func (g *Graph) Total(s Shape, terms []ID) ID {
	if len(terms) == 0 {
		return g.Fill(s, 0)
	}
	total := terms[0]
	for _, term := range terms[1:] {
		total = g.Apply(Add, total, term)
	}
	return total
}
