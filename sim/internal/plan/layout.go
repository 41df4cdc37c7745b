package plan

import (
	"rulelab/sim/internal/vec"
)

// Vectors run along the stored rows of a result, so each value can be computed
// as it is or transposed. The choice sets how full the vectors are, which side
// of a product may be sparse, and which operands must be transposed first.

// A form is an operation as it runs on stored matrices.
type form struct {
	vec.Work
	a, b, d ref
}

// form returns v's operation, given the way round that it and its operands are stored.
func (v *value) form(lanes int) form {
	s := ref{v, v.flipped}.shape()
	f := form{Work: vec.Work{Fn: v.fn, M: s.Rows, N: s.Cols}}
	f.a, f.b, f.d = v.a.flipIf(v.flipped), v.b.flipIf(v.flipped), v.d.flipIf(v.flipped)
	switch v.role {
	case solution:
		return form{Work: vec.Work{Fn: vec.Product, M: v.Rows, N: v.Cols + v.Rows, K: v.Rows}}
	case stack:
		f.M, f.N = f.a.shape().Rows, f.a.shape().Cols
	}
	switch v.fn {
	case vec.ColumnDots, vec.ColumnMax:
		f.K = f.a.shape().Rows
	case vec.Product:
		if v.flipped {
			f.a, f.b = f.b, f.a
		}
		f.K, f.Zeros = f.a.shape().Cols, f.a.zeros
		return f.cheapestProduct(lanes, v.loops)
	}
	return f
}

// cheapestProduct returns the product f as it is, as a sparse one, or as dots along rows.
func (f form) cheapestProduct(lanes int, loops nest) form {
	best, least := f, f.Cycles(lanes)
	if !f.b.fixed() && !f.b.asStored() {
		least += f.b.turnCycles(lanes) * f.b.loops.repeats() / loops.repeats()
	}
	consider := func(other form) {
		if cycles := other.Cycles(lanes); cycles < least {
			best, least = other, cycles
		}
	}
	if f.a.fixed() && f.a.source.kind == constant {
		sparse := f
		if sparse.Fn, sparse.Nonzero = vec.SparseProduct, f.a.source.nonzero; sparse.Cycles(lanes) < f.Cycles(lanes) {
			return sparse
		}
	}
	if f.N == 1 && f.a.asStored() {
		consider(form{vec.Work{Fn: vec.RowDots, M: f.M, N: 1, K: f.K}, f.a, f.b.flipIf(true), f.d})
	}
	if column := f.b.flipIf(true); f.M == 1 && column.asStored() {
		consider(form{vec.Work{Fn: vec.RowDots, M: f.N, N: 1, K: f.K}, column, f.a, f.d.flipIf(true)})
	}
	return best
}

// turnCycles estimates the time that transposing v takes.
func (v *value) turnCycles(lanes int) float64 {
	cycles := vec.Work{Fn: vec.Transpose, M: v.Rows, N: v.Cols}.Cycles(lanes)
	if v.learned && v.Rows*v.Cols >= 8*leastOrdered {
		return 3 * cycles // large weights come from other cores' caches, or from none
	}
	return cycles
}

// asStored reports whether r is a value that is not constant, the way round that it is stored.
func (r ref) asStored() bool { return !r.fixed() && (r.transposed == r.flipped || r.Scalar()) }

// An access is the way in which an operation reads an operand.
type access int

const (
	alongRows access = iota // by vectors, so it must be stored that way round
	anyWay                  // an element at a time
	spread                  // a column, each element filling a vector
)

// each calls visit with the operands of f that lie in memory, by position: A, B, D.
func (f *form) each(visit func(position int, r ref, how access)) {
	for i, r := range [...]ref{f.a, f.b, f.d} {
		switch {
		case r.value == nil, i == 0 && f.Fn == vec.SparseProduct:
		case i == 0 && f.Fn == vec.Product, i == 2 && f.Fn == vec.RowDots:
			visit(i, r, anyWay)
		case r.shape().Cols < f.N:
			visit(i, r, spread)
		default:
			visit(i, r, alongRows)
		}
	}
}

// A layout chooses which values are stored transposed.
type layout struct {
	values []*value
	lanes  int
	// For each value: how often it is computed, and the weight of the routine that most often transposes it.
	frequency, turned []float64
	// prices holds, for each value, those found so far. A bit of the index says
	// whether it is flipped, and likewise for each of its operands.
	prices [][16]price
}

// A price is what an operation costs under one choice. The zero price is not yet known.
type price struct {
	cycles float32
	turns  [3]int32 // one more than the index of each operand that must be transposed first
}

func (l *layout) price(v *value) *price {
	choice := 0
	for _, x := range [...]*value{v, v.a.value, v.b.value, v.d.value} {
		if choice *= 2; x != nil && x.flipped {
			choice++
		}
	}
	p := &l.prices[v.index][choice]
	if p.cycles > 0 {
		return p
	}
	f := v.form(l.lanes)
	p.cycles = float32(f.Cycles(l.lanes))
	f.each(func(position int, r ref, how access) {
		switch {
		case r.fixed():
		case how == spread:
			p.cycles += float32(vec.Work{Fn: vec.Product, M: r.shape().Rows, N: l.lanes, K: 1}.Cycles(l.lanes))
		case how == alongRows && !r.asStored():
			p.turns[position] = int32(r.index + 1)
		}
	})
	return p
}

// scatterCycles is what it costs to gather an element of an item that is not stored as a row.
const scatterCycles = 2

// cycles estimates the time of an update under the present choice.
func (l *layout) cycles() (total float64) {
	clear(l.turned)
	for _, v := range l.values {
		if v.items && !v.flipped && v.Rows >= vec.Gathered && v.Cols > 1 {
			total += scatterCycles * float64(v.Rows*v.Cols)
		}
		if !v.computed() {
			continue
		}
		p := l.price(v)
		total += l.frequency[v.index] * float64(p.cycles)
		for _, turn := range p.turns {
			if turn > 0 && l.turned[turn-1] < v.weight {
				r := l.values[turn-1]
				cycles := r.turnCycles(l.lanes)
				total += (v.weight - l.turned[r.index]) * r.loops.repeats() * cycles
				l.turned[r.index] = v.weight
			}
		}
	}
	return total
}

// A link joins two values that are best stored alike: a result and an operand
// of its shape that it reads element by element, or a variable and its next value.
type link struct {
	from *value
	to   ref
}

// clusters groups the linked values, and lays each group out with its vectors along its longer side.
func (l *layout) clusters(links []link) (groups [][]*value) {
	for _, v := range l.values {
		for i, r := range [...]ref{v.a, v.b, v.d} {
			if r.value == nil || r.fixed() || v.role == solution {
				continue
			}
			if v.role == slice || v.role == stack || r.shape() == v.Shape && (i == 2 || v.fn.Elementwise()) {
				links = append(links, link{v, r})
			}
		}
		if v.role == carried {
			links = append(links, link{v, v.next})
		}
	}
	neighbours := make([][]ref, len(l.values))
	for _, k := range links {
		if !k.from.fn.DownColumns() && !k.to.fn.DownColumns() {
			neighbours[k.from.index] = append(neighbours[k.from.index], k.to)
			neighbours[k.to.index] = append(neighbours[k.to.index], ref{k.from, k.to.transposed})
		}
	}
	seen := make([]bool, len(l.values))
	for _, first := range l.values {
		if seen[first.index] || first.fixed() || first.fn.DownColumns() || first.Scalar() {
			continue
		}
		seen[first.index], first.flipped = true, first.Rows > first.Cols
		group := []*value{first}
		for i := 0; i < len(group); i++ {
			for _, r := range neighbours[group[i].index] {
				if !seen[r.index] {
					seen[r.index], r.flipped = true, group[i].flipped != r.transposed
					group = append(group, r.value)
				}
			}
		}
		groups = append(groups, group)
	}
	return groups
}

// chooseLayout sets flipped in each value, and returns the estimated cycles of an update. It
// turns one cluster at a time, or two, for as long as that saves time and the search itself stays quick.
func chooseLayout(values []*value, updates []link, lanes int) float64 {
	l := &layout{values: values, lanes: lanes, prices: make([][16]price, len(values))}
	l.frequency, l.turned = make([]float64, len(values)), make([]float64, len(values))
	for i, v := range values {
		l.frequency[i] = v.frequency()
	}
	groups := l.clusters(updates)
	turn := func(groups ...[]*value) {
		for _, group := range groups {
			for _, v := range group {
				v.flipped = !v.flipped
			}
		}
	}
	const searchLimit, pairLimit = 4_000_000, 16
	best, budget, improved := l.cycles(), searchLimit/len(values), true
	try := func(groups ...[]*value) {
		if budget--; budget < 0 {
			return
		}
		turn(groups...)
		if cycles := l.cycles(); cycles < best {
			best, improved = cycles, true
			return
		}
		turn(groups...)
	}
	for improved {
		improved = false
		for _, group := range groups {
			try(group)
		}
		for i := 0; i < min(len(groups), pairLimit) && !improved; i++ {
			for _, other := range groups[:i] {
				if groups[i][0].weight == 1 {
					try(groups[i], other)
				}
			}
		}
	}
	return best
}
