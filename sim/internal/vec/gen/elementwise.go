package main

import (
	"strings"

	"rulelab/sim/internal/asmgen"
)

// The vector registers of the element-wise kernels.
const (
	x asmgen.V = iota // A on entry to a function, and its result after
	t0
	t1
	t2
	t3
	y // B
	gamma
	alpha // and the two after it: see eachForm
)

// A function is one of vec's element-wise Fn.
type function struct {
	name string
	// operands are among a, b and d.
	operands string
	// free is the first register that it does not use. If that is past alpha, its result is scaled and added to D.
	free asmgen.V
	emit func()
}

func (f function) accumulates() bool { return f.free > alpha }

// unrolled reports whether its kernel takes groups of vectors. Those up to vec.Select do.
func (f function) unrolled() bool { return strings.Contains(f.operands, "d") }

// functions lists them in the order of vec's constants.
func (g gen) functions() []function {
	const all = alpha + 3
	return []function{
		{"copy", "ad", all, func() {}},
		{"add", "abd", all, func() { g.FMA(x, gamma, y) }},
		{"mul", "abd", all, func() { g.Mul(x, x, y) }},
		{"slope", "abd", all, func() {
			g.Sub(t0, g.read(t0, 1), y)
			g.Add(y, y, gamma)
			g.Mul(y, y, t0)
			g.Mul(x, x, y)
		}},
		{"gate", "abd", all, func() {
			zero := g.read(t1, 0)
			g.IfGreater(y, y, zero, g.read(t0, 1), zero)
			g.Mul(x, x, y)
		}},
		{"div", "abd", all, func() { g.Div(x, x, y) }},
		{"max", "abd", all, func() { g.keepingNaN(g.Max) }},
		{"min", "abd", all, func() { g.keepingNaN(g.Min) }},
		{"abs", "ad", all, func() { g.abs(x, x) }},
		{"sqrt", "ad", all, func() { g.Sqrt(x, x) }},
		{"select", "abd", gamma, func() {
			g.Zero(t1)
			g.IfGreater(x, x, t1, y, t0)
		}},
		{"exp", "a", gamma, g.exp},
		{"log", "a", gamma, g.log},
		{"tanh", "a", y, g.tanh},
		{"sigmoid", "a", y, g.sigmoid},
		{"sin", "a", gamma, g.sin},
	}
}

// tileNumber counts the tiles of a chain. It keeps its value from one element-wise kernel to the next.
const tileNumber asmgen.R = 13

// pointer returns the register with an element-wise operand's address. The one after it holds the operand's col.
func pointer(operand rune) asmgen.R { return asmgen.R(3 + 2*(operand-'a')) }

// elementwise goes over step.m rows, each of step.n groups of four vectors and then step.k single ones.
// Each operand moves by its col after a vector, and by its row after a row.
func (g gen) elementwise(f function) {
	const flags, distance asmgen.R = 1, 2
	for _, o := range "c" + f.operands {
		g.LoadInt(pointer(o), data(string(o)))
		g.LoadInt(pointer(o)+1, col(string(o)))
	}
	g.LoadInt(flags, field("flags"))
	g.IfBit(flags, isTile, func() {
		for _, o := range "c" + f.operands {
			g.LoadInt(distance, next(string(o)))
			g.MulInt(distance, tileNumber)
			g.AddInt(pointer(o), distance)
		}
	}, nil)
	g.hold(f.free, f.emit)
	if !f.accumulates() {
		g.eachRow(f, f.operands, asItIs)
		return
	}
	g.Broadcast(gamma, field("gamma"))
	g.eachForm(flags, alpha, func(readsD bool, finish form) {
		if readsD {
			g.eachRow(f, f.operands, finish)
		} else {
			g.eachRow(f, strings.TrimSuffix(f.operands, "d"), finish)
		}
	})
}

// eachRow is the loop of elementwise, for the operands that are read.
func (g gen) eachRow(f function, read string, finish form) {
	const rows, left asmgen.R = 1, 2
	// some computes one vector or two, and moves past them.
	some := func(vectors int) {
		for v := range vectors {
			g.oneVector(f, finish, func(o rune) asmgen.Mem { return asmgen.At(pointer(o), 0).Plus(pointer(o)+1, v) })
		}
		for _, o := range "c" + read {
			g.Address(pointer(o), asmgen.At(pointer(o), 0).Plus(pointer(o)+1, vectors))
		}
	}
	g.LoadInt(rows, field("m"))
	g.Loop(rows, func() {
		if f.unrolled() {
			g.repeat(left, field("n"), func() {
				some(2)
				some(2)
			})
		}
		g.repeat(left, field("k"), func() { some(1) })
		for _, o := range "c" + read {
			g.AddFrom(pointer(o), row(string(o)))
		}
	})
}

func (g gen) oneVector(f function, finish form, at func(operand rune) asmgen.Mem) {
	g.Load(x, at('a'))
	if strings.Contains(f.operands, "b") {
		g.Load(y, at('b'))
	}
	if !f.accumulates() && strings.Contains(f.operands, "d") {
		g.Load(t0, at('d'))
	}
	f.emit()
	g.Store(at('c'), finish(x, at('d')))
}

// firstTile comes before the steps of a chain.
func (g gen) firstTile() { g.SetInt(tileNumber, 0) }

// nextTile comes after them, and jumps back to the first until they have treated step.m tiles.
func (g gen) nextTile() {
	const left asmgen.R = 1
	g.AddConst(tileNumber, 1)
	g.LoadInt(left, field("m"))
	g.ClearInt(left, tileNumber) // which first gives zero when the two are equal
	g.If(left, func() { g.AddFrom(asmgen.Args, field("advance")) }, nil)
}
