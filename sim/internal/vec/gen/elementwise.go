package main

import "rulelab/sim/internal/asmgen"

// The vector registers of the element-wise kernels.
const (
	x asmgen.V = iota // A on entry to a function, and its result after
	y                 // B
	t0
	t1
	t2
	t3
	t4
	alpha
	beta
	gamma
)

// A function is one of vec's element-wise Fn.
type function struct {
	name  string
	arity int
	emit  func()
}

// functions lists them in the order of vec's constants.
func (g gen) functions() []function {
	// Max and Min keep a NaN on one side only, and a NaN survives Or.
	keepNaN := func(op func(dst, x, y asmgen.V)) func() {
		return func() {
			op(t0, x, y)
			op(x, y, x)
			g.Or(x, x, t0)
		}
	}
	return []function{
		{"copy", 1, func() {}},
		{"add", 2, func() { g.FMA(x, gamma, y) }},
		{"mul", 2, func() { g.Mul(x, x, y) }},
		{"div", 2, func() { g.Div(x, x, y) }},
		{"max", 2, keepNaN(g.Max)},
		{"min", 2, keepNaN(g.Min)},
		{"select", 3, func() {
			g.Zero(t1)
			g.IfGreater(x, x, t1, y, t0)
		}},
		{"abs", 1, func() { g.abs(x, x) }},
		{"sqrt", 1, func() { g.Sqrt(x, x) }},
		{"exp", 1, g.exp},
		{"log", 1, g.log},
		{"tanh", 1, g.tanh},
		{"sigmoid", 1, g.sigmoid},
	}
}

// elementwise goes over step.m rows of step.n groups of the given number of
// vectors. Each operand moves by its col after a group, and by its row after a row.
func (g gen) elementwise(f function, vectors int) {
	const rows, groups asmgen.R = 1, 2
	operands := []string{"a", "c", "d", "b"}[:min(4, 2+f.arity)]
	ptr := func(i int) asmgen.R { return asmgen.R(3 + 2*i) }
	for i, name := range operands {
		g.LoadInt(ptr(i), data(name))
		g.LoadInt(ptr(i)+1, col(name))
	}
	g.Broadcast(alpha, field("alpha"))
	g.Broadcast(beta, field("beta"))
	g.Broadcast(gamma, field("gamma"))
	g.LoadInt(rows, field("m"))
	g.Loop(rows, func() {
		g.LoadInt(groups, field("n"))
		g.Loop(groups, func() {
			for v := range vectors {
				at := func(i int) asmgen.Mem { return asmgen.At(ptr(i), v*g.Bytes) }
				g.oneVector(f, at(0), at(3), at(1), at(2))
			}
			for i := range operands {
				g.AddInt(ptr(i), ptr(i)+1)
			}
		})
		for i, name := range operands {
			g.AddFrom(ptr(i), row(name))
		}
	})
}

func (g gen) oneVector(f function, a, b, c, d asmgen.Mem) {
	g.Load(x, a)
	if f.arity > 1 {
		g.Load(y, b)
	}
	if f.arity == 3 {
		g.Load(t0, d)
		f.emit()
		g.Store(c, x)
		return
	}
	f.emit()
	g.MulFrom(y, beta, d)
	g.FMA(y, alpha, x)
	g.Store(c, y)
}
