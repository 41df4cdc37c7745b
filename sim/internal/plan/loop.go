package plan

import (
	"cmp"
	"slices"

	"rulelab/sim/internal/graph"
)

// Each expression knows the loops from round to round of which it changes, and is computed in the innermost
// of them. The updates are the outermost loop. So what does not depend on a loop is computed once, before it.
//
// A loop is no expression itself. It is run for the sake of its results, the final and stack expressions,
// and it carries only the values that those need.

const (
	// usualUpdates and usualSettling are guesses of how many rounds there are, for estimates of cost.
	usualUpdates, usualSettling = 1000, 30
	// A product whose inner side is at most thinProduct spends its time on reading and writing its result.
	thinProduct = 16
	// mostTape bounds the elements that are kept only to make such products faster.
	mostTape = 1 << 24
)

// A loop is a graph's loop, or the updates.
type loop struct {
	number  int
	rounds  int
	reverse bool
	settles bool // whether it has a test
}

// usualRounds estimates how many it takes.
func (l *loop) usualRounds() float64 {
	if l.settles {
		return float64(min(l.rounds, usualSettling))
	}
	return float64(l.rounds)
}

// updating is the loop in which variables change.
var updating = &loop{rounds: usualUpdates}

// A nest is a set of loops, in the order of their numbers. It is never changed.
type nest []*loop

func (n nest) has(l *loop) bool { return slices.Contains(n, l) }

func (n nest) with(others ...*loop) nest {
	if len(n) == 0 && len(others) > 0 {
		return others
	}
	for _, l := range others {
		i, found := slices.BinarySearchFunc(n, l, func(x, y *loop) int { return cmp.Compare(x.number, y.number) })
		if !found {
			n = slices.Insert(slices.Clip(n), i, l)
		}
	}
	return n
}

func (n nest) without(l *loop) nest {
	return slices.DeleteFunc(slices.Clone(n), func(other *loop) bool { return other == l })
}

// inRound reports whether n has a loop besides the updates.
func (n nest) inRound() bool { return len(n) > 0 && n[len(n)-1] != updating }

// repeats estimates how often something that changes with these loops is computed, per update.
func (n nest) repeats() float64 {
	times := 1.0
	for _, l := range n {
		times *= l.usualRounds()
	}
	return times / usualUpdates
}

// An exit builds the expressions that bring values out of a loop.
type exit struct {
	*algebra
	loop  *loop
	inner nest   // the loop, and those that it lies in
	test  []term // one or none
}

// carry returns a value that begins as first. Its next value is to be put in args[1].
func (a *algebra) carry(l *loop, loops nest, s graph.Shape, first term) term {
	return a.fresh(expr{kind: carried, Shape: s, loop: l, loops: loops, args: []term{first, {}}})
}

// slice returns the round's block of rows of whole.
func (a *algebra) slice(l *loop, loops nest, whole term) term {
	s := whole.shape()
	if s.Rows /= l.rounds; whole.kind == ones {
		return a.fill(s, whole.coef)
	}
	e := expr{kind: slice, Shape: s, loop: l, loops: loops, args: []term{whole.unit()}}
	return a.share(e).times(whole.coef)
}

// final returns the value with which a carried one ends.
func (x exit) final(c term) term {
	return x.share(expr{kind: final, Shape: c.Shape, loop: x.loop, args: append([]term{c}, x.test...)})
}

// last returns t in the last round.
func (x exit) last(t term) term {
	c := x.carry(x.loop, x.inner.with(t.loops...), t.shape(), x.number(0))
	c.args[1] = t
	return x.final(c)
}

// stack returns the values of t as blocks of rows.
func (x exit) stack(t term) term {
	s := t.shape()
	s.Rows *= x.loop.rounds
	switch {
	case t.kind == ones:
		return x.fill(s, t.coef)
	case t.kind == slice && t.loop == x.loop && !t.transposed:
		return t.args[0].times(t.coef)
	}
	return x.share(expr{kind: stack, Shape: s, loop: x.loop, args: []term{t.unit()}}).times(t.coef)
}

// tape returns the values of t side by side.
func (x exit) tape(t term) term { return x.stack(t.flip()).flip() }

// replay returns the values of t within a later loop. They are kept as a tape, since a total of products needs that.
func (x exit) replay(t term, later *loop, loops nest) term {
	return x.slice(later, loops, x.tape(t).flip()).flip()
}

// total returns the sum of t over the rounds, with as little as possible left to do in each.
func (x exit) total(t term) term {
	s := t.shape()
	switch {
	case t.coef == 0 || !x.loop.settles && !t.loops.has(x.loop):
		return x.sum(s, t.times(float64(x.loop.rounds)))
	case !t.loops.has(x.loop):
	case t.kind == sum && slices.ContainsFunc(t.args, func(arg term) bool { return arg.kind == product }):
		totals := make([]term, len(t.args))
		for i, arg := range t.args {
			totals[i] = x.total(arg.flipIf(t.transposed)).times(t.coef)
		}
		return x.sum(s, totals...)
	case t.kind == product:
		if total, ok := x.totalProduct(t.factors()); ok {
			return total.times(t.coef)
		}
	}
	for _, transposed := range []bool{false, true} {
		if total, ok := x.totalOfTraces(t.flipIf(transposed)); ok {
			return total.flipIf(transposed)
		}
	}
	c := x.carry(x.loop, x.inner.with(t.loops...), s, x.number(0))
	c.args[1] = x.sum(s, c, t)
	return x.final(c)
}

// totalProduct returns the sum of left·right over the rounds as one product after the loop, if that is better.
func (x exit) totalProduct(left, right term) (total term, ok bool) {
	rows, inner, cols := left.shape().Rows, left.shape().Cols, right.shape().Cols
	kept := inner * (rows + cols)
	switch {
	case !left.loops.has(x.loop):
		return x.product(left, x.total(right)), true
	case !right.loops.has(x.loop):
		return x.product(x.total(left), right), true
	case x.loop.settles || inner > thinProduct || kept >= rows*cols || kept*x.loop.rounds > mostTape:
		return total, false
	}
	return x.product(x.tape(left), x.stack(right)), true
}
