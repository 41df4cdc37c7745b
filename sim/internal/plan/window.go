package plan

import (
	"context"
	"slices"
)

// An update by one item passes twice over all the first weights, and does little with each. But the
// items of the next updates are known. If they are the columns of C, each update's X is C·P, where P
// picks its own, and the dual form holds for those updates with C in place of a constant. W is
// then read once to open that window, for W·C, and written once to close it.

const (
	// Each item of a window costs an update about as much as three more inputs would, so it holds few.
	windowUpdates, windowItems, inputsPerItem = 12, 32, 12
	// leastWindowWeights is the size of W from which windows are tried.
	leastWindowWeights = 1 << 12
	// windowShare is the most that they may seem to cost, as a share of the plain form.
	// The estimates leave out the waiting for memory, which is what windows save.
	windowShare = 1.15
)

// A Window takes the items of several updates at once. Fill Items and call Open; call
// Select before each of the updates; then call Close. The plan's first weights are
// out of date from the first update until Close, so only that update may be an Observe.
type Window struct {
	// Updates is how many there are at most.
	Updates int
	// Items has a column for each item, in the order of the updates.
	Items Matrix

	plan        *Plan
	picker      Matrix // P
	open, close program
}

// Open begins the updates.
func (w *Window) Open(ctx context.Context) error { return w.plan.run(ctx, w.open, 1) }

// Select says which of the updates comes next, counting from 0.
func (w *Window) Select(update int) {
	w.picker.clear()
	for j := range w.picker.Cols {
		w.picker.Set(update*w.picker.Cols+j, j, 1)
	}
}

// Close ends the updates.
func (w *Window) Close(ctx context.Context) error { return w.plan.run(ctx, w.close, 1) }

// withWindow returns the draft that holds the changed variable in dual form over windows
// of the items x, or else plain if the changes do not allow that or it would not pay.
func (j job) withWindow(plain *draft, c change, x term) *draft {
	most := min(windowUpdates, min(windowItems, x.Rows/inputsPerItem)/x.Cols)
	if most < 4 || c.variable.Cols != x.Rows || c.variable.Rows*x.Rows < leastWindowWeights {
		return plain
	}
	d := newDual(j.algebra, c, x.flip())
	if d == nil {
		return plain
	}
	windows := (j.ahead + most - 1) / most
	updates := (j.ahead + windows - 1) / windows
	w, n := c.variable, updates*x.Cols
	items := j.newVariable("window's items", x.Rows, n)
	picker := j.newVariable("window's picker", n, x.Cols)
	drives := j.newVariable("window's drives", w.Rows, n)
	overlaps := j.newVariable("window's overlaps", n, n)

	// Within the window, W₀ and Cᵀ are only names, for which nothing but their products with X is at hand.
	first, basis := j.newVariable("", w.Rows, w.Cols), j.newVariable("", n, x.Rows)
	j.define(first, x, j.product(drives, picker))
	j.define(basis, x, j.product(overlaps, picker))
	d.errors, d.items = j.product(d.errors, picker.flip()), x
	d.substitute(first, basis)

	open := []change{
		{drives, j.product(w, items)},
		{overlaps, j.product(items.flip(), items)},
		{d.shares, j.fill(d.shares.Shape, 0)},
	}
	if !d.scale.fixed() {
		open = append(open, change{d.scale, j.fill(d.scale.Shape, 1)})
	}
	closing := []change{{w, d.whole(w, items.flip())}}
	share := 1 / float64(updates)
	j.changes = d.changes(j.changes)
	result := j.draft(routine{open, share}, routine{closing, share})
	unknown := func(v *value) bool { return v.source.expr == first.expr || v.source.expr == basis.expr }
	if result.cycles > windowShare*plain.cycles || slices.ContainsFunc(result.values, unknown) {
		return plain
	}
	result.finish = func(p *Plan, routines []program) {
		p.Window = &Window{updates, p.Variable(items.name), p, p.Variable(picker.name), routines[0], routines[1]}
	}
	return result
}
