package metric

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// lessMeans returns m less the mean of each row.
func lessMeans(m mat.Matrix) *mat.Dense {
	c := mat.DenseCopyOf(m)
	rows, _ := c.Dims()
	for r := range rows {
		floats.AddConst(-stat.Mean(c.RawRowView(r), nil), c.RawRowView(r))
	}
	return c
}

// centred is lessMeans, scaled to a norm of 1 so that no power of it overflows.
func centred(m mat.Matrix) *mat.Dense {
	c := lessMeans(m)
	size, spread := mat.Norm(m, 2), mat.Norm(c, 2)
	if !(spread > 1e-14*size) { // only rounding is left
		spread = math.NaN()
	}
	c.Scale(1/spread, c)
	return c
}

// gramNorm returns the Frobenius norm of mᵀm, which is also that of m mᵀ.
func gramNorm(m mat.Matrix) float64 {
	if rows, cols := m.Dims(); rows < cols {
		m = m.T()
	}
	return mat.Norm(gram(m), 2)
}

// ParticipationRatio is the effective number of dimensions of some activity (units × items):
// (Σλ)² / Σλ², over the eigenvalues λ of its covariance. It is NaN if all items are alike.
func ParticipationRatio(activity mat.Matrix) float64 {
	return math.Pow(gramNorm(centred(activity)), -2)
}

// CKA is the linear centred kernel alignment of two representations of the same items, each units × items.
// It is 1 if they differ only by rotation, shift and scale. See Kornblith et al. (2019), arXiv:1905.00414.
func CKA(a, b mat.Matrix) float64 {
	unitsA, items := a.Dims()
	unitsB, others := b.Dims()
	if items != others {
		misuse("CKA needs one column per item in both, and has %d×%d and %d×%d", unitsA, items, unitsB, others)
	}
	ca, cb := centred(a), centred(b)
	if items < max(unitsA, unitsB) {
		return cosine(gram(ca).RawMatrix().Data, gram(cb).RawMatrix().Data)
	}
	return math.Pow(mat.Norm(product(ca, cb.T()), 2), 2) / gramNorm(ca) / gramNorm(cb)
}

// Pairs returns the values that two square matrices give to each pair of different items.
// A pair's value is the mean of its two entries, or the one that is not NaN. Pairs that either lacks are left out.
// If both matrices know their items, as those of dataset.LoadMatrix and [Distances] do, they are matched by name.
func Pairs(a, b mat.Matrix) (x, y []float64) {
	others := pairValues(alignedWith(a, b))
	for pair, u := range pairValues(a) {
		if v := others[pair]; !math.IsNaN(u) && !math.IsNaN(v) {
			x, y = append(x, u), append(y, v)
		}
	}
	return x, y
}

// pairValues lists the value of each pair of items (i, j) with j < i, by rows.
func pairValues(m mat.Matrix) []float64 {
	n, _ := m.Dims()
	values := make([]float64, 0, n*(n-1)/2)
	for i := range n {
		for j := range i {
			values = append(values, pairValue(m, i, j))
		}
	}
	return values
}

func pairValue(m mat.Matrix, i, j int) float64 {
	u, v := m.At(i, j), m.At(j, i)
	switch {
	case math.IsNaN(u):
		return v
	case math.IsNaN(v):
		return u
	}
	return (u + v) / 2
}

// tie is the relative difference below which two values are equal but for rounding.
const tie = 1e-10

func varies(values []float64) bool {
	return len(values) > 1 && floats.Max(values)-floats.Min(values) > tie*floats.Norm(values, math.Inf(1))
}

func correlation(x, y []float64) float64 {
	for _, values := range [][]float64{x, y} {
		if !varies(values) {
			return math.NaN()
		}
		floats.AddConst(-stat.Mean(values, nil), values)
	}
	return cosine(x, y)
}

func cosine(x, y []float64) float64 {
	unit := func(v []float64) []float64 { return floats.ScaleTo(make([]float64, len(v)), 1/floats.Norm(v, 2), v) }
	if len(x) == 0 {
		return math.NaN()
	}
	return min(max(floats.Dot(unit(x), unit(y)), -1), 1)
}

// Pearson is the correlation of two matrices of items × items, over the pairs of different items.
// The diagonal is ignored, one triangle may be empty, and pairs that are NaN in either are left out.
func Pearson(a, b mat.Matrix) float64 { return correlation(Pairs(a, b)) }

// Spearman is like [Pearson], on ranks. Values that are equal, or differ only by rounding, share their mean rank.
func Spearman(a, b mat.Matrix) float64 {
	x, y := Pairs(a, b)
	return correlation(ranks(x), ranks(y))
}

// Cosine is like [Pearson] without removing the means, for distances that have a true zero.
func Cosine(a, b mat.Matrix) float64 { return cosine(Pairs(a, b)) }

// ranks gives each value its rank, as a share of their number. NaN stays NaN.
func ranks(values []float64) []float64 {
	return rankingOf(values).ranks(slices.Repeat([]float64{1}, len(values)))
}

// A ranking is the order of some values, as groups of those that are equal but for rounding.
type ranking [][]int

func rankingOf(values []float64) ranking { return rankingWithin(values, tie) }

// rankingWithin takes rounding to be a share of the largest value.
func rankingWithin(values []float64, share float64) ranking {
	order := slices.DeleteFunc(upTo(len(values)), func(i int) bool { return math.IsNaN(values[i]) })
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(values[i], values[j]) })
	var rounding float64
	for _, i := range order {
		if !math.IsInf(values[i], 0) {
			rounding = max(rounding, share*math.Abs(values[i]))
		}
	}
	var groups ranking
	for len(order) > 0 {
		size := 1
		for size < len(order) && values[order[size]] <= values[order[0]]+rounding {
			size++
		}
		groups, order = append(groups, order[:size]), order[size:]
	}
	return groups
}

// ranks returns the rank of each value in a sample that holds it some number of times, as a share of that sample.
func (r ranking) ranks(counts []float64) []float64 {
	rank := slices.Repeat([]float64{math.NaN()}, len(counts))
	var below float64
	for _, group := range r {
		var size float64
		for _, i := range group {
			size += counts[i]
		}
		for _, i := range group {
			rank[i] = below + size/2
		}
		below += size
	}
	floats.Scale(1/below, rank)
	return rank
}
