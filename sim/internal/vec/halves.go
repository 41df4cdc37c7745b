package vec

import "slices"

// A Cut says how an operation divides into two halves, of which a [Pair] gives one to each side.
type Cut int

// The cuts. One across the terms changes the order of a sum, so it is made on one core too.
const (
	Whole     Cut = iota // each side does all of it
	ByRows               // of C
	ByColumns            // of C
	ByTerms              // of the sum over K, whose halves are then added
)

// Halves returns the lengths into which a side is cut.
func Halves(n int) [2]int {
	first := half(n, 0).end
	return [2]int{first, n - first}
}

// half returns what one side takes of a length.
func half(n, side int) stripe { return evenStripe(n, side, 2, CacheLine) }

// Half returns what one side does of o, on the same memory.
func (f Format) Half(o Op, side int) Op {
	cut := o.Cut
	o.Cut = Whole
	switch cut {
	case ByRows, ByColumns:
		o.settle(f.Lanes())
		s := half(o.side(cut == ByRows), side)
		return o.slice(cut == ByRows, s.first, s.end)
	case ByTerms:
		s := half(o.K, side)
		o = o.terms(s.first, s.end)
		o.partial = true
		if side == 1 {
			o.D = Matrix{}
		}
	}
	return o
}

// terms returns the operation that sums only over K from first up to end.
func (o Op) terms(first, end int) Op {
	o.K = end - first
	o.A, o.B = o.factorsFrom(first)
	if o.Fn == SparseProduct {
		o.Sparse = columnsOf(o.Sparse, first, end)
	}
	return o
}

// factorsFrom returns A and B from term k on.
func (o *Op) factorsFrom(k int) (a, b Matrix) {
	switch o.Fn {
	case Product, SparseProduct:
		return o.A.From(0, k), o.B.From(k, 0)
	case RowDots:
		return o.A.From(0, k), o.B.From(0, k)
	}
	return o.A.From(k, 0), o.B.From(k, 0)
}

func columnsOf(rows [][]Element, first, end int) [][]Element {
	kept := make([][]Element, len(rows))
	for i, row := range rows {
		for _, a := range row {
			if first <= a.Column && a.Column < end {
				kept[i] = append(kept[i], Element{a.Column - first, a.Value})
			}
		}
	}
	return kept
}

// joining returns the operation that makes the result of o from those of its two halves, which it lacks as A and B.
func (o *Op) joining() Op {
	join := Op{Fn: Add, M: o.M, N: o.N, C: o.C, Alpha: 1, Gamma: 1}
	if o.Fn == ColumnMax {
		join.Fn = Max
	}
	if o.C.Col > 1 { // row dots fill a row
		join.M, join.N, join.C = o.N, o.M, o.C.T()
	}
	return join
}

// withHalves returns ops, with two halves and their joining in place of each that is cut by its terms.
func (f Format) withHalves(ops []Op) []Op {
	if !slices.ContainsFunc(ops, func(o Op) bool { return o.Cut == ByTerms }) {
		return ops
	}
	var all []Op
	for _, o := range ops {
		if o.Cut != ByTerms {
			all = append(all, o)
			continue
		}
		first, second, join := f.Half(o, 0), f.Half(o, 1), o.joining()
		// The schedule knows a matrix by where it begins, so the second half finds its terms only when encoded.
		second.A, second.B, second.firstTerm = o.A, o.B, first.K
		room := f.Aligned(o.C.Len())
		second.C, second.Temporary = room.Like(o.C), true
		join.A, join.B, join.Temporary = join.C, room.Like(join.C), o.Temporary
		all = append(all, first, second, join)
	}
	return all
}
